"""Readings as compressed bytes. As objects, those of a collection would outweigh its matrix."""

import json
import zlib
from collections.abc import Sequence
from typing import Any

import numpy as np

from clustering.text.reading import NUMBERS, SEPARATOR, Reading, Term, numbers
from clustering.vectors.term_table import TermTable

_TABLE_ROWS = 4_000_000
_LEAST_TERMS = 200


def pack(reading: Reading) -> bytes:
    """Without sentences, phrases and mentions, which only a day of browsing has use for."""
    keys, spellings, rarities, traits, headline_terms, uses, *_ = reading
    terms = [keys, spellings, numbers(rarities), list(traits), headline_terms, numbers(uses)]
    return zlib.compress(json.dumps(terms, ensure_ascii=False).encode(), 1)


def unpack(packed: bytes) -> Reading:
    keys, spellings, rarities, traits, headline_terms, uses, *_ = json.loads(
        zlib.decompress(packed)
    )
    rarities, uses = (np.array(column, NUMBERS).tobytes() for column in (rarities, uses))
    return Reading(keys, spellings, rarities, bytes(traits), headline_terms, uses, [], [], [], [])


def table_of(packed: list[bytes]) -> TermTable:
    """In a large collection, long documents give up their weakest terms: in the list itself, so
    that the memory is free.
    """
    most = max(_TABLE_ROWS // len(packed), _LEAST_TERMS)
    for row, each in enumerate(packed):
        if len((reading := unpack(each)).traits) > most:
            packed[row] = pack(_shortened(reading, most))
    return TermTable.of(_Readings(packed))


def _shortened(reading: Reading, size: int) -> Reading:
    def weakness(term: Term) -> tuple[bool, float]:
        return term.times == 1 and " " in term.key, -term.salience

    terms = reading.terms()
    kept = sorted(sorted(range(len(terms)), key=lambda n: weakness(terms[n]))[:size])
    positions = {old: new for new, old in enumerate(kept)}
    uses = [positions[n] for n in numbers(reading.uses) if n in positions]
    return reading._replace(
        keys=SEPARATOR.join(terms[n].key for n in kept),
        spellings=SEPARATOR.join(terms[n].spelling for n in kept),
        rarities=np.frombuffer(reading.rarities, NUMBERS)[kept].tobytes(),
        traits=bytes(reading.traits[n] for n in kept),
        headline_terms=sum(n < reading.headline_terms for n in kept),
        uses=np.array(uses, NUMBERS).tobytes(),
    )


class _Readings(Sequence[Reading]):
    def __init__(self, packed: Sequence[bytes]) -> None:
        self._packed = packed

    def __len__(self) -> int:
        return len(self._packed)

    def __getitem__(self, index: Any) -> Any:
        return unpack(self._packed[index])
