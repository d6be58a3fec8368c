"""Rewrites an XLM-RoBERTa encoder's weights as a CTranslate2 model, in int8 and without PyTorch.

The last layer goes into a file of its own, for `last_layer.py`.
"""

import json
from pathlib import Path

import numpy as np
from ctranslate2 import specs
from ctranslate2.specs.common_spec import LayerNormSpec, LinearSpec
from numpy.typing import NDArray
from safetensors import deserialize

from clustering.meaning.folder import LAST_LAYER

# RoBERTa numbers positions from the one after its padding token's.
_FIRST_POSITION = 2


def convert(source: Path, target: Path) -> None:
    """Convert the model in the folder `source`, and write it into the folder `target`.

    `source` must hold config.json, and model.safetensors in bfloat16.
    """
    config = json.loads((source / "config.json").read_bytes())
    tensors = dict(deserialize((source / "model.safetensors").read_bytes()))  # type: ignore[no-untyped-call]

    def take(name: str) -> NDArray[np.float32]:
        """Remove a tensor, and return it as float32, of which a bfloat16 is the upper half."""
        tensor = tensors.pop(name)
        bits = np.left_shift(np.frombuffer(tensor["data"], "<u2"), 16, dtype=np.uint32)
        return np.asarray(bits.view(np.float32).reshape(tensor["shape"]))

    def linear(spec: LinearSpec, *names: str) -> None:
        spec.weight = np.concatenate([take(f"{name}.weight") for name in names])
        spec.bias = np.concatenate([take(f"{name}.bias") for name in names])

    def norm(spec: LayerNormSpec, name: str) -> None:
        spec.gamma, spec.beta = take(f"{name}.LayerNorm.weight"), take(f"{name}.LayerNorm.bias")

    last = config["num_hidden_layers"] - 1
    prefix = f"encoder.layer.{last}."
    names = sorted(name for name in tensors if name.startswith(prefix))
    np.savez(
        target / LAST_LAYER,
        allow_pickle=False,
        heads=config["num_attention_heads"],
        epsilon=config["layer_norm_eps"],
        **{name.removeprefix(prefix): take(name) for name in names},
    )

    encoder = specs.TransformerEncoderSpec(
        last,
        config["num_attention_heads"],
        pre_norm=False,
        activation=specs.Activation.GELU,
        layernorm_embedding=True,
    )
    encoder.scale_embeddings = False
    encoder.embeddings[0].weight = take("embeddings.word_embeddings.weight")
    # Every token is of the first type, so that type's vector can go with the positions.
    encoder.position_encodings.encodings = (
        take("embeddings.position_embeddings.weight")[_FIRST_POSITION:]
        + take("embeddings.token_type_embeddings.weight")[0]
    )
    norm(encoder.layernorm_embedding, "embeddings")
    for number, layer in enumerate(encoder.layer):
        name, attention = f"encoder.layer.{number}", layer.self_attention
        parts = (f"{name}.attention.self.{part}" for part in ("query", "key", "value"))
        linear(attention.linear[0], *parts)
        linear(attention.linear[1], f"{name}.attention.output.dense")
        norm(attention.layer_norm, f"{name}.attention.output")
        linear(layer.ffn.linear_0, f"{name}.intermediate.dense")
        linear(layer.ffn.linear_1, f"{name}.output.dense")
        norm(layer.ffn.layer_norm, f"{name}.output")

    model = specs.TransformerEncoderModelSpec(encoder)
    model.config.layer_norm_epsilon = config["layer_norm_eps"]
    # The model is given the numbers of tokens, so their names do not matter.
    model.register_vocabulary([str(number) for number in range(config["vocab_size"])])
    model.validate()
    model.optimize("int8")
    # Only that check needs them all. They would be most of the time that loading takes.
    model.register_vocabulary([])
    model.save(str(target))
