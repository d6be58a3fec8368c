"""The commands `send`, `tail`, `event` and `close`, which write to and read from the topics."""

import asyncio
import re
import sys
from contextlib import nullcontext, suppress

import click

from clustering.text.clean import one_line
from streams.admin.requests import close_days, while_workers_run
from streams.admin.send import send_events
from streams.cli.options import as_user_option, files_argument, json_option, with_settings
from streams.cli.output.messages import print_message
from streams.cli.output.terminal import Rejections, counted, note, progress_bar
from streams.errors import AshiatoError
from streams.files.events import EventFiles
from streams.installation.settings import ensure_topics
from streams.kafka.broker import TOPICS, Topic, connect
from streams.kafka.tail import read_topic
from streams.kafka.topics import require_topic
from streams.settings import Settings


@click.command(short_help="Publish files of events to Kafka.")
@files_argument
@as_user_option
@with_settings
async def send(settings: Settings, files: tuple[str, ...], as_user: str | None) -> int:
    """Publish events to `browse`, and wait until the broker has them all.

    FILE is as for `run`. An invalid event is named and not sent. Sending a file twice is safe.
    """
    events, rejections = EventFiles(files, as_user), Rejections()
    async with connect(settings.kafka) as broker:
        await ensure_topics(broker, settings, ["browse"])
        with progress_bar("Sending", events.size) as advance:
            sent = await send_events(
                broker, settings, events.lines(advance, rejections), rejections
            )
    note(f"{counted(sent, 'event')} sent{rejections.summary}.")
    return rejections.status


@click.command(short_help="Print a topic.")
@click.argument("topic")
@json_option
@click.option("--follow", is_flag=True, help="Keep printing new records, until Ctrl-C.")
@with_settings
def tail(settings: Settings, topic: str, as_json: bool, follow: bool) -> None:
    """Print a topic from its start to its present end.

    TOPIC is current, profiles, recommendations, failed, browse, outcomes or an internal one. What
    was published several times may stand several times; its last record counts.
    """
    name = topic.removeprefix(settings.kafka.prefix)
    if (chosen := next((each for each in TOPICS if each in (name, topic)), None)) is None:
        raise AshiatoError(f"there is no topic {topic}: choose from {', '.join(TOPICS)}")

    async def print_all() -> None:
        async with connect(settings.kafka) as broker:
            async for message in read_topic(broker, chosen, follow=follow):
                print_message(chosen, message, as_json=as_json)

    with suppress(KeyboardInterrupt) if follow else nullcontext():
        asyncio.run(print_all())


@click.command(short_help="Print one raw event, such as one that failed.")
@click.argument("place")
@with_settings
async def event(settings: Settings, place: str) -> None:
    """Print the event at PLACE on `browse`: a partition and an offset, as `tail failed` names them.

    With the topic's name, as in ashiato.outcomes:3@120, it may be an outcome.

    \b
    Example: ashiato event 3@120 | ashiato extract -
    """
    if not (parts := re.fullmatch(r"(?:.*:)?(\d{1,9})@(\d{1,18}):?", place)):
        raise AshiatoError(f"{place!r} is not a partition and an offset, like 3@120")
    partition, offset = map(int, parts.groups())
    topic: Topic = "outcomes" if re.match(r".*outcomes:\d", place) else "browse"
    async with connect(settings.kafka) as broker:
        await require_topic(broker, topic)
        places = await broker.whole(topic, partition)
        records = [await broker.first_record(tp, offset, offset + 1) for tp in places]
    if not (records and (record := records[0])):
        raise AshiatoError(f"{topic} has no event at {place}: it may have expired")
    raw = record.value or b""
    click.echo(one_line(raw.decode(errors="replace")) if sys.stdout.isatty() else raw)


@click.command(short_help="Publish the open days now.")
@click.option("--user", metavar="ID", help="Only this user's days.")
@click.option("--again", is_flag=True, help="Publish the closed days too, as after a lost topic.")
@with_settings
async def close(settings: Settings, user: str | None, again: bool) -> None:
    """Publish the open days now, without waiting for midnight.

    It returns when the workers have published all that was sent before. A day opens again with
    its next page.
    """
    async with connect(settings.kafka) as broker:
        await ensure_topics(broker, settings)
        with progress_bar("Waiting for the workers", None):
            days = await while_workers_run(broker, close_days(broker, user, again=again))
    note(f"{counted(days, 'day')} published.")
