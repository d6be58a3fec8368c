"""Limits on a pool process's work. Passing one ends the process, even inside a C library."""

import os
import resource
import signal
from collections.abc import Iterator
from contextlib import contextmanager, suppress

_is_expendable = False


def enforce_limits() -> None:
    """For a process whose parent expects that it may die. Elsewhere, limits do nothing."""
    global _is_expendable
    _is_expendable = True


@contextmanager
def cpu_limit(seconds: float) -> Iterator[None]:
    """CPU time, not the clock, so that a busy or paused machine fails nothing."""
    if not _is_expendable:
        yield
        return
    outer, _ = signal.setitimer(signal.ITIMER_PROF, seconds)
    try:
        yield
    finally:
        signal.setitimer(signal.ITIMER_PROF, outer)


@contextmanager
def memory_limit(size: int) -> Iterator[None]:
    """On all of the process's data. The pool tries again in a new process, which holds little."""
    if not _is_expendable:
        yield
        return
    soft, hard = resource.getrlimit(resource.RLIMIT_DATA)
    with suppress(ValueError, OSError):  # macOS refuses. There, the limit on CPU time has to do.
        resource.setrlimit(resource.RLIMIT_DATA, (min(size, hard) if hard > 0 else size, hard))
    try:
        yield
    except Exception:  # Libraries have many names for a failed allocation.
        os._exit(1)
    finally:
        with suppress(ValueError, OSError):
            resource.setrlimit(resource.RLIMIT_DATA, (soft, hard))
