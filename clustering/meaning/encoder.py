"""Runs the model: a text in, the state of its first token out."""

from collections.abc import Iterable
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from clustering.meaning.folder import TOKENIZER

DIMENSIONS = 384
STATE_LENGTH = 4096
_MAX_TOKENS = 64
_MAX_CHARS = 1000
# The model has four tokens of its own, and numbers the tokenizer's pieces from one higher.
_START, _END, _UNKNOWN, _SPACE = 0, 2, 3, 6

States = NDArray[np.int16]


class Encoder:
    """It has a thread, so it does not survive a fork: make it in the process that uses it."""

    def __init__(self, folder: Path) -> None:
        # Imported here, so that work that needs no model does not wait for them.
        import ctranslate2
        from sentencepiece import SentencePieceProcessor

        self._tokenizer = SentencePieceProcessor(model_file=str(folder / TOKENIZER))
        self._model = ctranslate2.Encoder(str(folder), compute_type="int8", intra_threads=1)

    def states(self, texts: Iterable[str], *, lone_spaces: bool = True) -> States:
        """A row of STATE_LENGTH for each text. In a batch, they would change each other's.

        In a list of Japanese words, a fifth of the tokens are lone spaces.
        """
        states = [self._state(text, lone_spaces) for text in texts]
        return np.array(states, np.int16).reshape(-1, DIMENSIONS)

    def _state(self, text: str, lone_spaces: bool) -> NDArray[np.float64]:
        pieces = self._tokenizer.encode(text[:_MAX_CHARS].encode(errors="replace"))[:_MAX_TOKENS]
        tokens = [_START, *(piece + 1 if piece else _UNKNOWN for piece in pieces), _END]
        tokens = [token for token in tokens if lone_spaces or token != _SPACE]
        state = np.array(self._model.forward_batch([tokens]).last_hidden_state)[0, 0]
        return scaled(state.astype(np.float64), STATE_LENGTH)


def scaled(rows: NDArray[np.float64], length: int) -> NDArray[np.float64]:
    """Each row at this length, in whole numbers.

    Sums of their products are exact in any order, so no result depends on threads or on company.
    """
    lengths = np.sqrt((rows * rows).sum(axis=-1, keepdims=True))
    return np.asarray(np.rint(rows * length / np.maximum(lengths, 1e-9)))
