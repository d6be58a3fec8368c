"""Checks the cells of tables about users, which operators export or save from a spreadsheet."""

import re
from functools import lru_cache

from streams.errors import RejectedError
from streams.files.delimited import column_name

# A spreadsheet has rounded a long number, and its last digits are lost.
_ROUNDED_ID = re.compile(r"\d[.,]\d+E\+\d\d")


@lru_cache(maxsize=1000)
def bare_name(name: str) -> str:
    """Return a name in lower case, without spaces or signs."""
    return re.sub(r"[\W_]+", "", column_name(name))


def check_id(field: str, cell: str) -> None:
    """Raise RejectedError if saving the file has spoiled an id."""
    if _ROUNDED_ID.fullmatch(cell):
        raise RejectedError("bad_field", f"a spreadsheet has rounded {field}: export it again")
    if "\ufffd" in cell:
        raise RejectedError("bad_field", f"{field} is garbled: save the file as UTF-8")
