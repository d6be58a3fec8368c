"""Describes clusters by their keywords, phrases and meaning."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from functools import partial
from statistics import mode
from typing import Literal, NamedTuple

from clustering.interests.attested import AttestedWords
from clustering.interests.interest import Interest
from clustering.interests.labels import Names, Usages, phrases
from clustering.interests.meaning import with_meanings
from clustering.interests.naming import Support, candidates, naming_features, with_naming
from clustering.logistic import Features
from clustering.matching.kind_names import name_chances
from clustering.privacy.brand_safety import is_brand_safe
from clustering.text.memo import Memo
from streams.records.page import Page
from streams.records.results import Role
from streams.stages import recent
from streams.stages.clustering import Clustering

Standing = Literal["delivered", "chore", "tragic", "sensitive"]
"""Ad delivery sees only what is delivered. A profile shows all but what is sensitive."""


class Member(NamedTuple):
    """A page in a cluster."""

    page: Page
    row: int
    """Copies and reloads of a page have one row in their clustering."""
    role: Role
    standing: Standing
    """The standing that the page would have by itself."""


@dataclass(eq=False)
class Group:
    """A cluster with all that its profile and its interest are made from."""

    standing: Standing
    members: list[Member]
    distinct_pages: int
    interest: Interest
    """Its keywords and meaning. It has no weight yet, and may have special categories."""
    phrases: list[str] = field(default_factory=list)
    naming_features: Features = field(default_factory=dict)
    """What speaks for each keyword as the label."""
    stray_pages: int = 0
    """The number of further distinct pages, which were withheld and are only listed here."""


def groups_of(
    clustering: Clustering,
    clusters: Mapping[int, tuple[list[Member], Standing]],
    *,
    show_sensitive: bool,
) -> list[Group]:
    """Describe the clusters with these numbers. One with only sensitive words turns sensitive."""
    groups = []
    rows: dict[Group, list[int]] = {}
    for number, (members, standing) in clusters.items():
        pages = clustering.clusters[number]
        language = mode(clustering.first_pages[row].language for row in pages)
        groups.append(group := Group(standing, members, len(pages), Interest(language=language)))
        if standing != "sensitive":
            blanked = {member.row for member in members if member.standing == "sensitive"}
            rows[group] = [row for row in pages if row not in blanked]
        elif show_sensitive:
            rows[group] = pages
    if rows:
        _describe(clustering, rows, show_sensitive=show_sensitive)
    return groups


class _Description(NamedTuple):
    """What describing adds to a group."""

    standing: Standing
    interest: Interest
    phrases: list[str]
    naming_features: Features
    attested: dict[str, bool]
    """What was asked about its terms, which the day's other pages help to answer."""


def _describe(
    clustering: Clustering, rows: dict[Group, list[int]], *, show_sensitive: bool
) -> None:
    """Fill in each group from these rows of the clustering.

    A new page changes few of a day's clusters, so the others' descriptions are mostly in memory.
    """
    groups, attested = list(rows), AttestedWords(clustering.distinct.table)

    def describe(numbers: list[int]) -> list[_Description]:
        new = {groups[number]: rows[groups[number]] for number in numbers}
        return _descriptions(clustering, new, attested, show_sensitive=show_sensitive)

    def still_holds(_: int, known: _Description) -> bool:
        language = known.interest.language
        return all(attested.has_term(key, language) == was for key, was in known.attested.items())

    keys = (
        (group.standing, group.interest.language, show_sensitive, _sources(clustering, rows[group]))
        for group in groups
    )
    for group, known in zip(groups, recent.DAYS.recall(keys, describe, still_holds), strict=True):
        group.standing, group.interest, group.phrases, group.naming_features, _ = known


def _sources(clustering: Clustering, rows: list[int]) -> object:
    """Return all that the description of these rows takes from their clustering."""
    table, gists = clustering.distinct.table, clustering.gists
    pages = [
        (
            page.reading,
            page.title,
            page.is_offer,
            [sentence for sentence in page.reading.sentences if sentence in table.left_out[row]],
        )
        for row in rows
        for page in [clustering.first_pages[row]]
    ]
    return pages, gists and list(map(rows.index, gists.sample(rows)))


def _descriptions(
    clustering: Clustering,
    rows: dict[Group, list[int]],
    attested: AttestedWords,
    *,
    show_sensitive: bool,
) -> list[_Description]:
    """Work out the description of each group, which this changes as it goes."""
    table = clustering.distinct.table
    usages = Usages(table, [*rows.values()])
    are_offers = [page.is_offer for page in clustering.first_pages]
    names, asked = {}, {}
    for number, group in enumerate(rows):
        names[group] = Names(usages, number, sensitive_too=group.standing == "sensitive")
        if not names[group].has_terms and group.standing != "sensitive":
            group.standing = "sensitive"
            names[group] = Names(usages, number, sensitive_too=show_sensitive)
        # The model, if it is used, goes by the pages' words as well.
        offers = sum(are_offers[row] for row in rows[group]) / max(1, len(rows[group]))
        asked[group] = Memo(partial(attested.has_term, language=group.interest.language))
        group.interest = _by_words(group, names[group], asked[group].__getitem__, round(offers, 3))
        group.phrases = phrases(table, rows[group], group.interest.matching_keywords)

    supports = {}
    groups = [group for group in rows if group.standing != "sensitive"]
    if groups and (gists := clustering.gists):
        clusters = [(rows[group], group.interest) for group in groups]
        interests, probabilities = with_meanings(gists, clusters, are_offers)
        terms = [[keyword.term for keyword in candidates(interest)] for interest in interests]
        of_categories = gists.model.categories.support(terms, probabilities)
        both = map(Support, of_categories, name_chances(interests))
        supports = dict(zip(groups, both, strict=True))
        for group, interest in zip(groups, interests, strict=True):
            group.interest = interest

    for group in rows:
        group.naming_features = naming_features(group.interest, names[group], supports.get(group))
        group.interest = with_naming(group.interest, group.naming_features)
    return [
        _Description(each.standing, each.interest, each.phrases, each.naming_features, {**answers})
        for each, answers in asked.items()
    ]


def _by_words(
    group: Group, names: Names, is_attested: Callable[[str], bool], offers: float
) -> Interest:
    """Return a group's interest as far as it needs no model. `offers` is the share of shops."""

    def may_be_shown(stems: str) -> bool:
        return is_attested(stems) and is_brand_safe(stems)

    keywords = shown = names.keywords()
    if group.standing != "delivered":
        shown = []
    elif not all(may_be_shown(keyword.stems) for keyword in keywords):
        shown = names.keywords(may_be_shown)
    return Interest(
        keywords=shown,
        all_keywords=[] if shown == keywords else keywords,
        language=group.interest.language,
        avoided=names.avoided,
        shopping_share=offers,
    )
