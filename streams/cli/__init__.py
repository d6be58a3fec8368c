"""The command line. Only the module of the given command is loaded, which keeps start-up short."""

import atexit
import gc
import signal
import sys
from importlib import import_module
from io import TextIOWrapper
from typing import NoReturn, cast

import click

from storage.errors import StorageError, cause_of, is_damage, is_full
from streams.errors import AshiatoError
from streams.logs import start_logging

# This is the exit status of a command that was refused or could not go on.
_NOTHING_DONE = 2
_COMMANDS_BY_MODULE = {
    "streams.cli.audience": ["audience"],
    "streams.cli.backup": ["backup", "restore"],
    "streams.cli.batch": ["run"],
    "streams.cli.catalog": ["catalog"],
    "streams.cli.collection": ["cluster"],
    "streams.cli.connections": ["mitm-addon", "squid-conf", "token"],
    "streams.cli.consent": ["consent"],
    "streams.cli.demo": ["demo"],
    "streams.cli.dump": ["dump"],
    "streams.cli.extract": ["extract"],
    "streams.cli.installation": ["apply"],
    "streams.cli.learn": ["learn"],
    "streams.cli.library": ["library"],
    "streams.cli.model": ["model"],
    "streams.cli.operations": ["replay", "status"],
    "streams.cli.outcomes": ["outcomes", "report"],
    "streams.cli.privacy": ["export", "forget"],
    "streams.cli.rank": ["rank"],
    "streams.cli.segments": ["segments"],
    "streams.cli.service": ["icap", "kafka", "serve", "web", "worker"],
    "streams.cli.topics": ["close", "event", "send", "tail"],
}


class _LazyGroup(click.Group):
    """A group that imports each command from its module on first use."""

    def list_commands(self, ctx: click.Context | None) -> list[str]:
        return sorted(name for names in _COMMANDS_BY_MODULE.values() for name in names)

    def get_command(self, ctx: click.Context | None, name: str) -> click.Command | None:
        for module, names in _COMMANDS_BY_MODULE.items():
            if name in names:
                return cast(click.Command, getattr(import_module(module), name.replace("-", "_")))
        return None


@click.group(
    cls=_LazyGroup,
    context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 100},
)
@click.version_option(package_name="ashiato")
def cli() -> None:
    """Turn a person's browsing into the interests of their day.

    Start with `ashiato demo`. Then give `ashiato run` a file of your own events.

    \b
    Exit status: 0  all done
                 1  some events or documents were rejected and named, and the rest done
                 2  nothing done
    """


def main() -> NoReturn:
    """Run the command line, and turn each expected error into one line and an exit status."""
    atexit.register(gc.freeze)  # This skips the garbage collection at exit, which is slow.
    start_logging()
    if isinstance(sys.stdout, TextIOWrapper):
        sys.stdout.reconfigure(errors="replace")  # Some terminals lack Japanese or █.
    # Unwind as on Ctrl-C, so that child processes are stopped.
    signal.signal(signal.SIGTERM, lambda *_: signal.raise_signal(signal.SIGINT))
    signal.signal(signal.SIGINT, signal.default_int_handler)
    try:
        sys.exit(cli.main(prog_name="ashiato", standalone_mode=False))
    except click.exceptions.NoArgsIsHelpError as error:
        click.echo(error.message, err=True)
        sys.exit(_NOTHING_DONE)
    except click.UsageError as error:
        command = error.ctx.command_path if error.ctx else "ashiato"
        _fail(f"{error.format_message()} See `{command} --help`.")
    except (AshiatoError, StorageError) as error:
        _fail(str(error))
    except OSError as error:
        _fail(f"{error.filename}: {error.strerror}" if error.filename else str(error))
    except click.Abort:
        sys.exit(128 + signal.SIGINT)
    except Exception as error:
        if is_full(error):
            _fail(f"{cause_of(error)}: make room for --db, data_dir and TMPDIR, and try again")
        if is_damage(error):
            _fail(f"a database is damaged: {cause_of(error)}")
        raise


def _fail(message: str) -> NoReturn:
    click.echo(f"ashiato: {' '.join(message.split())}", err=True)
    sys.exit(_NOTHING_DONE)
