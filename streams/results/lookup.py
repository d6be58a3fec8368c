"""Looks up a user's interests and items of this moment, for the API and the user's own page.

An ad server asks for each page that it serves, so this works on plain JSON values: building the
records' models would take several times as long as all the rest.
"""

from datetime import UTC, date, datetime, timedelta
from typing import Any

import orjson
from pydantic_core import to_jsonable_python

from storage.errors import decoding
from streams.catalog.items import standing
from streams.records.results import CurrentInterest, user_categories
from streams.results.database import ResultsDatabase
from streams.results.holdout import holdout_in_force
from streams.settings import Settings
from streams.stages.holdout import group_of

_LISTS = ("interests", "categories", "items")
_EMPTY_RECORD: dict[str, Any] = {"as_of": None, "interests": [], "categories": [], "items": []}

Json = dict[str, Any]


def look_up_for_ads(
    database: ResultsDatabase, settings: Settings, user_id: str, limit: int
) -> Json:
    """Return what ad delivery gets for a user. One who is held out gets only empty lists."""
    if group_of(user_id, holdout_in_force(database, settings)) == "treatment":
        answer = look_up(database, user_id, limit)
        # A service that may not read the shared settings has only the mark on the record to go by.
        if answer["group"] == "treatment":
            return answer
    return _answer(user_id, _EMPTY_RECORD, limit) | {"group": "control"}


def look_up(database: ResultsDatabase, user_id: str, limit: int) -> Json:
    """Return all that is current for a user, also for one who is held out.

    A user with only hidden pages has no current record, and so gets an unknown user's answer.
    """
    now, record = datetime.now(UTC), _EMPTY_RECORD
    if stored := database.current.get(user_id, now.timestamp()):
        with decoding():
            record = _without_expired(orjson.loads(stored), now)
    return _answer(user_id, record, limit)


def _answer(user_id: str, record: Json, limit: int) -> Json:
    """Cut each list to `limit` entries, but not the segments: a deal may need any of them."""
    lists = {name: record[name][:limit] for name in _LISTS}
    for interest in lists["interests"]:
        interest.setdefault("intent", "reading")  # Releases 0.1 and 0.2 stored none.
    return {
        "user_id": user_id,
        "group": record.get("group", "treatment"),
        "as_of": record["as_of"],
        **lists,
        "segments": record.get("segments", []),
    }


def _without_expired(record: Json, now: datetime) -> Json:
    """Drop the interests, items and segments whose time has passed, also while no worker runs."""
    time_left = datetime.fromisoformat(record["expires_at"]) - now
    first = str(date.fromisoformat(record["as_of"][:10]) - timedelta(time_left.days))
    interests = [each for each in record["interests"] if each["last_day"] >= first]
    if len(interests) < len(record["interests"]):
        labels = {each["label"] for each in interests}
        categories = user_categories(map(CurrentInterest.model_validate, interests))
        record["interests"], record["categories"] = interests, to_jsonable_python(categories)
        record["items"] = [item for item in record["items"] if item["interest"] in labels]
    record["items"] = [item for item in record["items"] if _is_live(item, now)]
    if ends := record.get("segments_until"):
        lapsed = {id for id, end in ends.items() if datetime.fromisoformat(end) <= now}
        record["segments"] = [id for id in record["segments"] if id not in lapsed]
    return record


def _is_live(item: Json, now: datetime) -> bool:
    start, end = item["start"], item["end"]
    if not (start or end):
        return True
    start, end = (each and datetime.fromisoformat(each) for each in (start, end))
    return standing(start, end, now) == "live"
