"""Learns from outcomes how items do, and how they do with kinds of interest."""
