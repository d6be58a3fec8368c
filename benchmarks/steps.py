"""Where the time of a page goes, with all the work done in this process."""

import gc
import time
from collections import Counter
from contextlib import ExitStack, closing
from unittest.mock import patch

from clustering.html import content
from clustering.meaning.encoder import Encoder
from clustering.text import analyser
from clustering.text.languages import choice, japanese
from storage.window.temporary import TemporaryStore
from streams.model.loading import load_model
from streams.pool import process
from streams.pool.day_jobs import results_of
from streams.pool.page_jobs import batches
from streams.records.event import Arrived, parse_event
from streams.settings import load_settings
from streams.stages import preprocess
from streams.stages.day import read_day, stored
from streams.stages.pipeline import Pipeline


class Clock:
    """The time of a step leaves out that of the steps within it."""

    def __init__(self):
        self.seconds, self._running = Counter(), []

    def timed(self, name, function):
        self.seconds[name] = 0

        def timed_function(*args, **kwargs):
            self._running.append(name)
            start = time.perf_counter()
            result = function(*args, **kwargs)
            seconds = time.perf_counter() - start
            self.seconds[self._running.pop()] += seconds
            if self._running:
                self.seconds[self._running[-1]] -= seconds
            return result

        return timed_function


def seconds_by_step(path, *assignments):
    pipeline, clock = Pipeline.load(load_settings(None, assignments)), Clock()
    process.load()
    load_model(pipeline.settings.meaning)
    gc.disable()  # A pool process hardly ever collects.
    zone, now = pipeline.settings.day.timezone, time.time()
    parse = clock.timed("the event's JSON", parse_event)
    parser = type("Parser", (), {"parse": clock.timed("resiliparse", content.HTMLTree.parse)})
    tagger = clock.timed("the tagger", japanese._tagger(pipeline.settings.text.japanese))
    steps = [
        (content, "extract_plain_text", "resiliparse"),
        (preprocess, "parse_html", "metadata and markup"),
        (preprocess, "content_of", "the outline and main text"),
        (preprocess, "_safe_text", "cleaning and privacy"),
        (choice, "words", "words"),
        (analyser.Analyser, "read_all", "terms"),
        (Encoder, "states", "the model"),
    ]

    def keep(events):
        for visit in preprocess.preprocess(pipeline.reader, events):
            store.put_page(stored(visit))

    with ExitStack() as stack, path.open("rb") as lines, closing(TemporaryStore()) as store:
        stack.enter_context(patch.object(content, "HTMLTree", parser))
        stack.enter_context(patch.object(japanese, "_tagger", lambda _: tagger))
        for owner, function, name in steps:
            timed = clock.timed(name, getattr(owner, function))
            stack.enter_context(patch.object(owner, function, timed))
        keep, cluster = clock.timed("hashes and records", keep), clock.timed("the day", results_of)
        for batch in batches(lines, len):
            keep([Arrived(parse(raw, zone, now), now) for raw in batch])
        for key in store.day_keys():
            cluster(pipeline, read_day(store, key))
    gc.enable()
    return {**clock.seconds, "in all": clock.seconds.total()}
