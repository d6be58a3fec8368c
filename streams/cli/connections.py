"""The commands that help to connect a proxy or an ad server."""

from typing import get_args

import click

from streams.cli.options import with_settings
from streams.errors import AshiatoError
from streams.proxies.addon import write_addon
from streams.proxies.squid import squid_fragment
from streams.settings import Settings
from streams.web.tokens import TokenRole, load_keys, lookup_secret

_LOOKUP_SECRET = "lookup-secret"


@click.command(short_help="Print the tokens of the web service.")
@click.argument("role", required=False, type=click.Choice([*get_args(TokenRole), _LOOKUP_SECRET]))
@with_settings
def token(settings: Settings, role: str | None) -> None:
    """Print one role's token, or all of them.

    \b
    ingest   may only post events
    ads      may only read recommendations, and have items ranked
    analyst  may read everything, and log in to the dashboard
    catalog  may only read and replace the catalog
    metrics  may only read /metrics
    portal   may only make and revoke links to members' own pages
    admin    may do all that, and erase users

    `lookup-secret` prints the web.secret for services with web.only_current. It holds the ads and
    metrics tokens, and no other can be made from it.
    """

    keys = load_keys(settings)
    if role == _LOOKUP_SECRET:
        click.echo(lookup_secret(keys))
        return
    if role and role not in keys.tokens:
        raise AshiatoError(f"an only_current service has no {role} token, only ads and metrics")
    for name, value in keys.tokens.items():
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

    click.echo(write_addon(settings))


@click.command("squid-conf", short_help="Print the fragment for squid.conf.")
@with_settings
def squid_conf(settings: Settings) -> None:
    """Print the lines that connect Squid to `ashiato icap`, with the current private hosts."""

    click.echo(squid_fragment(settings), nl=False)
