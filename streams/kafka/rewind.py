"""Keeps a rebalance from losing the first records of a partition.

Faust drops what it fetches during a rebalance, and then seeks back to the commits. aiokafka leaves
a partition without a commit where it is, so the next commit would pass records that nobody read.
"""

from collections.abc import Mapping
from typing import Any


def rewind_without_commits_too(consumer: Any) -> None:
    """For Faust's consumer. If offset 0 has expired, it goes on from the earliest."""
    seek_to_committed = consumer.seek_to_committed

    async def seek_back() -> Mapping[object, int | None]:
        commits: Mapping[object, int | None] = await seek_to_committed()
        await consumer.seek_wait({tp: 0 for tp, offset in commits.items() if (offset or 0) <= 0})
        return commits

    consumer.seek_to_committed = seek_back
