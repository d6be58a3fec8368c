"""Adds up all users' cells by each thing that a report is broken down by.

The cells are read in chunks of whole users, which fit the processor's cache. No user is in two
chunks, so even the numbers of distinct users add up, and nothing is kept between reports.
"""

from collections.abc import Iterable, Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from clustering.arrays import Flags, Floats, Integers
from clustering.batches import batched
from clustering.rates import GroupSums
from storage.results.outcomes import StoredTally
from streams.results.outcomes.cells import (
    BANDS,
    CATEGORY_KEYS,
    CELL,
    FIRST_BAND,
    GROUNDS_KEYS,
    HELD_OUT,
    MEMBERSHIP,
    RESPONSE,
    STRENGTH_KEYS,
)

_CHUNK_CELLS = 2**16
# A user counts as at least so many cells, which bounds the arrays of users by keys.
_MIN_USER_CELLS = 2**8
# Once glibc has freed a block of this size, it keeps each chunk's memory for the next. Otherwise a
# process's first report spends half of its time on page faults.
_HEAP_BYTES = 2**24
_DAYS = 2**16
_MATCH_KEYS = {"strength": STRENGTH_KEYS, "grounds": GROUNDS_KEYS, "category": CATEGORY_KEYS}


class Choice(NamedTuple):
    """The cells that are counted. An item and a segment are given by their numbers."""

    item: int | None
    segment: int | None
    first_day: int
    last_day: int


class _Counts(NamedTuple):
    """Rows of counts, in order of user. Few rows have a response, so those are held apart."""

    users: Integers
    impressions: Floats
    responding: Integers
    """The rows that have a click or a conversion."""
    responses: Floats
    """The clicks, the conversions and the value of each of those."""

    def merged(self, users: Integers, impressions: Floats, new_rows: Integers) -> "_Counts":
        """Return other rows, among which `new_rows` are those of the responding ones."""
        responding, places = np.unique(new_rows, return_inverse=True)
        responses = np.zeros((len(responding), self.responses.shape[1]))
        np.add.at(responses, places, self.responses)
        return _Counts(users, impressions, responding, responses)

    def outcomes(self) -> Floats:
        """Return each row's number of outcomes of any kind."""
        return np.asarray(self.impressions + self.dense_responses()[:, :2].sum(axis=1))

    def dense_responses(self) -> Floats:
        responses = np.zeros((len(self.users), self.responses.shape[1]))
        responses[self.responding] = self.responses
        return responses


class KeySums:
    """Sums over users, for each key of a breakdown."""

    def __init__(self, size: int, min_users: int) -> None:
        self.users = np.zeros(size, np.int64)
        self.clicks = GroupSums(*np.zeros((len(GroupSums._fields), size)))
        """Its trials are the impressions."""
        self.conversions, self.value = np.zeros((2, size))
        self._min_users = min_users
        self._rare: list[tuple[Integers, Integers]] = []
        """Keys and their users, which are noted until a key has `min_users` of them."""

    def add(self, keys: Integers, counts: _Counts) -> None:
        """Add rows, of which no two have both the same user and the same key."""
        sums, impressions = self.clicks, counts.impressions
        np.add.at(self.users, keys, 1)
        np.add.at(sums.trials, keys, impressions)
        np.add.at(sums.trials_squared, keys, impressions**2)
        responding, (clicks, conversions, value) = keys[counts.responding], counts.responses.T
        np.add.at(sums.successes, responding, clicks)
        np.add.at(sums.successes_squared, responding, clicks**2)
        np.add.at(sums.products, responding, clicks * impressions[counts.responding])
        np.add.at(self.conversions, responding, conversions)
        np.add.at(self.value, responding, value)
        if self._min_users > 1:
            is_rare = self.users[keys] < self._min_users
            self._rare.append((keys[is_rare], counts.users[is_rare]))

    def users_of_rare_keys(self) -> int:
        """Count the distinct users of all the keys that have fewer than `min_users`."""
        users = (users[self.users[keys] < self._min_users] for keys, users in self._rare)
        return len(np.unique(np.concatenate([np.zeros(0, int), *users])))


