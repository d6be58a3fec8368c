"""Reads the small files that people edit: the catalog, the members and the word lists."""

from pathlib import Path

from w3lib.encoding import html_to_unicode

from streams.errors import AshiatoError


def read_bytes(path: Path, what: str) -> bytes:
    try:
        return path.read_bytes()
    except OSError as error:
        raise AshiatoError(f"cannot read {path} ({what}): {error.strerror}") from None


def as_text(content: bytes) -> str:
    """In whichever encoding it was saved."""
    return html_to_unicode(None, content)[1]


def read_text(path: Path, what: str) -> str:
    return as_text(read_bytes(path, what))
