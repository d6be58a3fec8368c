"""The steps of the job. `run` chains them, and the agents wrap the same ones."""
