"""Makes up the sample's impressions, clicks and conversions, so that its report has figures.

An imaginary ad server shows every item to every user, several times a day. A user is likelier to
click an item that was recommended to them on an earlier day, and likelier still for a strong match.
"""

import time
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from datetime import date, datetime, timedelta
from random import Random
from zoneinfo import ZoneInfo

from streams.catalog.items import Item
from streams.records.outcome import Outcome
from streams.records.results import Recommendation

# Of a larger catalog that the demo is given, only so many items are shown.
_MAX_ITEMS = 40
_IMPRESSIONS_A_DAY = 10
# This is the chance of a click on an item that suits no interest.
_BASE_CLICK_CHANCE = 0.01
# A match adds this much to it, times its strength squared.
_MATCH_CLICK_CHANCE = 0.15
_CONVERSION_CHANCE = 0.1
_CONVERSION_VALUE = 30.0
_CLICK_DELAY_SECONDS = 5
_CONVERSION_DELAY_SECONDS = 300
# The ads run from eight in the morning, for twelve hours.
_FIRST_HOUR = 8
_RUNNING_MS = 12 * 3_600_000


def sample_outcomes(
    recommendations: Iterable[Recommendation], items: Sequence[Item], timezone: ZoneInfo
) -> Iterator[Outcome]:
    """Yield the outcomes of each of the sample's days but the first. They never vary."""
    random, days = Random(0), set[date]()
    by_user: defaultdict[str, list[Recommendation]] = defaultdict(list)
    for recommendation in recommendations:
        by_user[recommendation.user_id].append(recommendation.whole())
        days.add(recommendation.day)
    for day in sorted(days)[1:]:
        opening = datetime(day.year, day.month, day.day, _FIRST_HOUR, tzinfo=timezone)
        for user_id, own_days in sorted(by_user.items()):
            earlier = (each for each in own_days if each.day < day)
            strengths = {item.id: item.strength or 0 for each in earlier for item in each.items}
            for item in [*items[:_MAX_ITEMS]] * _IMPRESSIONS_A_DAY:
                shown_at = opening + timedelta(milliseconds=random.randrange(_RUNNING_MS))
                shown = Outcome(
                    user_id, shown_at.timestamp(), item.id, "impression", arrival=time.time()
                )
                yield shown
                yield from _responses(shown, strengths.get(item.id, 0), random)


def _responses(shown: Outcome, strength: float, random: Random) -> Iterator[Outcome]:
    """Draw whether an impression is clicked, and whether a purchase follows."""
    if random.random() < _BASE_CLICK_CHANCE + _MATCH_CLICK_CHANCE * strength**2:
        yield shown._replace(kind="click", time=shown.time + _CLICK_DELAY_SECONDS)
        if random.random() < _CONVERSION_CHANCE:
            bought_at = shown.time + _CONVERSION_DELAY_SECONDS
            yield shown._replace(kind="conversion", time=bought_at, value=_CONVERSION_VALUE)
