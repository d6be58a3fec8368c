"""Takes a member who has withdrawn from ads off `current`, if no worker is there to do it.

Ad servers may read nothing but that topic, so this cannot wait until a worker comes back.
"""

import asyncio
import logging
import sqlite3
import time

from storage.errors import StorageError
from streams.admin.erasure import erase_current
from streams.errors import AshiatoError
from streams.kafka.progress import SESSION_SECONDS, worker_versions
from streams.web.state import Refusal, State, connected

log = logging.getLogger(__name__)

# By this time, the broker no longer lists a worker that died before it could hear of a withdrawal.
_SECOND_LOOK_SECONDS = SESSION_SECONDS + 5


async def leave_current(state: State, user_id: str) -> None:
    """Delete the user's current record if no worker runs, or else arrange to look once more."""
    if not await _erase_unless_workers_run(state, user_id):
        _look_later(state, user_id)


async def look_again_at_withdrawals(state: State) -> None:
    """Finish the withdrawals that were left to workers who prove dead. It runs until cancelled."""
    while True:
        due_at, user_id = await state.withdrawals.get()
        await asyncio.sleep(due_at - time.monotonic())
        try:
            member = await state.stored_member(user_id)
            if not member.allows("ads"):
                await _erase_unless_workers_run(state, user_id)
        except (Refusal, AshiatoError, StorageError, sqlite3.Error, OSError):
            log.warning("Cannot tell whether a withdrawal has reached `current`, and tries again")
            _look_later(state, user_id)


def _look_later(state: State, user_id: str) -> None:
    state.withdrawals.put_nowait((time.monotonic() + _SECOND_LOOK_SECONDS, user_id))


async def _erase_unless_workers_run(state: State, user_id: str) -> bool:
    """Delete the user's current record and taste if no worker is listed, and say if it did."""
    async with connected(state, None, "so make the change again") as broker:
        if await worker_versions(broker):
            return False
        await erase_current(broker, await broker.partition_of("pages", user_id.encode()), user_id)
        return True
