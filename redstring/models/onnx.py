"""A sentence encoder run with ONNX Runtime."""

import threading
from functools import cache
from typing import Any

import numpy as np
from more_itertools import constrained_batches

from .weights import hub_file

DEFAULT_ENCODER = "Xenova/all-MiniLM-L6-v2"
MAX_TOKENS = 512
AT_ONCE = 1500  # characters; on a CPU, more is slower and takes twice the memory
_busy = threading.Lock()  # one batch runs at a time, since it takes every core


@cache
def load(repository: str) -> tuple[Any, Any]:
    """The tokenizer and the model of a hub repository with `tokenizer.json` and `onnx/model.onnx`."""
    import onnxruntime
    from tokenizers import Padding, Tokenizer, Truncation

    tokenizer = Tokenizer.from_file(hub_file(repository, "tokenizer.json"))
    tokenizer.padding = Padding()
    tokenizer.truncation = Truncation(MAX_TOKENS)
    onnxruntime.disable_telemetry_events()
    return tokenizer.compile(), onnxruntime.InferenceSession(hub_file(repository, "onnx/model.onnx"))


def encode(repository: str, texts: list[str]) -> np.ndarray:
    """A unit vector for each text: the mean of its tokens' vectors."""
    vectors = []
    with _busy:
        tokenizer, model = load(repository)
        for group in constrained_batches(texts, AT_ONCE, strict=False):
            encodings = tokenizer.encode_batch(list(group))
            ids = np.array([encoding.ids for encoding in encodings], np.int64)
            mask = np.array([encoding.attention_mask for encoding in encodings], np.int64)
            inputs = {"input_ids": ids, "attention_mask": mask, "token_type_ids": np.zeros_like(ids)}
            states = model.run(None, {wanted.name: inputs[wanted.name] for wanted in model.get_inputs()})[0]
            sums = np.einsum("btd,bt->bd", states, mask.astype(np.float32))
            vectors += list(sums / np.linalg.norm(sums, axis=1, keepdims=True))
    return np.array(vectors)
