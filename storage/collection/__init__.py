"""The library, and the state of a collection's clustering."""
