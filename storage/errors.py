"""Apart from the rest, so that catching it does not load sqlite-utils."""


class StorageError(Exception):
    """A database cannot be used. The message names the file and the cause."""
