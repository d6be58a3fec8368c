"""Asks whether a text has a pattern, far more quickly than `re`.

It is the engine of Rust, which pydantic brings along. It has no lookaround, and tells no place.
"""

from collections.abc import Callable

from pydantic_core import SchemaValidator


def quick_test(pattern: str) -> Callable[[str], bool]:
    """Text with a lone surrogate passes no test. `clean` leaves none."""
    if "(?i" in pattern:
        pattern += "|[İı]"  # Only `re` takes these for an i.
    schema = SchemaValidator({"type": "str", "pattern": pattern, "regex_engine": "rust-regex"})
    return schema.isinstance_python
