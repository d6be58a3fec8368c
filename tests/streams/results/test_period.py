from datetime import date

import pytest

from streams.results.panel.period import Asked, Period

EVEN = dict.fromkeys([1, 2, 3, 10, 11, 12, 13, 14, 15], 100)


def day(number):
    return number and date(2026, 4, number)


@pytest.mark.parametrize(
    ("pages", "first", "last", "today", "ends", "earlier", "later", "filling"),
    [
        # The last seven that have results
        (EVEN, None, None, 20, (3, 15), [3, 10, 11], [13, 14, 15], []),
        (EVEN, None, 3, 20, (1, 3), [1], [3], []),
        (EVEN, 14, None, 20, (14, 15), [14], [15], []),
        ({5: 1}, None, 2, 20, (2, 2), [], [], []),
        # One day, against the one before
        (EVEN, 12, 12, 20, (12, 12), [11], [12], []),
        (EVEN, 1, 1, 20, (1, 1), [], [], []),
        # A day that is not over, or has barely begun
        (EVEN, 13, None, 15, (13, 15), [13], [14], [15]),
        (EVEN | {15: 9}, 13, None, 20, (13, 15), [13], [14], [15]),
        (EVEN | {15: 9}, 15, None, 20, (15, 15), [], [], [15]),
        (EVEN | {14: 9}, 13, 14, 20, (13, 14), [13], [14], []),
    ],
)
def test_ranges_and_their_halves(pages, first, last, today, ends, earlier, later, filling):
    by_day = {str(day(number)): count for number, count in pages.items()}
    period = Period.of(Asked(day(first), day(last)), by_day, day(today))
    assert (period.first.day, period.last.day) == ends
    parts = period.earlier, period.later, period.filling
    assert [[int(each[8:]) for each in part] for part in parts] == [earlier, later, filling]
