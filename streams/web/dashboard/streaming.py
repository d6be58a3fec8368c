"""Sends a page in parts: all before its result, the progress so far, the result, and the rest.

The pages have no scripts, and reloading would wipe what the analyst is typing.
"""

import logging
from collections.abc import AsyncIterator

from fastapi.responses import StreamingResponse

log = logging.getLogger(__name__)

PLACE_OF_RESULT = "<!-- result -->"
"""It stands in a page's template. Users' text cannot hold it, since that is escaped."""


def in_parts(frame: str, middle: AsyncIterator[str], failure: str) -> StreamingResponse:
    """Return a page with `middle` in the place of its result, and `failure` if that raises."""

    async def parts() -> AsyncIterator[str]:
        before, _, after = frame.partition(PLACE_OF_RESULT)
        yield before
        try:
            async for part in middle:
                yield part
        except Exception:  # The status has been sent, so only the page can tell of a failure.
            log.exception("A page's result could not be found")
            yield failure
        yield after

    headers = {"X-Accel-Buffering": "no"}  # Otherwise nginx holds the parts back.
    return StreamingResponse(parts(), 200, headers, "text/html")
