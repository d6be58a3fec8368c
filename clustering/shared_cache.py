"""Remembers values for this process, and for all that are forked from it."""

import mmap
from hashlib import blake2b
from struct import Struct
from zlib import crc32

_HEAD = Struct("<16sII")
_MAX_VALUE_BYTES = 2**16


class SharedCache:
    """A value lies where its key's hash points, until another is written over it.

    A checksum tells when that has happened, even halfway, so no process waits for another.
    """

    def __init__(self, size: int) -> None:
        self._memory = mmap.mmap(-1, size + _HEAD.size + _MAX_VALUE_BYTES)
        self._size = size

    def get(self, key: str) -> bytes | None:
        name, start = self._place(key)
        found, length, checksum = _HEAD.unpack_from(self._memory, start - _HEAD.size)
        if found != name:
            return None
        value = self._memory[start : start + min(length, _MAX_VALUE_BYTES)]
        return value if crc32(name + value) == checksum else None

    def put(self, key: str, value: bytes) -> None:
        if len(value) <= _MAX_VALUE_BYTES:
            name, start = self._place(key)
            head = _HEAD.pack(name, len(value), crc32(name + value))
            self._memory[start - _HEAD.size : start + len(value)] = head + value

    def _place(self, key: str) -> tuple[bytes, int]:
        name = blake2b(key.encode(errors="surrogatepass"), digest_size=16).digest()
        return name, int.from_bytes(name) % self._size + _HEAD.size
