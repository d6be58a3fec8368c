"""A quicker way through janome's dictionary, which is an automaton stored as bytes.

janome scans a state's arcs one by one on every visit. Here each state is read once, into a dict.
"""

from collections.abc import Callable
from functools import partial
from typing import Any, NamedTuple

from janome.fst import FLAG_FINAL_ARC, FLAG_LAST_ARC

from clustering.text.memo import Memo


class _State(NamedTuple):
    endings: list[bytes]
    """One for each word that ends here."""
    arcs: dict[int, tuple[bytes, int]]
    """For the next byte, what it adds to a word's id, and the address of the next state."""


class Lookup:
    """Stands in for a tokenizer's `matcher`."""

    def __init__(self, matcher: Any) -> None:
        self._automata = [
            Memo(partial(_state, partial(matcher.next_arc, data))) for data in matcher.dict_data
        ]

    def run(self, text: bytes) -> tuple[bool, list[bytes]]:
        """Whether `text` starts with any word, and the ids of those."""
        ids = []
        for states in self._automata:
            arcs, start = states[0].arcs, b""
            for byte in text:
                if (arc := arcs.get(byte)) is None:
                    break
                start += arc[0]
                endings, arcs = states[arc[1]]
                for ending in endings:
                    ids.append(start + ending)
        return bool(ids), ids


def _state(arc_at: Callable[[int], Any], address: int) -> _State:
    state = _State([], {})
    while True:
        flags, byte, output, endings, distance, size = arc_at(address)
        if flags & FLAG_FINAL_ARC:
            state.endings.extend(endings)
        else:
            state.arcs[byte] = output, address + distance
        if flags & FLAG_LAST_ARC:
            return state
        address += size
