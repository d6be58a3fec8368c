"""Matches the texts of an audience's condition `about` with every interest of the range.

It does so as workers do for a segment. That takes time, so a page may show how far it has come.
"""

import asyncio
from collections.abc import Sequence
from contextlib import closing
from pathlib import Path

from clustering.interests.theme_keys import theme_key
from storage.results.column_tables import HIT
from streams.results.database import ResultsDatabase
from streams.results.panel.audience import Audience
from streams.results.panel.panel import Panel
from streams.results.panel.scan import Finding, Scan, Scans
from streams.stages.pipeline import Pipeline


async def match_descriptions(
    scans: Scans, panel: Panel, *audiences: Audience, seconds: float | None = None
) -> Scan | None:
    """Let `Members` be made of these audiences on this panel, and return the scan if one is needed.

    With `seconds`, it waits no longer. Until the scan's task is done, the audiences then hold only
    members among its `done` users, of `total`. Calling it again brings in more.
    """
    texts = tuple(sorted({text for each in audiences for text in each.descriptions(panel)}))
    if not texts:
        return None
    scan = await scans.of(panel, _about, texts, panel.settings.matching.min_strength)
    await (scan.whole() if seconds is None else scan.wait(seconds))
    found = await asyncio.to_thread(scan.found, panel)
    for number, text in enumerate(texts):
        panel.about[text] = f"select {HIT} from ({found}) where text = {number}"
    return scan


def _about(
    pipeline: Pipeline,
    texts: Sequence[str],
    path: Path,
    user_ids: Sequence[str],
    days: Sequence[str],
) -> list[Finding]:
    """Match the texts with these users' days. This is a pool's job."""
    from streams.stages.about import AboutMatcher  # Only the pool needs the matcher.

    with closing(ResultsDatabase.reopen(path)) as database:
        read = [
            (reader, str(day.day), interest)
            for reader, user_id in enumerate(user_ids)
            for day in database.day_interests(user_id, days[0], days[-1])
            for interest in day.interests
        ]
    met = AboutMatcher(texts, pipeline).met([interest for *_, interest in read])
    return [
        Finding(reader, day, interest.id, theme_key(interest), text)
        for (reader, day, interest), numbers in zip(read, met, strict=True)
        for text in numbers
    ]
