"""The command `extract`, which shows what is read from a page, and why it would be withheld."""

from collections.abc import Sequence
from typing import TYPE_CHECKING, Any

import click
from rich.text import Text

from streams.cli.options import as_user_option, files_argument, json_option, with_settings
from streams.cli.output.display import show
from streams.cli.output.terminal import Rejections, first_few, print_json
from streams.files.events import EventFiles
from streams.model.folders import ensure_model
from streams.pool.pool import Pool
from streams.records.event import Arrived, Event
from streams.records.event_ids import shown_id
from streams.records.results import Cluster
from streams.run import each_page
from streams.settings import Settings
from streams.stages.pipeline import Pipeline
from streams.stages.selection import Selection

if TYPE_CHECKING:
    from clustering.privacy.sensitive import PageVerdict
    from streams.stages.preprocess import Extract

_TERMS_SHOWN = 30
_REASONS = {
    "meaning": "by what it means to the model",
    "meaning_and_words": "by what it means to the model, and by its listed words",
    "words": "by its listed words",
    "own_word": "by a word of privacy.sensitive_words",
    "site_or_url": "by a listed word in its site's name or its URL",
    "no_list": "as its language has no lists, and the model is not used",
    "no_other_word": "as it has no word that may be shown",
}


@click.command(short_help="Show what is read from each page.")
@files_argument
@json_option
@as_user_option
@with_settings
def extract(settings: Settings, files: tuple[str, ...], as_json: bool, as_user: str | None) -> int:
    """Show the title, main text, language, terms and categories of each page, or why it is skipped.

    It also says why a page would be withheld from ad delivery, on a day of only that page.

    FILE is an HTML file, or anything that `run` takes. Terms come weightiest first.
    """

    pipeline, rejections = Pipeline.load(settings), Rejections()
    lines = EventFiles(files, as_user).lines(lambda _: None, rejections)
    ensure_model(settings.meaning)
    with Pool(pipeline) as pool:
        pool.preload_model()
        for page in each_page(pool, _extracted, lines, rejections, Selection()):
            if as_json:
                print_json(page)
            else:
                show(_text(page), wrap=True)
    return rejections.status


def _extracted(pipeline: Pipeline, arrived: Sequence[Arrived]) -> list[dict[str, Any]]:
    """Return what is printed of each event's page. This runs in the pool."""
    from streams.stages import preprocess
    from streams.stages.page_judge import judge_pages
    from streams.stages.profile import clusters_of

    events = [each.event for each in arrived]
    extracts = preprocess.extract(pipeline.reader, events)
    pages = [content.page(event) for event, content in zip(events, extracts, strict=True)]
    verdicts = iter(judge_pages(pipeline.reader, [page for page in pages if not page.skipped]))
    shown = []
    for event, content, page in zip(events, extracts, pages, strict=True):
        alone = clusters_of(pipeline.clusterer, [page])
        withheld = None if page.skipped else _withheld(next(verdicts), alone)
        shown.append(_shown(event, content, alone) | {"withheld": withheld})
    return shown


def _withheld(verdict: "PageVerdict", alone: list[Cluster]) -> dict[str, Any] | None:
    """Say why ad delivery would not see the page, or return None if it would."""
    if verdict.reason:
        return {"subject": verdict.subject or None, "reason": verdict.reason}
    if any(cluster.sensitive for cluster in alone):
        return {"subject": None, "reason": "no_other_word"}
    return None


def _shown(event: Event, content: "Extract", alone: list[Cluster]) -> dict[str, Any]:
    """Return what is printed of a page. `alone` has the clusters of a day of only this page."""
    terms = sorted(content.reading.terms(), key=lambda term: -term.salience)
    page = content.page(event)
    return {
        "event_id": shown_id(page, event.user_id, page.url),
        "url": page.url,
        "title": content.title,
        "text": content.text_as_written(),
        "language": content.language,
        "terms": [term.spelling for term in terms],
        "categories": [each.model_dump() for cluster in alone for each in cluster.categories],
        "sensitive": any(cluster.sensitive for cluster in alone),
        "sensitive_words": list(
            dict.fromkeys(m.entry for m in content.reading.mentions if not m.is_hint)
        ),
        "skipped": content.skipped,
    }


def _explanation(subject: str | None, reason: str) -> str:
    where = "from ad delivery" if subject == "tragedy" else "from ad delivery and in the profile"
    return f"{where}, {f'for {subject}, ' if subject else ''}{_REASONS[reason]}"


def _text(page: dict[str, Any]) -> Text:
    """Return a page as it is shown to people."""
    rows = {
        "url": page["url"],
        "skipped": page["skipped"],
        "language": None if page["skipped"] else page["language"],
        "terms": first_few(page["terms"], _TERMS_SHOWN),
        "category": "; ".join(f"{each['name']} ({each['id']})" for each in page["categories"]),
        "hidden": page["withheld"] and _explanation(**page["withheld"]),
        "sensitive": ", ".join(page["sensitive_words"]),
    }
    lines = [
        Text.assemble((page["title"] or "(no title)", "bold"), (f"  {page['event_id']}", "dim"))
    ]
    lines += [Text.assemble((f"{name:10}", "cyan"), value) for name, value in rows.items() if value]
    return Text("\n").join([*lines, Text(f"\n{page['text']}\n" if page["text"] else "")])
