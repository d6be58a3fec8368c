"""Reads the small text files that people edit: the catalog and the NG words."""

from pathlib import Path

from w3lib.encoding import html_to_unicode

from streams.errors import AshiatoError


def read_text(path: Path, setting: str) -> str:
    """The file's text, in whichever encoding it was saved."""
    try:
        return html_to_unicode(None, path.read_bytes())[1]
    except OSError as error:
        raise AshiatoError(f"cannot read {path} (setting {setting}): {error.strerror}") from None
