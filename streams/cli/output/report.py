"""Prints and stores the results of `run` and `demo`."""

import os
import sys
from collections.abc import Callable, Iterable
from typing import TYPE_CHECKING

import click

from streams.cli.output.display import profile_text, recommendation_text, show
from streams.cli.output.terminal import counted
from streams.records.results import DayResult

if TYPE_CHECKING:
    from streams.results.database import ResultsDatabase


def report(
    results: Iterable[DayResult],
    store: "ResultsDatabase | None",
    advance: Callable[[int], None] = lambda _: None,
    *,
    as_json: bool,
    emit: str,
) -> str:
    """Return a summary of what was printed."""
    users, days, pages = set(), 0, 0
    for profile, recommendation in results:
        if store:
            with store.results.transaction():
                store.put(profile)
                store.put(recommendation)
        try:
            if as_json:
                click.echo((profile if emit == "profiles" else recommendation).encode())
            elif emit == "profiles":
                show(profile_text(profile, recommendation.items))
            else:
                show(recommendation_text(recommendation))
        except (BrokenPipeError, SystemExit):  # The second is how rich takes the first.
            if not store:
                raise
            # `| head` has seen enough, but the database is to hold every day.
            os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        users.add(profile.user_id)
        days += 1
        pages += profile.revision
        advance(1)
    return f"{counted(pages, 'page')} in {counted(days, 'day')} of {counted(len(users), 'user')}"
