"""Prints and stores the results of `run` and `demo`."""

import os
import sys
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from functools import partial
from itertools import groupby

import click
from rich.text import Text

from streams.cli.output.display import current_text, profile_text, recommendation_text, show
from streams.cli.output.terminal import counted
from streams.records.record import Record
from streams.records.results import AllowedResult, CurrentRecord

# A user with at least so many days gets a summary after them.
_DAYS_FOR_A_SUMMARY = 3


def report(
    results: Iterable[AllowedResult],
    store: Callable[[AllowedResult], None] | None,
    advance: Callable[[int], None] = lambda _: None,
    *,
    as_json: bool,
    emit: str,
) -> str:
    """Print the days, give each to `store` if there is one, and return a line of totals.

    If `emit` is "current", the days are stored and not printed.
    """
    users = days = pages = 0
    for _, user_results in groupby(results, lambda result: result.interests.user_id):
        interests, earlier_pages = [], pages
        for result in user_results:
            if store:
                store(result)
            with _until_the_pipe_ends(goes_on=store is not None):
                _print(result, as_json=as_json, emit=emit)
            interests += [result.interests] if result.profile else []
            days, pages = days + 1, pages + (result.profile or result.interests).revision
            advance(1)
        if emit == "profiles" and not as_json and len(interests) >= _DAYS_FOR_A_SUMMARY:
            # Merging needs scipy, which would slow the start of every run.
            from streams.cli.output.summary import summary_text

            with _until_the_pipe_ends(goes_on=store is not None):
                show(summary_text(interests, pages - earlier_pages))
        users += 1
    return f"{counted(pages, 'page')} in {counted(days, 'day')} of {counted(users, 'user')}"


def _print(result: AllowedResult, *, as_json: bool, emit: str) -> None:
    profile, recommendation, _ = result
    if emit == "profiles" and profile:
        items = recommendation.whole().items if recommendation else []
        _show(profile, lambda: profile_text(profile, items), as_json=as_json)
    elif emit == "recommendations" and recommendation:
        _show(recommendation, lambda: recommendation_text(recommendation), as_json=as_json)


def _show(record: Record, text: Callable[[], Text], *, as_json: bool) -> None:
    if as_json:
        click.echo(record.encode())
    else:
        show(text())


def report_current(records: Iterable[CurrentRecord], *, as_json: bool) -> str:
    """Print current records, and return their number as a phrase."""
    users = 0
    for record in records:
        _show(record, partial(current_text, record), as_json=as_json)
        users += 1
    return counted(users, "current record")


@contextmanager
def _until_the_pipe_ends(*, goes_on: bool) -> Iterator[None]:
    """With `goes_on`, discard all further output once the reader has closed the pipe.

    `| head` has then seen enough, but a database must still get every day.
    """
    try:
        yield
    except (BrokenPipeError, SystemExit):  # rich turns a broken pipe into SystemExit.
        if not goes_on:
            raise
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
