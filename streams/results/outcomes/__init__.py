"""Keeps impressions, clicks and conversions, and reports on them."""
