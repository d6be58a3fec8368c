"""Logging, to standard error: plain lines for people, JSON Lines for log collectors."""

import json
import logging
import sqlite3
import sys
import traceback
from collections.abc import Iterator
from datetime import UTC, datetime
from typing import Any

from streams.errors import JobKilledError


def fields(**values: object) -> dict[str, object]:
    """The `extra` of a log call. Values never hold page content or URLs."""
    return {"fields": values}


def start_logging(level: int = logging.INFO, *, structured: bool = False) -> None:
    """With `structured`, anything but a terminal gets JSON."""
    handler = logging.StreamHandler()
    as_json = structured and not sys.stderr.isatty()
    handler.setFormatter(_Json() if as_json else _Plain("%(asctime)s %(message)s", "%H:%M:%S"))
    logging.basicConfig(handlers=[handler], force=True)
    logging.getLogger("streams").setLevel(level)
    # These log every retry, and may quote records. What they cannot get past, they raise.
    for library in ("aiohttp", "aiokafka", "asyncio", "faust", "mode", "uvicorn"):
        logging.getLogger(library).setLevel(logging.CRITICAL)


class _Discreet(logging.Formatter):
    def formatException(self, ei: Any) -> str:  # noqa: N802
        return discreet_trace(ei[1])


def discreet_trace(error: BaseException) -> str:
    """Where it failed, and no message: that might quote a page. The pool's notes are its frames."""
    return "\n".join(_trace(error))


def _trace(error: BaseException) -> Iterator[str]:
    yield from getattr(error, "__notes__", ())
    yield "".join(traceback.format_tb(error.__traceback__))
    is_safe = isinstance(error, OSError | JobKilledError | sqlite3.OperationalError)
    yield f"{type(error).__name__}: {error}" if is_safe else type(error).__name__
    for inner in error.exceptions if isinstance(error, BaseExceptionGroup) else ():
        yield from _trace(inner)


class _Plain(_Discreet):
    def formatMessage(self, record: logging.LogRecord) -> str:  # noqa: N802
        pairs = (f"{name}={value}" for name, value in getattr(record, "fields", {}).items())
        return "  ".join([super().formatMessage(record), *pairs])


class _Json(_Discreet):
    def format(self, record: logging.LogRecord) -> str:
        line = {
            "time": datetime.fromtimestamp(record.created, UTC).isoformat(timespec="milliseconds"),
            "level": record.levelname.lower(),
            "message": record.getMessage(),
            **getattr(record, "fields", {}),
        }
        if record.exc_info:
            line["traceback"] = self.formatException(record.exc_info)
        return json.dumps(line, default=str)
