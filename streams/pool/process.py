"""Runs inside each of the pool's processes: loads the stages, and serves jobs."""

import gc
import os
import traceback
from contextlib import suppress
from dataclasses import replace
from importlib import import_module
from multiprocessing.connection import Connection
from typing import Any, NoReturn

from clustering.privacy.sensitive_words import shipped_entries
from clustering.text.analyser import Analyser
from clustering.text.rarity import rarity
from streams.model.loading import load_model
from streams.settings import MeaningSettings
from streams.stages.limits import enforce_limits

# These modules are imported before the fork, so that all processes share their memory.
_STAGES = ("streams.stages.preprocess", "streams.stages.profile", "streams.pool.page_jobs")
# The word lists of these languages are loaded before the fork too.
_USUAL_LANGUAGES = ("en", "ja")


def load() -> None:
    """Load what nearly every process needs, before they are forked. The rest loads on first use."""
    for name in _STAGES:
        import_module(name)
    # The lexicon is thrown away. What lasts is the cache of its entries' letters.
    Analyser(sensitive_words_in=shipped_entries).lexicon(_USUAL_LANGUAGES)
    for language in _USUAL_LANGUAGES:
        rarity("", language)


def preload_model(meaning: MeaningSettings) -> None:
    """Load the model before the fork. If that fails, so will the first job, which says why."""
    with suppress(Exception):
        load_model(meaning)


def serve(pipe: Connection) -> NoReturn:
    """Run the jobs that come through the pipe, and answer each, until the pool is gone."""
    # The stages make few cycles, and the caches hold many objects for a collection to walk.
    gc.set_threshold(200_000, 50, 50)
    gc.enable()
    enforce_limits()
    pipeline: Any = None
    try:
        while True:
            news, job, args = pipe.recv()
            if news:
                pipeline = replace(pipeline, **news) if pipeline else news
            try:
                answer = job(pipeline, *args)
            except Exception as error:
                error.add_note("".join(traceback.format_tb(error.__traceback__)))
                answer = error
            pipe.send(answer)
    except (EOFError, OSError):
        pass
    except Exception:
        traceback.print_exc()
    finally:
        os._exit(1)
