"""From a day's clusters to interests, and from those to items and themes."""
