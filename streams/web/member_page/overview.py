"""Gathers a member's interests, categories, segments and items, each with the reason for it."""

from collections.abc import Sequence
from datetime import UTC, datetime
from typing import NamedTuple

from clustering.interests.merging import MergedInterest
from clustering.meaning.taxonomy import any_within
from clustering.privacy.urls import split_url
from clustering.text.clean import caseless
from storage.results.records import LAST_DAY
from streams.records.member import Member
from streams.records.results import CurrentInterest, Profile, RecommendedItem, user_categories
from streams.records.segment import Segment, segments_of
from streams.results.database import ResultsDatabase
from streams.results.lookup import look_up
from streams.settings import Settings
from streams.stages.current import MAX_INTERESTS
from streams.stages.day import first_unexpired
from streams.stages.merge import merge_days

# An interest is explained by this many of its pages, the latest.
_EXAMPLE_PAGES = 3
_MAX_ITEMS = 12


class ReadPage(NamedTuple):
    """A page that the member has read."""

    timestamp: datetime
    title: str
    site: str


class ShownInterest(NamedTuple):
    """An interest, with some pages that it was found in. An open day's are not known yet."""

    interest: CurrentInterest
    examples: list[ReadPage]


class ShownCategory(NamedTuple):
    """A category, with the labels of the interests that are in it or below it."""

    id: str
    labels: list[str]


class ShownSegment(NamedTuple):
    """A segment, with the labels of the interests that plainly have its categories or keywords."""

    segment: Segment
    labels: list[str]


class Overview(NamedTuple):
    """What a member's page lists. Whatever rests on single pages alone stands apart."""

    lasting: list[ShownInterest]
    read_once: list[ShownInterest]
    categories: list[ShownCategory]
    categories_read_once: list[ShownCategory]
    segments: list[ShownSegment]
    items: list[RecommendedItem]
    is_behind: bool
    """Whether segments and some items are left out, since they are yet to be worked out again."""


def overview_of(
    database: ResultsDatabase, settings: Settings, user_id: str, member: Member
) -> Overview:
    """Return what ad delivery has of a member, or else what their closed days come to."""
    first_day = str(first_unexpired(settings, datetime.now(UTC)))
    of_closed_days = merge_days(database.day_interests(user_id, first_day))[:MAX_INTERESTS]
    has_ads = member.allows("ads", settings.privacy.require_consent)
    record = look_up(database, user_id, MAX_INTERESTS)
    is_delivered = has_ads and bool(record["interests"])
    known = record["interests"] if is_delivered else of_closed_days
    interests = [
        each for each in map(CurrentInterest.model_validate, known) if not _is_removed(each, member)
    ]
    is_up_to_date = is_delivered and len(interests) == len(known)
    segments = segments_of(database.rules()) if is_up_to_date and record["segments"] else {}
    labels = {each.label for each in interests if is_delivered}
    items = [each for each in record["items"] if each["interest"] in labels][:_MAX_ITEMS]

    profiles = {str(each.day): each for each in database.profiles(user_id, first_day, LAST_DAY)}
    shown = [ShownInterest(e, _examples(e.label, of_closed_days, profiles)) for e in interests]
    categories = [
        ShownCategory(id, [each.label for each in interests if any_within(each.categories, [id])])
        for id in (category.id for category in user_categories(interests))
    ]
    once = {each.label for each in interests if each.pages == 1}
    return Overview(
        lasting=[each for each in shown if each.interest.label not in once],
        read_once=[each for each in shown if each.interest.label in once],
        categories=[each for each in categories if not once.issuperset(each.labels)],
        categories_read_once=[each for each in categories if once.issuperset(each.labels)],
        segments=[
            _explained(segments[id], interests) for id in record["segments"] if id in segments
        ],
        items=list(map(RecommendedItem.model_validate, items)),
        is_behind=has_ads and bool(interests) and not is_up_to_date,
    )


def _is_removed(interest: CurrentInterest, member: Member) -> bool:
    """Tell whether the member has removed an interest that a worker has yet to take out."""
    is_named = caseless(interest.label) in map(caseless, member.blocked_interests)
    return is_named or any_within(interest.categories, member.blocked_categories)


def _explained(segment: Segment, interests: Sequence[CurrentInterest]) -> ShownSegment:
    def fits(interest: CurrentInterest) -> bool:
        terms = [caseless(each.term) for each in interest.keywords]
        has_keyword = any(caseless(wanted) in term for wanted in segment.keyword for term in terms)
        return has_keyword or any_within(interest.categories, segment.category)

    return ShownSegment(segment, [each.label for each in interests if fits(each)])


def _examples(
    label: str, of_closed_days: Sequence[MergedInterest], profiles: dict[str, Profile]
) -> list[ReadPage]:
    """Return the latest pages of the interest with this label, each title once."""
    # An open day may have given the interest a label that only one of its closed days had.
    named = [each for each in of_closed_days if each.label == label] or [
        each
        for each in of_closed_days
        if any(occurrence.interest.label == label for occurrence in each.occurrences)
    ]
    pages = sorted(
        ReadPage(page.timestamp, page.title, split_url(page.url).host)
        for day, interest, *_ in (named[0].occurrences if named else ())
        for cluster in (profiles[day].clusters if day in profiles else ())
        if cluster.label == interest.label and not cluster.sensitive
        for page in cluster.pages
        if page.title
    )
    return sorted({page.title: page for page in pages}.values(), reverse=True)[:_EXAMPLE_PAGES]
