"""Runs the stages in other processes."""
