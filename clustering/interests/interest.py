"""What labelling gives to matching."""

from typing import NamedTuple


class Keyword(NamedTuple):
    key: str
    spelling: str
    weight: float
    """1 for the cluster's first keyword."""
