"""The command `rank`, which orders offered items for the users in files of events."""

from collections.abc import Iterator, Mapping, Sequence
from contextlib import ExitStack, closing
from datetime import datetime
from pathlib import Path
from typing import TYPE_CHECKING

import click
from rich.text import Text

from clustering.batches import batched
from clustering.text.clean import one_line
from streams.catalog.catalog import Catalog
from streams.cli.options import (
    as_user_option,
    consent_option,
    files_argument,
    json_option,
    moment_of,
    with_settings,
)
from streams.cli.output.display import heading, padded, show
from streams.cli.output.terminal import (
    Rejections,
    counted,
    first_few,
    note,
    print_json,
    progress_bar,
)
from streams.cli.rule_files import (
    load_pipeline,
    rejections_option,
    weights_option,
    with_weights,
)
from streams.errors import AshiatoError, Reject, RejectedError
from streams.files.events import EventFiles
from streams.files.outcomes import read_outcomes
from streams.model.folders import ensure_model
from streams.pool.pool import Pool
from streams.pool.ranking_jobs import rank_offers
from streams.records.holdout import Group
from streams.records.offers import UserOffer, parse_offer
from streams.records.outcome import Outcome
from streams.run import Run
from streams.settings import Settings
from streams.stages.holdout import group_of
from streams.stages.selection import Selection

if TYPE_CHECKING:
    from streams.stages.rank import Ranking

# One job ranks offers of about this many items in all.
_ITEMS_A_JOB = 5000
# A note names so many of the ids that the catalog lacks.
_IDS_SHOWN = 10
_COLUMNS = f"  score  strength  {padded('interest')}item"


@click.command(short_help="Rank offered items for each user.")
@files_argument
@click.option(
    "--offers", "offers_file", required=True, metavar="FILE", help="What to rank, and for whom."
)
@click.option(
    "--outcomes",
    "outcome_files",
    multiple=True,
    metavar="FILE",
    help="First learn weights from these impressions and clicks.",
)
@weights_option
@click.option("--at", metavar="TIME", help="As of then, or `now`. By default, of the last event.")
@json_option
@as_user_option
@consent_option
@rejections_option
@with_settings
def rank(
    settings: Settings,
    files: tuple[str, ...],
    offers_file: str,
    outcome_files: tuple[str, ...],
    weights_file: Path | None,
    at: str | None,
    as_json: bool,
    as_user: str | None,
    consent_files: tuple[str, ...],
    rejections_file: Path | None,
) -> int:
    """Order the items of each offer by how likely its user is to choose them.

    FILE is anything that `run` takes. The offers are JSON Lines, with ids of the catalog:

    \b
      {"user_id": "p01", "items": ["c1", "c2", "c3"]}

    The outcomes are anything that `outcomes send` takes. If they show no more than chance would,
    they change no score.

    Example: ashiato rank events.jsonl --offers offers.jsonl --set catalog=items.csv
    """
    moment = None if at is None else moment_of(at, settings)
    if settings.catalog is None:
        raise AshiatoError("there are no items to rank: add --set catalog=items.csv")
    if sum("-" in names for names in (files, [offers_file], outcome_files)) > 1:
        raise AshiatoError("standard input can hold only one of the events, offers and outcomes")
    if outcome_files and weights_file:
        raise AshiatoError("give --outcomes to learn weights, or else --weights, but not both")
    pipeline = load_pipeline(settings, weights_file, rejections_file)
    events = EventFiles(files, as_user)
    bad_events, bad_offers, bad_outcomes = Rejections(), Rejections("offer"), Rejections("outcome")
    if not (offers := list(_read_offers(offers_file, bad_offers))) and bad_offers.count:
        raise AshiatoError(f"no line of {offers_file} is an offer: see `ashiato rank --help`")
    outcomes = list(read_outcomes(outcome_files, settings.day.timezone, bad_outcomes))
    groups = {each.user_id: group_of(each.user_id, settings.experiment.holdout) for each in offers}
    ensure_model(settings.meaning)
    unknown: dict[str, None] = {}
    with Pool(pipeline) as pool, ExitStack() as stack:
        pool.preload_model()
        members = None
        if consent_files:  # Its imports would slow the start of every ranking.
            from streams.cli.given_consent import given_members

            members = stack.enter_context(given_members(settings, consent_files))
        job = stack.enter_context(closing(Run(pool, bad_events, members)))
        with progress_bar("Reading pages", events.size) as advance:
            job.read(events.lines(advance, bad_events), Selection())
        if outcome_files:
            _learn(pool, job, outcomes, moment)
        moment = moment or job.last_time()
        with progress_bar("Clustering days", None):
            treated = {user_id for user_id, group in groups.items() if group == "treatment"}
            tastes = dict(job.tastes(treated, moment))
        rankings = _rankings(pool, offers, tastes, groups, moment)
        for offer, ranking in zip(offers, rankings, strict=True):
            unknown |= dict.fromkeys(ranking["unknown"])
            if as_json:
                print_json({"user_id": offer.user_id, "group": groups[offer.user_id], **ranking})
            else:
                show(_table(offer, groups[offer.user_id], ranking, pipeline.catalog))
    if unknown:
        ids = one_line(first_few(list(unknown), _IDS_SHOWN))
        note(f"The catalog lacks {counted(len(unknown), 'offered id')}: {ids}")
    if not as_json:
        rejected = bad_offers.summary + bad_events.summary + bad_outcomes.summary
        note(f"{counted(len(offers), 'offer')} ranked as of {moment:%Y-%m-%d %H:%M}{rejected}.")
    return bad_events.status or bad_offers.status or bad_outcomes.status


