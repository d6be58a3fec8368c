"""Reads the small files that people edit: the catalog, the members and the word lists."""

from pathlib import Path

from w3lib.encoding import html_to_unicode

from streams.errors import AshiatoError


def read_bytes(path: Path, what: str, most_bytes: int | None = None) -> bytes:
    """Return the file's content, or its first `most_bytes`. `what` names the file in an error."""
    try:
        with path.open("rb") as file:
            return file.read(most_bytes)
    except OSError as error:
        raise AshiatoError(f"cannot read {path} ({what}): {error.strerror}") from None


def as_text(content: bytes) -> str:
    """Decode the content from whichever encoding it was saved in."""
    return html_to_unicode(None, content)[1]


def read_text(path: Path, what: str, most_bytes: int | None = None) -> str:
    """Return the file's text, or refuse a file of more than `most_bytes`."""
    content = read_bytes(path, what, most_bytes and most_bytes + 1)
    if most_bytes and len(content) > most_bytes:
        raise AshiatoError(f"{path} ({what}) is over {most_bytes / 2**20:.3g} MiB")
    return as_text(content)
