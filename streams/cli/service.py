"""`kafka` and `worker`: the commands that run until they are stopped."""

from contextlib import suppress

import click

from streams.cli.options import with_settings
from streams.cli.terminal import note
from streams.errors import AshiatoError
from streams.settings import Settings


@click.command(short_help="Run a local Apache Kafka broker.")
@click.option(
    "--port",
    type=click.IntRange(0, 65535),
    default=9092,
    metavar="N",
    show_default=True,
    help="The port on 127.0.0.1; 0 takes any free one.",
)
@with_settings
def kafka(settings: Settings, port: int) -> int:
    """Run a single-node Apache Kafka on loopback, until Ctrl-C.

    Its data lies under data_dir. It needs Java 17, and Maven to fetch Kafka the first time.
    """
    from streams.kafka.local_broker import local_broker

    with suppress(KeyboardInterrupt), local_broker(settings.data_dir / "kafka", port) as broker:
        note(f"Kafka is ready at {broker.bootstrap}. In other terminals:")
        note(f"  export ASHIATO_KAFKA__BOOTSTRAP={broker.bootstrap}")
        broker.process.wait()
        raise AshiatoError(f"Kafka stopped by itself: see {broker.log}")
    return 0


@click.command(short_help="Run the agents that turn events into results.")
@with_settings
def worker(settings: Settings) -> int:
    """Run the agents, until Ctrl-C. Start more workers to share the load.

    A worker reads events from `browse`. When a user's day has ended, it publishes the day to
    `profiles` and `recommendations`. It creates the topics that are missing.

    \b
    Example: ashiato worker --set kafka.bootstrap=127.0.0.1:9092 --set catalog=items.csv
    """
    from streams.kafka.worker import supervise
    from streams.recipe import Recipe

    with suppress(KeyboardInterrupt):
        return supervise(Recipe.load(settings))
    return 0
