"""Results as people read them."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence

from rich.cells import cell_len
from rich.console import Console
from rich.text import Text

from clustering.interests.interest import Keyword
from clustering.meaning.taxonomy import Category, lineage, name
from clustering.text.clean import one_line
from streams.cli.output.terminal import counted, first_few
from streams.records.results import Cluster, CurrentRecord, Profile, Recommendation, RecommendedItem

_BAR_CELLS = 10
_LABEL_CELLS = 24
ITEM_INDENT = " " * (_BAR_CELLS + 8)
_KEYWORDS_SHOWN = 5
_SINGLES_SHOWN, _FIELDS_SHOWN = 8, 6
_NO_FIELD = "Other"

_console = Console()


def show(text: Text, *, wrap: bool = False) -> None:
    """Lines are cut at a terminal's edge, and left whole in a pipe or file."""
    if _console.is_terminal and not wrap:
        _console.print(text, no_wrap=True, overflow="ellipsis")
    else:
        _console.print(text, soft_wrap=True)


def profile_text(profile: Profile, items: Sequence[RecommendedItem] = ()) -> Text:
    lines = [heading(profile.user_id, profile.day, counted(profile.revision, "page"))]
    recommended = {item.interest for item in items}
    one_offs: defaultdict[str, list[str]] = defaultdict(list)
    for cluster in profile.clusters:
        label = cluster.label or "(sensitive)"
        if cluster.pages[0].role == "single" and label not in recommended:
            one_offs[field_of(cluster.categories)].append(label)
        else:
            lines.append(_interest(label, cluster.weight, cluster.keywords, _when(cluster)))
            lines += _categories(cluster.categories) + _items(items, cluster.label)
    lines += _read_once(one_offs)
    for reason, count in Counter(skipped.reason for skipped in profile.skipped).items():
        lines.append(Text(f"  skipped: {counted(count, 'page')} ({reason})", "dim"))
    if profile.dropped:
        lines.append(Text(f"  dropped: {counted(profile.dropped, 'event')} past the limit", "dim"))
    return Text("\n").join([*lines, Text()])


def recommendation_text(recommendation: Recommendation) -> Text:
    expiry = f"expires {recommendation.expires_at:%Y-%m-%d %H:%M}"
    lines = [heading(recommendation.user_id, recommendation.day, expiry)]
    for interest in recommendation.interests:
        lines.append(_interest(interest.label, interest.weight, interest.keywords))
        lines += _categories(interest.categories) + _items(recommendation.items, interest.label)
    return Text("\n").join([*lines, Text()])


def current_text(record: CurrentRecord) -> Text:
    expiry = f"expires {record.expires_at:%Y-%m-%d %H:%M}"
    lines = [heading(record.user_id, f"as of {record.as_of:%Y-%m-%d %H:%M:%S}", expiry)]
    for interest in record.interests:
        days = f"{counted(interest.days, 'day')} to {interest.last_day:%m-%d}".ljust(17)
        lines.append(_interest(interest.label, interest.weight, interest.keywords, days))
        lines += _categories(interest.categories) + _items(record.items, interest.label)
    return Text("\n").join([*lines, Text()])


def heading(user_id: str, day: object, detail: str) -> Text:
    return Text.assemble((f"{user_id}  {day}", "bold"), (f"  {detail}", "dim"))


def bar(weight: float) -> Text:
    cells = ("█" * max(1, round(weight * _BAR_CELLS))).ljust(_BAR_CELLS)
    return Text.assemble("  ", (cells, "cyan"), f" {weight:4.0%} ")


def padded(label: str) -> str:
    return label + " " * max(2, _LABEL_CELLS - cell_len(label))


def field_of(categories: Sequence[Category]) -> str:
    """The top of the first one's branch."""
    return name(lineage(categories[0].id)[-1]) if categories else _NO_FIELD


def _read_once(labels: dict[str, list[str]]) -> list[Text]:
    """A line for each field that has several, and one for the rest."""
    fields = sorted(labels.keys() - {_NO_FIELD}, key=lambda field: (-len(labels[field]), field))
    own = [field for field in fields[:_FIELDS_SHOWN] if len(labels[field]) > 1]
    groups = {f" in {field}": labels[field] for field in own}
    groups[""] = [label for field in labels if field not in own for label in labels[field]]
    return [
        Text(f"  read once{where}: {first_few(groups[where], _SINGLES_SHOWN)}", "dim")
        for where in groups
        if groups[where]
    ]


def _when(cluster: Cluster) -> str:
    return f"{cluster.pages[0].timestamp:%H:%M}-{cluster.pages[-1].timestamp:%H:%M}  "


def _interest(label: str, weight: float, keywords: Iterable[Keyword], when: str = "") -> Text:
    others = [keyword.term for keyword in keywords if keyword.term != label]
    return Text.assemble(
        bar(weight),
        (padded(label), "bold"),
        (when, "dim"),
        ", ".join(others[:_KEYWORDS_SHOWN]),
    )


def _categories(categories: Sequence[Category]) -> list[Text]:
    names = "; ".join(category.name for category in categories)
    return [Text(f"{ITEM_INDENT}in {names}", "magenta")] if categories else []


def _items(items: Iterable[RecommendedItem], label: str) -> list[Text]:
    return [
        Text.assemble(
            (f"{ITEM_INDENT}→ {one_line(item.title)}", "green"),
            (f"  {one_line(item.id)}, score {item.score:.2f}, by {' and '.join(item.by)}", "dim"),
        )
        for item in items
        if item.interest == label
    ]
