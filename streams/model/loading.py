"""The model and the items' vectors, for a pool process."""

from collections.abc import Sequence
from functools import cache
from hashlib import blake2b
from importlib import metadata

import numpy as np

from clustering.meaning.folder import model_version
from clustering.meaning.item_index import ITEM_MEANING, ItemMeanings
from clustering.meaning.model import Model
from storage.item_vectors import kept_vectors
from streams.model.folders import model_folder
from streams.settings import MeaningSettings, Settings

_MODEL_BYTES = 260 * 2**20


def load_model(settings: MeaningSettings) -> Model | None:
    """None for words alone."""
    return _loaded(settings) if settings.is_used else None


def loaded_bytes() -> int:
    """What this process's data has grown by with the model, at least."""
    return _MODEL_BYTES * _loaded.cache_info().currsize


@cache
def _loaded(settings: MeaningSettings) -> Model:
    """Once in a process, whatever becomes of catalogs. Never before a fork."""
    return Model(model_folder(settings))


def item_meanings(settings: Settings, gists: Sequence[str]) -> ItemMeanings | None:
    """Only those that `data_dir` does not have yet are computed."""
    if not settings.meaning.is_used:
        return None
    version = f"{model_version()} {metadata.version('ashiato')}".encode()
    keys = [
        blake2b(gist.encode(errors="replace"), digest_size=16, key=version).digest()
        for gist in gists
    ]
    gist_of = dict(zip(keys, gists, strict=True))

    def compute(missing: list[bytes]) -> list[bytes]:
        meanings = _loaded(settings.meaning).item_meanings([gist_of[key] for key in missing])
        return [row.tobytes() for row in meanings]

    found = kept_vectors(settings.data_dir / "item-vectors.db", list(gist_of), compute)
    return np.frombuffer(b"".join(found[key] for key in keys), ITEM_MEANING)
