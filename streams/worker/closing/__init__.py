"""Publishes days when they are due."""
