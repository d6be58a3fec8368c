"""Fetches the model's files from the Hugging Face hub, and checks them."""

import logging
import sys
from hashlib import file_digest
from pathlib import Path

from huggingface_hub import hf_hub_download

from clustering.meaning.folder import REPOSITORY, REVISION, TOKENIZER
from streams.errors import AshiatoError

SHA256 = {
    "config.json": "aa3b6a5d1d6efeacdb844fb8ba773556463af2195003ad5e70a6f014d11be9cf",
    TOKENIZER: "cfc8146abe2a0488e9e2a0c56de7952f7c11ab059eca145a0a727afce0db2865",
    "model.safetensors": "ae6f20cc5dc433041118c900b652d87532e1335dade78c37765f0b94d1161283",
}


def download(folder: Path) -> None:
    """The hub's client shows a progress bar, and follows HF_ENDPOINT and the proxy variables."""
    logging.getLogger("huggingface_hub").setLevel(logging.CRITICAL)  # It logs each retry.
    for number, (name, expected) in enumerate(SHA256.items()):
        if number == 1:  # The hub has answered.
            print(f"Fetching the model {REPOSITORY} (220 MB), once.", file=sys.stderr)
        try:
            hf_hub_download(REPOSITORY, name, revision=REVISION, local_dir=folder, token=False)
        except Exception as error:  # The client raises those of httpx, of Xet and its own.
            cause = error.strerror if isinstance(error, OSError) else None
            raise _failure(cause or type(error.__cause__ or error).__name__) from error
        with (folder / name).open("rb") as file:
            if file_digest(file, "sha256").hexdigest() != expected:
                raise _failure(f"{name} came with the wrong checksum")


def _failure(cause: str) -> AshiatoError:
    return AshiatoError(
        f"cannot fetch the model {REPOSITORY} ({cause}): run `ashiato model --to FOLDER` on a "
        "machine with internet, copy the folder here, and set meaning.model to it"
    )
