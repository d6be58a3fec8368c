"""Requests to a running stream."""
