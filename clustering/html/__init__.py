"""From bytes to a page's text."""
