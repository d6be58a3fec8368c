"""Where the time of a page goes, with all the work done in this process."""

import gc
import time
from collections import Counter
from contextlib import contextmanager

from storage.days import DayStore
from streams.day_jobs import results_of
from streams.page_jobs import batches
from streams.recipe import Recipe
from streams.records.event import parse_event
from streams.settings import load_settings
from streams.stages.day import read_day, stored
from streams.stages.preprocess import preprocess

# In the order in which `preprocess` pauses.
STEPS = ("HTML", "cleaning and privacy", "words", "terms", "the page's record")


def seconds_by_step(path, *assignments):
    recipe, store, seconds = Recipe.load(load_settings(None, assignments)), DayStore(), Counter()
    gc.disable()  # A pool process hardly ever collects.

    @contextmanager
    def timed(name):
        start = time.process_time()
        yield
        seconds[name] += time.process_time() - start

    with path.open("rb") as lines, store.transaction():
        for batch in batches(lines, len):
            now, zone = time.time(), recipe.settings.day.timezone
            with timed("the event's JSON"):
                pages = [preprocess(recipe, parse_event(raw, zone, now), now) for raw in batch]
            for name in STEPS:
                with timed(name):
                    pages = [page for page in pages if _goes_on(page, store)]
            assert not pages, "preprocess has a step that is not named here"
    with timed("clusters and labels"):
        for key in store.day_keys():
            results_of(recipe, read_day(store, key))
    gc.enable()
    return {**seconds, "in all": seconds.total()}


def _goes_on(page, store):
    try:
        next(page)
    except StopIteration as end:
        store.put_page(stored(end.value))
        return False
    return True
