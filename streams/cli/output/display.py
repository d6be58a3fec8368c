"""Lays out profiles, recommendations and current records as text for people."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence

from rich.cells import cell_len
from rich.console import Console
from rich.text import Text

from clustering.interests.interest import Intent
from clustering.meaning.taxonomy import Category, lineage, name
from clustering.text.clean import one_line
from streams.cli.output.terminal import counted, first_few
from streams.records.results import (
    Cluster,
    CurrentRecord,
    Profile,
    PublicKeyword,
    Recommendation,
    RecommendedItem,
)

# These are the widths, in terminal cells, of a full bar and of the column of labels.
_BAR_CELLS = 10
_LABEL_CELLS = 24
# This indent puts a line under the label, past the bar and its percentage.
ITEM_INDENT = " " * (_BAR_CELLS + 8)
# An interest's line has so many keywords besides its label.
_KEYWORDS_SHOWN = 5
# Pages that were read once are listed by field, which is a top-level category. A line names so many
# of them, and so many fields get a line of their own.
_SINGLES_SHOWN = 8
_FIELDS_SHOWN = 6
_NO_FIELD = "Other"

_console = Console()


def show(text: Text, *, wrap: bool = False) -> None:
    """Print text. Lines are cut at a terminal's edge unless `wrap`, and are whole in a pipe."""
    if _console.is_terminal and not wrap:
        _console.print(text, no_wrap=True, overflow="ellipsis")
    else:
        _console.print(text, soft_wrap=True)


def profile_text(profile: Profile, items: Sequence[RecommendedItem] = ()) -> Text:
    """Return a day's clusters as text, each with the items that were recommended for it."""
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
    """Return a day's interests as text, each with its items."""
    recommendation = recommendation.whole()
    lines = [heading(recommendation.user_id, recommendation.day, _standing(recommendation))]
    for interest in recommendation.interests:
        lines.append(_interest(interest.label, interest.weight, interest.keywords))
        lines += _categories(interest.categories, interest.intent) + _items(
            recommendation.items, interest.label
        )
    return Text("\n").join([*lines, Text()])


def current_text(record: CurrentRecord) -> Text:
    """Return a user's current interests as text, each with its items."""
    record = record.whole()
    lines = [heading(record.user_id, f"as of {record.as_of:%Y-%m-%d %H:%M:%S}", _standing(record))]
    for interest in record.interests:
        days = f"{counted(interest.days, 'day')} to {interest.last_day:%m-%d}".ljust(17)
        lines.append(_interest(interest.label, interest.weight, interest.keywords, days))
        lines += _categories(interest.categories, interest.intent) + _items(
            record.items, interest.label
        )
    if record.segments:
        lines.append(Text.assemble(("  Segments: ", "dim"), ", ".join(record.segments)))
    return Text("\n").join([*lines, Text()])


def _standing(record: Recommendation | CurrentRecord) -> str:
    held_out = ", held out: ad delivery gets none of this" if record.group == "control" else ""
    return f"expires {record.expires_at:%Y-%m-%d %H:%M}{held_out}"


def heading(user_id: str, day: object, detail: str) -> Text:
    return Text.assemble((f"{user_id}  {day}", "bold"), (f"  {detail}", "dim"))


def bar(weight: float) -> Text:
    """Return a weight between 0 and 1 as a bar and a percentage."""
    cells = ("█" * max(1, round(weight * _BAR_CELLS))).ljust(_BAR_CELLS)
    return Text.assemble("  ", (cells, "cyan"), f" {weight:4.0%} ")


def padded(label: str) -> str:
    """Return a label with the spaces that fill its column. A wide character counts twice."""
    return label + " " * max(2, _LABEL_CELLS - cell_len(label))


def field_of(categories: Sequence[Category]) -> str:
    """Return the name of the top-level category above the first of these categories."""
    return name(lineage(categories[0].id)[-1]) if categories else _NO_FIELD


def _read_once(labels: dict[str, list[str]]) -> list[Text]:
    """Return the lines on pages read once: one for each field with several, one for the rest."""
    fields = sorted(labels.keys() - {_NO_FIELD}, key=lambda field: (-len(labels[field]), field))
    with_a_line = [field for field in fields[:_FIELDS_SHOWN] if len(labels[field]) > 1]
    groups = {f" in {field}": labels[field] for field in with_a_line}
    groups[""] = [label for field in labels if field not in with_a_line for label in labels[field]]
    return [
        Text(f"  read once{where}: {first_few(groups[where], _SINGLES_SHOWN)}", "dim")
        for where in groups
        if groups[where]
    ]


def _when(cluster: Cluster) -> str:
    return f"{cluster.pages[0].timestamp:%H:%M}-{cluster.pages[-1].timestamp:%H:%M}  "


def _interest(label: str, weight: float, keywords: Iterable[PublicKeyword], when: str = "") -> Text:
    """Return an interest's line: its bar, its label, its time and its other keywords."""
    others = [keyword.term for keyword in keywords if keyword.term != label]
    return Text.assemble(
        bar(weight),
        (padded(label), "bold"),
        (when, "dim"),
        ", ".join(others[:_KEYWORDS_SHOWN]),
    )


def _categories(categories: Sequence[Category], intent: Intent = "reading") -> list[Text]:
    """Return a line such as "shopping in Camping", or none if there is nothing to say."""
    words: list[str] = [intent] if intent == "shopping" else []
    if categories:
        words += ["in", "; ".join(category.name for category in categories)]
    return [Text(ITEM_INDENT + " ".join(words), "magenta")] if words else []


def _items(items: Iterable[RecommendedItem], label: str) -> list[Text]:
    """Return a line for each item that was recommended for the interest with this label."""
    return [
        Text.assemble(
            (f"{ITEM_INDENT}→ {one_line(item.title)}", "green"),
            (f"  {one_line(item.id)}, {_figures(item)}", "dim"),
        )
        for item in items
        if item.interest == label
    ]


def _figures(item: RecommendedItem) -> str:
    """Return an item's strength, its score and its grounds. Earlier releases gave no strength."""
    strength = "" if item.strength is None else f"strength {item.strength:.2f}, "
    grounds = f", by {' and '.join(item.by)}" if item.by else ""
    return f"{strength}score {item.score:.2f}{grounds}"
