"""The catalog of ads or other content."""
