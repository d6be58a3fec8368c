"""The commands that help to connect a proxy or an ad server."""

from pathlib import Path

import click

from streams.catalog.items import CatalogError, unused_columns
from streams.cli.options import with_settings
from streams.cli.output.terminal import counted, note
from streams.errors import AshiatoError
from streams.settings import Settings
from streams.stages.pipeline import Pipeline


@click.command(short_help="Print the tokens of the web service.")
@click.argument("role", required=False, type=click.Choice(["admin", "analyst", "ads", "ingest"]))
@with_settings
def token(settings: Settings, role: str | None) -> None:
    """Print one role's token, or all of them.

    \b
    ingest   may only post events
    ads      may only read recommendations
    analyst  may read everything, and log in to the dashboard
    admin    may also erase users
    """
    from streams.web.access import Access

    for name, value in Access(settings).tokens.items():
        if role in (None, name):
            click.echo(value if role else f"{name:9}{value}")


@click.command("mitm-addon", short_help="Print the path of the addon for mitmproxy.")
@with_settings
def mitm_addon(settings: Settings) -> None:
    """Write the addon for mitmproxy, with the current private hosts, and print its path.

    \b
    Example: mitmdump -s "$(ashiato mitm-addon)" --proxyauth @htpasswd \\
                 --set ashiato_members=members.csv --set ashiato_token="$(ashiato token ingest)"
    """
    from streams.proxies.addon import write_addon

    click.echo(write_addon(settings))


@click.command("squid-conf", short_help="Print the fragment for squid.conf.")
@with_settings
def squid_conf(settings: Settings) -> None:
    """Print the lines that connect Squid to `ashiato icap`, with the current private hosts."""
    from streams.proxies.squid import squid_fragment

    click.echo(squid_fragment(settings), nl=False)


@click.group(short_help="Work with the catalog of delivery content.")
def catalog() -> None:
    """Work with the catalog of delivery content: CSV, XLSX or JSON Lines."""


@catalog.command(short_help="Name every mistake in a catalog.")
@click.argument("file", type=click.Path(path_type=Path))
@with_settings
def check(settings: Settings, file: Path) -> int:
    """Name every bad row and unused column of FILE, and what can never be recommended.

    Workers refuse a catalog with even one bad row, and keep the last good one.
    """
    from streams.catalog.advice import advice

    try:
        pipeline = Pipeline.load(settings.model_copy(update={"catalog": file}))
    except CatalogError as error:
        for problem in error.problems:
            note(problem)
        note(f"{counted(len(error.problems), 'mistake')}: workers would refuse this catalog.")
        return 1
    if not pipeline.catalog.items:
        raise AshiatoError(f"{file} has a header and no items: it would withdraw them all")
    if unused := unused_columns(file):
        note(f"Note: these columns are not used: {', '.join(map(repr, unused))}")
    for line in advice(pipeline.catalog.items, pipeline.reader.analyser):
        note(f"Note: {line}")
    click.echo(f"{file} is valid: {counted(len(pipeline.catalog.items), 'item')}.")
    return 0
