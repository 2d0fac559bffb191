"""A sentence encoder run with ONNX Runtime."""

from __future__ import annotations

import threading
from collections.abc import Sequence
from typing import Any

import numpy as np
from more_itertools import constrained_batches

from .weights import hub_file

DEFAULT_ENCODER = "Xenova/all-MiniLM-L6-v2"
MAX_TOKENS = 512
AT_ONCE = 1500  # characters; on a CPU, more is slower and takes twice the memory


class Encoder:
    """A hub repository with `onnx/model.onnx` and `tokenizer.json`, whose token vectors are averaged."""

    def __init__(self, repository: str) -> None:
        self._repository, self._busy = repository, threading.Lock()
        self._model: Any = None

    def __reduce__(self) -> tuple[type[Encoder], tuple[str]]:
        return Encoder, (self._repository,)  # another process loads its own

    def load(self) -> None:
        import onnxruntime
        from tokenizers import Padding, Tokenizer, Truncation

        with self._busy:
            if self._model is None:
                tokenizer = Tokenizer.from_file(str(hub_file(self._repository, "tokenizer.json")))
                tokenizer.padding, tokenizer.truncation = Padding(), Truncation(MAX_TOKENS)
                self._tokenizer = tokenizer.compile()
                onnxruntime.disable_telemetry_events()
                self._model = onnxruntime.InferenceSession(hub_file(self._repository, "onnx/model.onnx"))

    def encode(self, texts: Sequence[str]) -> np.ndarray:
        """A unit vector for each text. One batch runs at a time, since it takes every core."""
        groups = constrained_batches(texts, AT_ONCE, strict=False)
        return np.concatenate([self._encode(group) for group in groups])

    def _encode(self, texts: Sequence[str]) -> np.ndarray:
        encodings = self._tokenizer.encode_batch(list(texts))
        ids, mask = (
            np.array([getattr(e, part) for e in encodings], np.int64) for part in ("ids", "attention_mask")
        )
        inputs = {"input_ids": ids, "attention_mask": mask, "token_type_ids": np.zeros_like(ids)}
        with self._busy:
            states = self._model.run(
                None, {wanted.name: inputs[wanted.name] for wanted in self._model.get_inputs()}
            )
        sums = np.einsum("btd,bt->bd", states[0], mask.astype(np.float32))
        return sums / np.linalg.norm(sums, axis=1, keepdims=True)
