"""Compresses what a cache keeps for weeks."""

from zlib import crc32

import cramjam

from storage.errors import DamagedRowError

_SUM_BYTES = 4
_LEVEL = 3


def pack(content: bytes) -> bytes:
    """With a checksum, as SQLite misses damage inside a long value."""
    packed = bytes(cramjam.zstd.compress(content, level=_LEVEL))
    return crc32(packed).to_bytes(_SUM_BYTES) + packed


def unpack(value: object) -> bytes:
    packed = value[_SUM_BYTES:] if isinstance(value, bytes) else b""
    if not packed or value != crc32(packed).to_bytes(_SUM_BYTES) + packed:
        raise DamagedRowError("a row of the database is damaged")
    return bytes(cramjam.zstd.decompress(packed))
