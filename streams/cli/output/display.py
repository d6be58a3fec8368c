"""Results as people read them."""

from collections import Counter
from collections.abc import Iterable, Sequence

from rich.cells import cell_len
from rich.console import Console
from rich.text import Text

from clustering.interests.interest import Keyword
from clustering.meaning.taxonomy import Category
from clustering.text.clean import one_line
from streams.cli.output.terminal import counted, first_few
from streams.records.results import Cluster, Profile, Recommendation, RecommendedItem

_BAR_CELLS = 10
_LABEL_CELLS = 24
_ITEM_INDENT = " " * (_BAR_CELLS + 8)
_KEYWORDS_SHOWN = 5
_SINGLES_SHOWN = 8

_console = Console()


def show(text: Text, *, wrap: bool = False) -> None:
    """Lines are cut at a terminal's edge, and left whole in a pipe or file."""
    if _console.is_terminal and not wrap:
        _console.print(text, no_wrap=True, overflow="ellipsis")
    else:
        _console.print(text, soft_wrap=True)


def profile_text(profile: Profile, items: Sequence[RecommendedItem] = ()) -> Text:
    lines = [_heading(profile.user_id, profile.day, counted(profile.revision, "page"))]
    recommended = {item.interest for item in items}
    one_offs = []
    for cluster in profile.clusters:
        label = cluster.label or "(sensitive)"
        if cluster.pages[0].role == "single" and label not in recommended:
            one_offs.append(label)
        else:
            lines.append(_interest(label, cluster.weight, cluster.keywords, _when(cluster)))
            lines += _categories(cluster.categories) + _items(items, cluster.label)
    if one_offs:
        lines.append(Text(f"  read once: {first_few(one_offs, _SINGLES_SHOWN)}", "dim"))
    for reason, count in Counter(skipped.reason for skipped in profile.skipped).items():
        lines.append(Text(f"  skipped: {counted(count, 'page')} ({reason})", "dim"))
    if profile.dropped:
        lines.append(Text(f"  dropped: {counted(profile.dropped, 'event')} past the limit", "dim"))
    return Text("\n").join([*lines, Text()])


def recommendation_text(recommendation: Recommendation) -> Text:
    expiry = f"expires {recommendation.expires_at:%Y-%m-%d %H:%M}"
    lines = [_heading(recommendation.user_id, recommendation.day, expiry)]
    for interest in recommendation.interests:
        lines.append(_interest(interest.label, interest.weight, interest.keywords))
        lines += _categories(interest.categories) + _items(recommendation.items, interest.label)
    return Text("\n").join([*lines, Text()])


def _heading(user_id: str, day: object, detail: str) -> Text:
    return Text.assemble((f"{user_id}  {day}", "bold"), (f"  {detail}", "dim"))


def _when(cluster: Cluster) -> str:
    return f"{cluster.pages[0].timestamp:%H:%M}-{cluster.pages[-1].timestamp:%H:%M}  "


def _interest(label: str, weight: float, keywords: Iterable[Keyword], when: str = "") -> Text:
    others = [keyword.term for keyword in keywords if keyword.term != label]
    return Text.assemble(
        ("  " + ("█" * max(1, round(weight * _BAR_CELLS))).ljust(_BAR_CELLS), "cyan"),
        f" {weight:4.0%} ",
        (label, "bold"),
        " " * max(2, _LABEL_CELLS - cell_len(label)),
        (when, "dim"),
        ", ".join(others[:_KEYWORDS_SHOWN]),
    )


def _categories(categories: Sequence[Category]) -> list[Text]:
    names = "; ".join(category.name for category in categories)
    return [Text(f"{_ITEM_INDENT}in {names}", "magenta")] if categories else []


def _items(items: Iterable[RecommendedItem], label: str) -> list[Text]:
    return [
        Text.assemble(
            (f"{_ITEM_INDENT}→ {one_line(item.title)}", "green"),
            (f"  {one_line(item.id)}, score {item.score:.2f}, by {' and '.join(item.by)}", "dim"),
        )
        for item in items
        if item.interest == label
    ]