class Scan:
    """The sums of the chosen cells."""

    def __init__(
        self, choice: Choice, names: int, segments: Sequence[int], holdout: float, min_users: int
    ) -> None:
        """`names` is above every number. The keys of `segments` are their places in that list."""
        sizes = {"total": 1, "day": _DAYS, "item": names, "segment": len(segments)}
        sizes |= {name: len(keys) for name, keys in _MATCH_KEYS.items()}
        self.by = {name: KeySums(size, min_users) for name, size in sizes.items()}
        # All pairs are listed only for one item, so only then do the rare ones matter.
        self.by["pair"] = KeySums(names, 1 if choice.item is None else min_users)
        self.wholly_in_segment = np.zeros(len(segments), int)
        """For each segment, the number of users who have no outcome outside it."""
        self._choice, self._holdout = choice, holdout
        self._segment_places = np.full(names, -1)
        self._segment_places[list(segments)] = range(len(segments))
        self._users_read = 0
        self._by_user = [np.zeros((0, 4))]
        self._by_band = [np.zeros((2, 0, len(BANDS)))]

    def read(self, tallies: Iterable[StoredTally]) -> None:
        def size(tally: StoredTally) -> int:
            return max(len(tally.cells) // CELL.itemsize, _MIN_USER_CELLS)

        np.empty(_HEAP_BYTES, np.uint8)
        for chunk in batched(tallies, size, _CHUNK_CELLS):
            self._read_chunk(chunk)
            self._users_read += len(chunk)

    def by_user(self) -> Floats:
        """Return a row for each user: 1 if held out, the impressions, clicks and conversions."""
        return np.concatenate(self._by_user)

    def by_band(self) -> Floats:
        """Return the impressions and the clicks, each by user and band of strength."""
        return np.concatenate(self._by_band, axis=1)

    def _read_chunk(self, tallies: Sequence[StoredTally]) -> None:
        cells, users = _joined([each.cells for each in tallies], CELL)
        responses, responders = _joined([each.responses for each in tallies], RESPONSE)
        memberships, members = _joined([each.memberships for each in tallies], MEMBERSHIP)
        responding = np.searchsorted(users, responders) + responses["cell"]
        # From here on, each set of segments has a number that no other user's has.
        most_sets = int(cells["segments"].max()) + 1
        sets = users * most_sets + cells["segments"]
        sets_of_members = members * most_sets + memberships["set"]
        is_chosen = self._is_chosen(cells)
        if (segment := self._choice.segment) is not None:
            is_chosen &= np.isin(sets, sets_of_members[memberships["segment"] == segment])
        if not is_chosen.all():
            responses, responding = (
                each[is_chosen[responding]] for each in (responses, responding)
            )
            responding = np.searchsorted(chosen := np.flatnonzero(is_chosen), responding)
            cells, users, sets = cells.take(chosen), users[chosen], sets[chosen]
        if not len(cells):
            return
        columns = np.stack([responses[name] for name in ("clicks", "conversions", "value")], axis=1)
        impressions = cells["impressions"].astype(float)
        counts = _Counts(users + self._users_read, impressions, responding, columns)
        is_control = np.array([each.draw < self._holdout for each in tallies])
        self._add_matches(cells, counts, np.flatnonzero(is_control[users]))

        keys, by_day = _by_few_keys(cells["day"].astype(int), counts)
        self.by["day"].add(keys, by_day)
        keys, by_user = _by_sorted_keys(np.zeros_like(keys), by_day)
        self.by["total"].add(keys, by_user)
        groups = is_control[by_user.users - self._users_read]
        responses_by_user = by_user.dense_responses()[:, :2]
        self._by_user.append(np.column_stack([groups, by_user.impressions, responses_by_user]))
        is_known = (places := self._segment_places[memberships["segment"]]) >= 0
        if is_known.any():
            rows = _spread(
                counts, sets, sets_of_members[is_known], members[is_known] + self._users_read
            )
            keys, by_segment = _by_few_keys(places[is_known], rows)
            self.by["segment"].add(keys, by_segment)
            whole = np.zeros(len(tallies))
            whole[by_user.users - self._users_read] = by_user.outcomes()
            is_whole = by_segment.outcomes() == whole[by_segment.users - self._users_read]
            np.add.at(self.wholly_in_segment, keys[is_whole], 1)

    def _is_chosen(self, cells: NDArray[np.void]) -> Flags:
        item, _, first_day, last_day = self._choice
        is_chosen = np.ones(len(cells), bool) if item is None else cells["item"] == item
        if first_day > 0 or last_day < _DAYS:
            is_chosen &= (cells["day"] >= first_day) & (cells["day"] <= last_day)
        return is_chosen

    def _add_matches(self, cells: NDArray[np.void], counts: _Counts, held_out: Integers) -> None:
        """Add up by item and by match. No item was shown to a held-out user for its match."""
        items, pairs = cells["item"].astype(int), cells["pair"].astype(int)
        self.by["item"].add(*_by_sorted_keys(items, counts))
        pairs[held_out] = items[held_out]
        self.by["pair"].add(*_by_sorted_keys(pairs, counts))
        for name in _MATCH_KEYS:
            keys = cells[name].astype(int)
            keys[held_out] = HELD_OUT
            self.by[name].add(*(grouped := _by_few_keys(keys, counts)))
            if name == "strength":
                self._add_bands(*grouped)

    def _add_bands(self, keys: Integers, counts: _Counts) -> None:
        users = counts.users - self._users_read
        table = np.zeros((2, users[-1] + 1, len(STRENGTH_KEYS)))
        table[:, users, keys] = counts.impressions, counts.dense_responses()[:, 0]
        self._by_band.append(table[:, :, FIRST_BAND : FIRST_BAND + len(BANDS)])


def _joined(blobs: Sequence[bytes], dtype: np.dtype[np.void]) -> tuple[NDArray[np.void], Integers]:
    """Return the rows of several users as one array, and the place of each row's user."""
    sizes = [len(blob) // dtype.itemsize for blob in blobs]
    return np.frombuffer(b"".join(blobs), dtype), np.repeat(np.arange(len(blobs)), sizes)


def _spread(counts: _Counts, sets: Integers, wanted_sets: Integers, users: Integers) -> _Counts:
    """Add the rows up by their sets, and return a row for each wanted set, of the given user."""
    size = max(sets.max(), wanted_sets.max()) + 1
    responses = np.zeros((size, counts.responses.shape[1]))
    np.add.at(responses, sets[counts.responding], counts.responses)
    responses = responses[wanted_sets]
    responding = np.flatnonzero(responses.any(axis=1))
    impressions = _sums(sets, counts.impressions, size)[wanted_sets]
    return _Counts(users, impressions, responding, responses[responding])


def _by_few_keys(keys: Integers, counts: _Counts) -> tuple[Integers, _Counts]:
    """Merge the rows of each user and key, through a table of all users by all keys."""
    first_key, first_user = keys.min(), counts.users[0]
    width = keys.max() - first_key + 1
    slots = counts.users * width + keys
    slots -= first_user * width + first_key
    impressions = _sums(slots, counts.impressions)
    is_filled = impressions > 0
    is_filled[slots[counts.responding]] = True
    users, keys = np.divmod(filled := np.flatnonzero(is_filled), width)
    new_rows = np.searchsorted(filled, slots[counts.responding])
    return keys + first_key, counts.merged(users + first_user, impressions[filled], new_rows)


def _by_sorted_keys(keys: Integers, counts: _Counts) -> tuple[Integers, _Counts]:
    """Merge the rows of each user and key, which already lie together."""
    is_first = np.ones(len(keys), bool)
    is_first[1:] = (keys[1:] != keys[:-1]) | (counts.users[1:] != counts.users[:-1])
    firsts, new_rows = np.flatnonzero(is_first), np.cumsum(is_first) - 1
    impressions = _sums(new_rows, counts.impressions)
    merged = counts.merged(counts.users[firsts], impressions, new_rows[counts.responding])
    return keys[firsts], merged


def _sums(places: Integers, values: Floats, size: int = 0) -> Floats:
    """Add up the values at each place."""
    return np.asarray(np.bincount(places, values, size), float)
