"""Lays out the report on outcomes as text for people."""

from collections.abc import Iterator, Sequence

from rich.cells import set_cell_size
from rich.text import Text

from clustering.lift import Lift
from clustering.rates import TRENDS
from clustering.text.clean import one_line
from streams.cli.output.terminal import counted
from streams.records.report import BREAKDOWNS, Breakdown, Figures, PoorMatch, Report, Row

# This is the width of the column of names, in terminal cells.
_NAME_CELLS = 34
_COLUMNS = "   users  impressions   clicks  click rate (95%)       conversions"
_UNMATCHED = {"none": "(no match)", "pending": "(not yet matched)", "held_out": "(held out)"}
_SPECIAL_KEYS: dict[Breakdown, dict[str, str]] = {
    "category": _UNMATCHED | {"none": "(no category)"},
    "grounds": _UNMATCHED,
    "strength": _UNMATCHED | {"same_day": "(an interest of the same day)"},
    "interest": {"": "(no match, or held out)"},
}


def report_text(report: Report, min_users: int, by: Breakdown | None, most: int | None) -> Text:
    """Return the totals and each breakdown, or only one. A list has the first `most` rows."""
    if report.is_withheld:
        return Text(f"Fewer than {min_users} users fit, so nothing is shown: see web.min_users.")
    if not report.users:
        return Text("There are no such outcomes. `ashiato outcomes send` takes them in.")
    lines = [_heading("In all"), _line("", report)]
    for name in [by] if by else BREAKDOWNS:
        if rows := report.rows(name):
            is_ranked = name in ("item", "category", "interest")
            lines += [
                Text(),
                _heading(f"By {name}"),
                *_lines(name, rows, most if is_ranked else None),
            ]
            if name == "strength":
                lines.append(Text(f"  {TRENDS[report.strength_trend]}"))
    if report.poor_matches and not by:
        lines += [Text(), Text("Interests with which an item does poorly", "bold")]
        lines += map(_poor_match, report.poor_matches[:most])
    if report.lift and report.conversion_lift and not by:
        lines += [Text(), *_lift("clicks", report.lift)]
        if report.holdout and report.conversions:
            lines += _lift("conversions", report.conversion_lift)
    return Text("\n").join(lines)


def _heading(title: str) -> Text:
    return Text.assemble((title.ljust(_NAME_CELLS + 2), "bold"), (_COLUMNS, "dim"))


def _lines(by: Breakdown, rows: Sequence[Row], most: int | None) -> Iterator[Text]:
    named = [row for row in rows if row.key is not None]
    for row in named[:most]:
        key = row.key or ""
        yield _line(_SPECIAL_KEYS.get(by, {}).get(key) or f"{key}  {row.name or ''}", row)
    if named[len(named[:most]) :]:
        yield Text(f"  … `--by {by}` lists all.", "dim")
    yield from (_line("(others, with few users each)", row) for row in rows if row.key is None)


def _line(name: str, row: Figures) -> Text:
    users = "" if row.users is None else f"{row.users:,}"
    interval = ""
    if row.click_rate_low is not None:
        interval = f"({row.click_rate_low * 100:.1f} to {row.click_rate_high:.1%})"
    return Text.assemble(
        f"  {set_cell_size(one_line(name), _NAME_CELLS)}",
        f"{users:>8}{row.impressions:13,}{row.clicks:9,}",
        (f"{_percent(row.click_rate):>8}", "cyan"),
        (f" {interval:17}", "dim"),
        f"{row.conversions:10,}",
    )


def _poor_match(row: PoorMatch) -> Text:
    return Text.assemble(
        (f"  {one_line(row.name or row.key or '')}", "green"),
        (f" ({one_line(row.key or '')})" if row.name else "", "dim"),
        f" with {one_line(row.interest)}: {_percent(row.click_rate)} of ",
        f"{counted(row.impressions or 0, 'impression')}, ",
        f"against {_percent(row.item_click_rate)} in all",
    )


def _lift(measure: str, lift: Lift) -> Iterator[Text]:
    figure = "" if lift.lift is None else f"{lift.lift:+.1%} ({lift.low:+.1%} to {lift.high:+.1%})"
    yield Text.assemble((f"Lift in {measure}", "bold"), (figure and f"  {figure}", "cyan"))
    yield Text(f"  {lift.message}")
    if lift.verdict != "no_holdout":
        yield Text(
            f"  {_percent(lift.treatment_rate)} for {counted(lift.treatment_users, 'user')}, and "
            f"{_percent(lift.control_rate)} for {lift.control_users:,} held out",
            "dim",
        )


def _percent(rate: float | None) -> str:
    return "–" if rate is None else f"{rate:.2%}"
