"""Reads users' files: events, tables and word lists."""
