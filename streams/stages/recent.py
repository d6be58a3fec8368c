"""The memory in which a pool's processes keep what they have lately worked out.

A value lies under a hash of all that it was made from, so finding it changes the cost and never a
result. No value names a user, an event, a time or a URL. A worker clears it all at each erasure.
"""

from clustering.shared_cache import SharedCache

PAGES = SharedCache(2**26)
"""What was read from pages, so that a page is read once, however many people view it."""

DAYS = SharedCache(2**26)
"""Verdicts on pages, and clusters' descriptions and matches, for the days that are growing."""
