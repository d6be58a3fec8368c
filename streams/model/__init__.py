"""Getting the model onto this machine, and into a process."""
