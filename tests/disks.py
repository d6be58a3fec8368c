"""Faults of disks, for real files."""

import resource
from contextlib import contextmanager

BLOCK = 4096


def zero_block(path, number):
    with path.open("r+b") as file:
        file.seek(number * BLOCK)
        file.write(bytes(BLOCK))


@contextmanager
def full_disk(room=0, pid=0):
    """The process, by default this one, can write no file past `room` bytes."""
    limits = resource.prlimit(pid, resource.RLIMIT_FSIZE)
    resource.prlimit(pid, resource.RLIMIT_FSIZE, (room, limits[1]))
    try:
        yield
    finally:
        resource.prlimit(pid, resource.RLIMIT_FSIZE, limits)
