"""What a worker publishes when a member's record changes, whatever else happens meanwhile."""

import time
from datetime import date

import pytest

from streams.records.log import Closed, Lost
from streams.records.results import CurrentRecord, Profile
from tests.in_memory import until
from tests.support import ICE, SHOES, VOLCANO, current_of, day_of, event, results, yesterday

MORE_SHOES = [
    "Marathon trainers with a carbon plate and a foam midsole make a runner's stride lighter.",
    "Pick marathon trainers by their midsole foam, heel drop and fit. Runners replace them yearly.",
]
DAY_TOPICS = ("profiles", "recommendations", "interests")


def change(bench, action, *arguments):
    getattr(edit := bench.members.edit("u1", "api"), action)(*arguments)
    bench.members.add(edit.changes)


def held(bench, topic):
    """What a consumer of the topic ends up with."""
    return list(filter(None, {each.key: each.value for each in bench.broker.logs[topic]}.values()))


async def published(bench, events):
    await bench.browse(events)
    await bench.served(await bench.ask_to_close())
    await until(lambda: held(bench, "current"))


async def test_a_removed_interest_stays_away_under_another_label_and_leaves_no_trace(bench):
    await published(bench, day_of(*ICE, *SHOES, day=yesterday(3)))
    (removed,) = current_of(day_of(*SHOES, day=yesterday(3))).interests
    later = day_of(VOLCANO, *MORE_SHOES, day=yesterday(2))
    assert len(current_of(later).interests) == 2
    assert removed.label not in [each.label for each in current_of(later).interests]
    change(bench, "block_interest", removed.label)
    await published(bench, later)
    rest = [*day_of(*ICE, day=yesterday(3)), later[0]]
    await until(lambda: held(bench, "current") == [current_of(rest).encode()])
    assert held(bench, "recommendations") == [day.recommendation.encode() for day in results(rest)]


async def test_a_label_that_is_blocked_before_any_page_is_never_published(bench):
    (removed,) = current_of(day_of(*SHOES, day=yesterday())).interests
    change(bench, "block_interest", removed.label)
    await published(bench, day_of(*ICE, *SHOES, day=yesterday()))
    for topic in ("recommendations", "interests", "current", "tastes"):
        assert b"shoes" not in b"".join(bench.broker.values(topic))


async def test_a_blocked_category_takes_those_below_it(bench):
    await published(bench, day_of(*ICE, *SHOES, day=yesterday()))
    ice = current_of(day_of(*ICE, day=yesterday())).interests[0]
    assert ice.categories[0].name != "Food & Drink"
    change(bench, "block_category", "Food & Drink")
    await until(lambda: "アイス".encode() not in held(bench, "current")[0])
    assert len(CurrentRecord.model_validate_json(*held(bench, "current")).interests) == 1
    # The interest is remembered too, for the days on which it has another category or none.
    (removed,) = bench.members.of("u1").removals.interests
    assert [each.interest.label for each in removed.examples] == [ice.label]


async def test_pages_that_were_folded_before_the_pause_was_known_are_deleted(bench):
    now = time.time()
    kept = [event(text, at=now - 9 + n / 10) for n, text in enumerate(ICE)]
    await published(bench, [*kept, *(event(text, at=now - 5.5) for text in SHOES)])
    change(bench, "add_earlier_pause", now - 6, now - 5)
    await until(lambda: held(bench, "current") == [current_of(kept).encode()])
    assert held(bench, "profiles") == [day.profile.encode() for day in results(kept)]
    (partition,) = bench.partitions.owned.values()
    store = partition.window.store
    assert sum(map(store.count_pages, store.day_keys())) == len(ICE)


async def test_a_withdrawal_holds_after_a_takeover_and_against_a_late_result(bench):
    await published(bench, day_of(*ICE, day=yesterday()))
    (stale,), (recommendation,) = bench.marks(Closed), bench.broker.logs["recommendations"]
    await bench.stop()
    change(bench, "set_consent", "1", ["research"])
    await bench.start()
    await until(lambda: not (held(bench, "recommendations") or held(bench, "current")))
    await until(lambda: len(bench.marks(Closed)) == 2)
    await bench.broker.publish("recommendations", recommendation.value, recommendation.key)
    await bench.append(stale)
    await until(lambda: not held(bench, "recommendations"))
    assert Profile.model_validate_json(*held(bench, "profiles")).revision == len(ICE)


async def test_a_withdrawal_while_a_day_is_being_clustered_is_not_missed(bench):
    bench.pool.is_held = True
    await bench.browse(day_of(*ICE, day=yesterday()))
    await until(lambda: bench.pool.held)
    change(bench, "set_consent", "1", [])
    bench.pool.release()
    await bench.served(await bench.ask_to_close())
    await until(lambda: not any(held(bench, topic) for topic in (*DAY_TOPICS, "current", "tastes")))


@pytest.mark.parametrize("event_ids", [["e0"], []], ids=["with a profile", "without"])
async def test_a_day_whose_pages_are_lost_is_withdrawn_too(bench, event_ids):
    await bench.broker.publish("recommendations", b"{}", f"u1/{yesterday(0)}".encode())
    day, at = date.fromisoformat(yesterday(0)), time.time() - 1
    await bench.append(Lost(user_id="u1", day=day, event_ids=event_ids, published_at=at))
    change(bench, "set_consent", "1", ["research"])
    await until(lambda: not held(bench, "recommendations"))


@pytest.mark.parametrize("bench", [["privacy.require_consent=true"]], indirect=True)
async def test_pages_from_before_consent_was_required_wait_for_it(bench):
    await bench.browse(events := day_of(*ICE, day=yesterday()))
    await bench.served(await bench.ask_to_close())
    assert not any(held(bench, topic) for topic in (*DAY_TOPICS, "current"))
    change(bench, "set_consent", "1", ["ads"])
    await until(
        lambda: held(bench, "current") == [current_of(events, bench.pool.pipeline).encode()]
    )
    assert [len(held(bench, topic)) for topic in DAY_TOPICS] == [0, 1, 1]
