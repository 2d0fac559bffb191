"""Converting SmolLM's safetensors weights to a quantised GGUF file, without torch."""

import json
import re
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import gguf
import ml_dtypes  # noqa: F401  (teaches numpy bfloat16)
import numpy as np
from safetensors import safe_open

from ..progress import bar

Q4 = gguf.GGMLQuantizationType.Q4_0
Q8 = gguf.GGMLQuantizationType.Q8_0
# For each `model_type` of config.json, llama.cpp's names for its architecture and its pre-tokenizer.
FAMILIES = {"llama": (gguf.MODEL_ARCH.LLAMA, "smollm"), "smollm3": (gguf.MODEL_ARCH.SMOLLM3, "smaug-bpe")}
FIXED_DATE = '"01 July 2025"'


def convert(folder: Path, target: Path) -> None:
    """Write the model in `folder` to `target`, with 4-bit weights and 8-bit embeddings."""
    config = _read(folder / "config.json")
    architecture, pre_tokenizer = FAMILIES[config["model_type"]]
    writer = gguf.GGUFWriter(target, gguf.MODEL_ARCH_NAMES[architecture])
    _add_shape(writer, config)
    _add_tokenizer(writer, folder, config, pre_tokenizer)
    writer.add_chat_template(_chat_template(folder))
    names = gguf.get_tensor_name_map(architecture, config["num_hidden_layers"])
    heads = {"q_proj": config["num_attention_heads"], "k_proj": config["num_key_value_heads"]}
    for key, tensor in _tensors(folder):
        if count := heads.get(key.split(".")[-2]):
            # llama.cpp rotates neighbouring rows of a head; transformers rotates its two halves.
            tensor = tensor.reshape(count, 2, -1, tensor.shape[1]).swapaxes(1, 2).reshape(tensor.shape)
        name = str(names.get_name(key, try_suffixes=(".weight",)))
        if tensor.ndim == 1:
            writer.add_tensor(name, tensor)
        else:
            kind = Q4 if name.startswith("blk.") else Q8
            writer.add_tensor(name, gguf.quantize(tensor, kind), raw_dtype=kind)
    writer.write_header_to_file()
    writer.write_kv_data_to_file()
    writer.write_tensors_to_file()
    writer.close()


def _tensors(folder: Path) -> Iterator[tuple[str, np.ndarray]]:
    for file in sorted(folder.glob("*.safetensors")):
        with safe_open(file, "numpy") as shard:
            for key in bar(shard.keys(), desc=f"Converting {file.name}", unit="tensor"):
                yield key, shard.get_tensor(key).astype(np.float32)


def _chat_template(folder: Path) -> str:
    """The model's template, less its training tags, and with a fixed date so that every day's runs agree."""
    file = folder / "chat_template.jinja"
    if not file.exists():
        return _read(folder / "tokenizer_config.json")["chat_template"]
    template = re.sub(r"strftime_now\(.*?\)", FIXED_DATE, file.read_text("utf-8"))
    return re.sub(r"[ \t]*\{% (?:end)?generation %\}\n", "", template)


def _read(path: Path) -> Any:
    return json.loads(path.read_bytes())


def _add_shape(writer: gguf.GGUFWriter, config: dict[str, Any]) -> None:
    writer.add_file_type(gguf.LlamaFileType.MOSTLY_Q4_0)
    writer.add_block_count(config["num_hidden_layers"])
    writer.add_context_length(config["max_position_embeddings"])
    writer.add_embedding_length(config["hidden_size"])
    writer.add_feed_forward_length(config["intermediate_size"])
    writer.add_head_count(config["num_attention_heads"])
    writer.add_head_count_kv(config["num_key_value_heads"])
    writer.add_layer_norm_rms_eps(config["rms_norm_eps"])
    writer.add_rope_freq_base(config["rope_theta"])


def _add_tokenizer(writer: gguf.GGUFWriter, folder: Path, config: dict[str, Any], pre_tokenizer: str) -> None:
    tokenizer = _read(folder / "tokenizer.json")
    added = tokenizer["added_tokens"]
    ids = tokenizer["model"]["vocab"] | {token["content"]: token["id"] for token in added}
    kinds = {
        token["content"]: gguf.TokenType.CONTROL if token["special"] else gguf.TokenType.USER_DEFINED
        for token in added
    }
    tokens = sorted(ids, key=ids.get)
    merges = tokenizer["model"]["merges"]
    writer.add_tokenizer_model("gpt2")
    writer.add_tokenizer_pre(pre_tokenizer)
    writer.add_token_list(tokens)
    writer.add_token_types([kinds.get(token, gguf.TokenType.NORMAL) for token in tokens])
    writer.add_token_merges([merge if isinstance(merge, str) else " ".join(merge) for merge in merges])
    writer.add_bos_token_id(config["bos_token_id"])
    writer.add_eos_token_id(config["eos_token_id"])
    writer.add_add_bos_token(False)
