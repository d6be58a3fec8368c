"""The command `dump`, which writes the panel's tables as Parquet."""

from pathlib import Path

import click

from streams.admin.panel import opened_panel
from streams.cli.audience import results_option, with_period
from streams.cli.options import with_settings
from streams.cli.output.terminal import counted, note
from streams.results.panel import dump as dumping
from streams.results.panel.period import Asked
from streams.settings import Settings


@click.command(short_help="Write the panel's tables as Parquet, for a warehouse.")
@click.argument("folder", type=click.Path(file_okay=False, path_type=Path))
@results_option
@with_period
@with_settings
async def dump(settings: Settings, asked: Asked, folder: Path, db: Path | None) -> None:
    """Write the closed days into FOLDER, a Parquet file for each table.

    They hold no sensitive cluster, and nothing of members who have withdrawn a purpose. The files
    are a copy, which no later erasure reaches: write them again after one.
    """

    async with opened_panel(settings, db, asked) as (panel, _, _):
        for name, rows in dumping.dump(panel, folder).items():
            click.echo(f"{counted(rows, 'row'):>16}  {folder / name}.parquet")
    if not panel.days:
        note("There are no closed days in this range.")
