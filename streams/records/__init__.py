"""What goes into topics, files and databases."""
