"""Readings as compressed bytes. As objects, those of a collection would outweigh its matrix."""

import json
import zlib
from collections.abc import Sequence
from typing import Any

from clustering.text.reading import Phrase, Reading


def pack(reading: Reading) -> bytes:
    """Without the signs of sensitive subjects, which only browsing has use for."""
    return zlib.compress(json.dumps(reading._replace(signs=[]), ensure_ascii=False).encode(), 1)


def unpack(packed: bytes) -> Reading:
    reading = Reading(*json.loads(zlib.decompress(packed)))
    return reading._replace(phrases=[Phrase(*phrase) for phrase in reading.phrases])


class PackedReadings(Sequence[Reading]):
    def __init__(self, packed: Sequence[bytes]) -> None:
        self._packed = packed

    def __len__(self) -> int:
        return len(self._packed)

    def __getitem__(self, index: Any) -> Any:
        if isinstance(index, slice):
            return PackedReadings(self._packed[index])
        return unpack(self._packed[index])
