"""The calls under /v1."""
