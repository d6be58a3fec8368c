from streams.results.history import courses
from tests.support import ICE, SHOES, VOLCANO, day_of, results


def test_what_is_new_lasting_and_gone_goes_by_the_days_with_interests():
    days = [[*ICE[:2], *SHOES], [ICE[2], VOLCANO], [""], [""]]
    events = [e for n, texts in enumerate(days, 1) for e in day_of(*texts, day=f"2026-04-0{n}")]
    found = courses([each.interests for each in results(events)])
    assert [(each.status, sorted(day[-1] for day in each.weights)) for each in found] == [
        *[("new", ["2"]), ("lasting", ["1", "2"]), ("gone", ["1"])]
    ]
