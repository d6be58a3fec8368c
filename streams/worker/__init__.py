"""All that `ashiato worker` runs."""