def _learn(pool: Pool, job: Run, outcomes: Sequence[Outcome], until: datetime | None) -> None:
    """Give the pool the weights that the outcomes give: all of them, or those up to `until`."""
    # A ranking without outcomes does without these imports, which take a second.
    from streams.cli.output.learning import described, left_out
    from streams.learning import fit_on_run

    known = [each for each in outcomes if until is None or each.time <= until.timestamp()]
    with progress_bar("Learning", None):
        weights, gathered = fit_on_run(pool, job, known)
    pool.pipeline = with_weights(pool.pipeline, weights)
    if weights:
        note(f"Learned from {described(gathered.cases)}.")
    else:
        note(f"No score changes: {described(gathered.cases)} show no more than chance would.")
    for line in left_out(gathered):
        note(line)
    if later := len(outcomes) - len(known):
        note(f"Left out: {counted(later, 'outcome')} from after --at.")


def _read_offers(name: str, reject: Reject) -> Iterator[UserOffer]:
    """Yield the offers in a file, which may have any of the forms of JSON that events may."""
    for place, raw in EventFiles([name]).lines(lambda _: None, reject):
        try:
            yield parse_offer(UserOffer, raw)
        except RejectedError as error:
            reject(place, error)


def _rankings(
    pool: Pool,
    offers: Sequence[UserOffer],
    tastes: Mapping[str, bytes | None],
    groups: Mapping[str, Group],
    at: datetime,
) -> Iterator["Ranking"]:
    """Yield the ranking of each offer, in order."""
    jobs = (
        pool.submit(
            rank_offers,
            [(tastes.get(each.user_id), each.items) for each in batch],
            at,
            {place for place, each in enumerate(batch) if groups[each.user_id] == "control"},
        )
        for batch in batched(offers, lambda offer: len(offer.items) + 1, _ITEMS_A_JOB)
    )
    for job in pool.ahead(jobs):
        yield from job.result()


def _table(offer: UserOffer, group: Group, ranking: "Ranking", catalog: Catalog) -> Text:
    """Return a ranking as text for people, with a line for each item and for those left out."""
    items = ranking["items"]
    detail = "best first"
    if group == "control":
        detail = "held out, so by bid"
    elif items and items[0]["interest"] is None:
        detail = "no interests, so " + ("as for anybody" if items[0]["score"] else "by bid")
    lines = [heading(one_line(offer.user_id), counted(len(items), "item"), detail)]
    lines += [Text(_COLUMNS, "dim")] if items else []
    for item in items:
        grounds = f", by {' and '.join(item['by'])}" if item["by"] else ""
        lines.append(
            Text.assemble(
                (f"  {item['score']:5.3f}", "cyan"),
                f"  {item['strength']:8.2f}  ",
                # The nearest interest says nothing of an item that nothing speaks for.
                padded(item["interest"] if item["interest"] and item["by"] else "–"),
                (one_line(catalog.by_id[item["id"]].title), "green"),
                (f"  {one_line(item['id'])}{grounds}", "dim"),
            )
        )
    named = {*ranking["unknown"], *(item["id"] for item in items)}
    left_out = {
        "not live, or vetoed": [id for id in dict.fromkeys(offer.items) if id not in named],
        "not in the catalog": ranking["unknown"],
    }
    for reason, ids in left_out.items():
        if ids:
            lines.append(Text(f"  {reason}: {one_line(first_few(ids, _IDS_SHOWN))}", "dim"))
    return Text("\n").join([*lines, Text()])
