"""Reads RSS and Atom as a table, with a row for each entry: Google Merchant's feeds are such."""

from collections.abc import Iterator
from io import StringIO
from xml.etree.ElementTree import Element, ParseError, iterparse

from streams.files.delimited import NamedRow, TableError, column_name

_MERCHANT = "base.google.com/ns/1.0}"


def feed_rows(text: str) -> Iterator[NamedRow]:
    """Entries are numbered from 1. Raises TableError."""
    if "<!ENTITY" in text:  # A few can unfold into gigabytes.
        raise TableError("it declares XML entities: write their text out", kind="xml")
    number = 0
    try:
        for _, element in iterparse(StringIO(text.lstrip())):
            if _name(element) in ("item", "entry"):
                yield (number := number + 1), _cells(element)
                element.clear()
    except ParseError as error:
        raise TableError(f"it is not well-formed XML ({error})", kind="xml") from None
    if not number and _name(element) not in ("rss", "feed", "rdf"):
        raise TableError("it is XML, but neither RSS nor Atom", kind="xml")


def _cells(entry: Element) -> dict[str, str]:
    """Merchant's own elements outrank those of the feed: Atom has an id too."""
    cells: dict[str, str] = {}
    for child in sorted(entry, key=lambda child: _MERCHANT not in child.tag):
        address = child.get("href", "") if child.get("rel", "alternate") == "alternate" else ""
        name, text = _name(child), "".join(child.itertext()).strip()
        cells[name] = cells.get(name) or text or address
    return cells


def _name(element: Element) -> str:
    return column_name(element.tag.rpartition("}")[2])
