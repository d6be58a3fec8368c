"""A cache in shared memory, for this process and all that are forked from it."""

import mmap
import pickle
from collections.abc import Callable, Iterable
from hashlib import sha256
from struct import Struct
from typing import Any, TypeVar
from weakref import WeakSet
from zlib import crc32

Value = TypeVar("Value")

# Before each value stand the hash of its key, its length in bytes, and a checksum.
_HEADER = Struct("<32sII")
# A larger value is not kept, as it would overwrite too many others.
_MAX_VALUE_BYTES = 2**16
# The index has a slot for so many bytes of values. Few slots are then wanted by two keys.
_BYTES_PER_SLOT = 128
# The index's last entry is no slot. It holds the offset at which the next value goes.
_NEXT = -1
_CLEARED_BYTES_AT_ONCE = 2**20

_CACHES: "WeakSet[SharedCache]" = WeakSet()


class SharedCache:
    """A cache without locks: a ring in which new values overwrite the oldest, and an index of it.

    Another value may be written over one at any time. A checksum tells when that has happened,
    even halfway, so no process waits for another. Of a key, only its hash is kept.
    """

    def __init__(self, size: int) -> None:
        self._size = size
        self._ring = mmap.mmap(-1, size + _HEADER.size + _MAX_VALUE_BYTES)
        self._slots = size // _BYTES_PER_SLOT + 1
        self._index_memory = mmap.mmap(-1, 4 * (self._slots + 1))
        self._index = memoryview(self._index_memory).cast("I")
        _CACHES.add(self)

    def get(self, key: object) -> bytes | None:
        """Return the key's value, or None if it was never stored or has been overwritten."""
        return self._get(fingerprint(key))

    def put(self, key: object, value: bytes) -> None:
        """Store the value, unless it is too large."""
        self._put(fingerprint(key), value)

    def recall(
        self,
        keys: Iterable[object],
        compute: Callable[[list[int]], Iterable[Value]],
        is_usable: Callable[[int, Value], bool] = lambda position, value: True,
    ) -> list[Value]:
        """Return a value for each key. `compute` gets the positions of those that are not here.

        A key must hold all that its value depends on, unless `is_usable` checks the rest. What
        fails that test is neither stored nor taken from the cache.
        """
        hashes = list(map(fingerprint, keys))
        positions = {key_hash: position for position, key_hash in enumerate(hashes)}
        values: dict[bytes, Any] = {}
        for key_hash, position in positions.items():
            if (packed := self._get(key_hash)) and is_usable(position, v := pickle.loads(packed)):
                values[key_hash] = v
        missing = [position for key_hash, position in positions.items() if key_hash not in values]
        for position, value in zip(missing, compute(missing) if missing else (), strict=True):
            values[hashes[position]] = value
            if is_usable(position, value):
                self._put(hashes[position], pickle.dumps(value))
        return [values[key_hash] for key_hash in hashes]

    def clear(self) -> None:
        """Overwrite all values with zeros."""
        for memory in (self._index_memory, self._ring):
            for start in range(0, len(memory), _CLEARED_BYTES_AT_ONCE):
                end = min(start + _CLEARED_BYTES_AT_ONCE, len(memory))
                memory[start:end] = bytes(end - start)

    def _get(self, key_hash: bytes) -> bytes | None:
        offset = self._index[self._slot(key_hash)]
        stored_hash, length, checksum = _HEADER.unpack_from(self._ring, offset)
        if stored_hash != key_hash:
            return None
        start = offset + _HEADER.size
        value = self._ring[start : start + min(length, _MAX_VALUE_BYTES)]
        if crc32(key_hash + value) != checksum:
            return None
        if (self._index[_NEXT] - offset) % self._size > self._size // 2:
            self._put(key_hash, value)  # A value that is in use moves away from the old end.
        return value

    def _put(self, key_hash: bytes, value: bytes) -> None:
        if len(value) <= _MAX_VALUE_BYTES:
            entry = _HEADER.pack(key_hash, len(value), crc32(key_hash + value)) + value
            offset = self._index[_NEXT]
            end = offset + len(entry)
            self._index[_NEXT] = end if end < self._size else 0
            self._ring[offset:end] = entry
            self._index[self._slot(key_hash)] = offset

    def _slot(self, key_hash: bytes) -> int:
        return int.from_bytes(key_hash) % self._slots


def fingerprint(key: object) -> bytes:
    """Return a hash of anything that can be pickled. Equal keys nearly always have the same one."""
    return sha256(pickle.dumps(key)).digest()


def clear_caches() -> None:
    """Overwrite all of this process's shared caches with zeros."""
    for cache in _CACHES:
        cache.clear()
