import json
import random

from streams.stages.day import MAX_DAY_EVENTS
from tests.support import ashiato, event, write_events


def test_events_past_a_days_limit_are_counted_alike_in_any_order(tmp_path):
    start = 1775012400
    events = [event(f"kayak{n % 9}", at=start + n // 3, event_id=f"e{n}") for n in range(7000)]
    bad = event(body_base64="!", at=start + 9000, event_id="bad")

    def run(*given):
        path = write_events(tmp_path / "events", given)
        return ashiato("run", "--json", path, "--set=meaning.model=none", status=1).stdout

    profile = json.loads(printed := run(*events, bad))
    assert (profile["revision"], profile["dropped"]) == (MAX_DAY_EVENTS, 2000)
    assert profile["skipped"] == []
    assert run(bad, *random.Random(0).sample(events, len(events))) == printed
