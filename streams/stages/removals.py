"""Recognises the interests that a member has removed, whatever label they have by now."""

from collections.abc import Iterator, Sequence

from clustering.interests.interest import Interest
from clustering.interests.merging import MergedInterest, Occurrence
from clustering.interests.sameness import alike
from clustering.meaning.taxonomy import any_within
from clustering.text.clean import caseless
from streams.records.member import Member, Removals, RemovedInterest
from streams.records.member_changes import Block, Example, Examples
from streams.records.results import DayInterests
from streams.stages.merge import merge_days, occurrences_of

# A removed interest is remembered by this many of its days' interests, the heaviest.
_MAX_EXAMPLES = 40
# A label that no interest has may name one whose keyword it is, from this weight on.
_MAIN_KEYWORD_WEIGHT = 0.5
# An example counts as a page of today would, since a removal does not fade with age.
_EXAMPLE_EVIDENCE = 1


def removed_ids(removals: Removals, day: DayInterests) -> set[int]:
    """Return the ids of those of a day's interests that the member has removed."""
    if not removals.version:
        return set()
    ids = {each.id for each in day.interests if any_within(each.categories, removals.categories)}
    occurrences = list(occurrences_of([day]))
    for removed in removals.interests if occurrences else ():
        ids.update(each.id for each in _the_same(removed, occurrences))
    return ids


def _the_same(removed: RemovedInterest, occurrences: Sequence[Occurrence]) -> Iterator[Interest]:
    """Yield the interests that had a removed one's label, or that merging would join with it."""
    names = [removed.label, *(each.interest.label for each in removed.examples)]
    labels = {caseless(name) for name in names if name}
    yield from (each.interest for each in occurrences if caseless(each.interest.label) in labels)
    examples = [Occurrence("", e.interest, e.pages, _EXAMPLE_EVIDENCE) for e in removed.examples]
    for group in alike([*occurrences, *examples]):
        if max(group) >= len(occurrences):
            yield from (occurrences[each].interest for each in group if each < len(occurrences))


def new_examples(
    member: Member, unexpired: Sequence[DayInterests], older: Sequence[DayInterests]
) -> list[Examples]:
    """Tie the member's blocks to the interests that they name. Repeat it until it finds none.

    A blocked label takes effect through its examples. The days must have been clustered under
    `member.for_search()`, so the `unexpired` ones merge as in the member's current record. Until a
    block has examples, the `older` days and the interests' main keywords are searched too.
    """
    current, known = merge_days(unexpired), member.of_kind(Examples)
    untied, found = member.untied_blocks, []
    earlier = merge_days(older) if untied else []
    if categories := member.untied_categories:
        tied = (_of_category(block, [*current, *earlier]) for block in categories)
        return [each for own in tied for each in own] if unexpired or older else []
    for block in member.blocks("interest"):
        searches = [(current, _labels)]
        if block in untied:
            searches += [(earlier, _labels), (current, _main_keywords), (earlier, _main_keywords)]
        for interests, names_of in searches:
            if named := [each for each in interests if caseless(block.name) in names_of(each)]:
                found += [_examples(block, interest.occurrences) for interest in named]
                break
    return [each for each in found if each.id not in {change.id for change in known}]


def _of_category(block: Block, interests: Sequence[MergedInterest]) -> list[Examples]:
    """Return the examples of a category's lasting interests, or else a note that it has none.

    The category alone would leave the days on which such an interest had another one, or none.
    """
    inside = [
        each for each in interests if each.pages > 1 and any_within(each.categories, [block.name])
    ]
    return [_examples(block, each.occurrences) for each in inside] or [_examples(block, [])]


def _labels(interest: MergedInterest) -> set[str]:
    labels = [interest.label, *(each.interest.label for each in interest.occurrences)]
    return set(map(caseless, labels))


def _main_keywords(interest: MergedInterest) -> set[str]:
    main = (each for each in interest.keywords if each.weight >= _MAIN_KEYWORD_WEIGHT)
    return {caseless(each.term) for each in main}


def _examples(block: Block, occurrences: Sequence[Occurrence]) -> Examples:
    """Return an interest's examples. They bear the block's times, and so are erased with it."""
    heaviest = occurrences[:_MAX_EXAMPLES]
    return Examples(
        kind="examples",
        user_hash=block.user_hash,
        at=block.at,
        recorded_at=block.recorded_at,
        block_id=block.id,
        examples=[Example(interest=each.interest, pages=each.pages) for each in heaviest],
    )
