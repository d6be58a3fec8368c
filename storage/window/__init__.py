"""A worker's cache of users' days."""
