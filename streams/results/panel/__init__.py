"""Figures on the whole panel: interests, categories, items and audiences."""
