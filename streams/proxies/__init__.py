"""The adapters that turn what a proxy sees into events."""
