"""Keeps each user's record on `current` up to date."""
