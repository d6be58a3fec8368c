"""Loads the model and the items' vectors into a pool process."""

from collections.abc import Sequence
from functools import cache
from hashlib import blake2b
from importlib import metadata

import numpy as np

from clustering.meaning.encoder import DIMENSIONS
from clustering.meaning.folder import model_version
from clustering.meaning.model import Model
from clustering.meaning.spaces import Vectors
from storage.item_vectors import kept_vectors
from streams.model.folders import model_folder
from streams.settings import MeaningSettings, Settings

# Loading the model makes a process's data grow by at least this much.
_MODEL_BYTES = 220 * 2**20


def load_model(settings: MeaningSettings) -> Model | None:
    """Return the model, or None if the settings ask for words alone."""
    return _loaded(settings) if settings.is_used else None


def loaded_bytes() -> int:
    """Return the least memory that this process's loaded models take, for memory limits."""
    return _MODEL_BYTES * _loaded.cache_info().currsize


@cache
def _loaded(settings: MeaningSettings) -> Model:
    """Load the model, unless this process or the one that it was forked from has done so."""
    return Model(model_folder(settings))


def item_vectors(settings: Settings, gists: Sequence[str]) -> Vectors | None:
    """Return the vector of each item's text, or None if no model is used.

    Only those that the cache under `data_dir` lacks are computed.
    """
    if not settings.meaning.is_used:
        return None
    version = f"{model_version()} vectors {metadata.version('ashiato')}".encode()
    keys = [
        blake2b(gist.encode(errors="replace"), digest_size=16, key=version).digest()
        for gist in gists
    ]
    gist_of = dict(zip(keys, gists, strict=True))

    def compute(missing: list[bytes]) -> list[bytes]:
        computed = _loaded(settings.meaning).item_vectors([gist_of[key] for key in missing])
        return [row.tobytes() for row in computed]

    vectors = kept_vectors(settings.data_dir / "item-vectors.db", list(gist_of), compute)
    return np.frombuffer(b"".join(vectors[key] for key in keys), np.int8).reshape(-1, DIMENSIONS)
