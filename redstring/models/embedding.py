"""Vectors for chunks, entities and queries."""

from __future__ import annotations

import asyncio
import base64
from collections.abc import Awaitable, Callable, Mapping, Sequence
from contextlib import AsyncExitStack
from dataclasses import replace
from functools import partial

import numpy as np
from more_itertools import chunked

from ..calls import Call
from ..errors import InputError, ModelError, require_count
from ..limiter import CallLimiter
from ..records import make_id
from ..tasks import together
from ..text.chunking import cut
from .address import Address
from .attribution import Attribution, Listing
from .caller import Caller
from .discovery import choose_model
from .http import Connections, Refused
from .onnx import DEFAULT_ENCODER, Encoder

Send = Callable[[Sequence[str]], Awaitable[np.ndarray]]
TOO_LARGE = (400, 413, 422, 500)


class EmbeddingModel:
    """A server's `/v1/embeddings`, or with no `url` an ONNX model on this machine (MiniLM by default).

    A text over `max_characters` is embedded in pieces, which are averaged, so that none of it is cut off.

    Args:
        url: The server's address, as for `Endpoint`.
        name: The server's model, if it has several, or a hub repository with an ONNX model.
        api_key: The key, found as for `Endpoint` if it is left out.
        headers: Further HTTP headers, whose values are never printed.
        batch_size: Texts in one call. It is halved if the server refuses that many.
        max_characters: The longest piece of text that is embedded whole.
        limiter: Bounds calls made outside a build; inside one, the build's limiter does.
        timeout: Seconds without progress before a call is tried again.

    >>> await EmbeddingModel().aget_text_embedding_batch(["a cat", "a kitten"])
    """

    def __init__(
        self,
        url: str | None = None,
        name: str | None = None,
        *,
        api_key: str | None = None,
        headers: Mapping[str, str] | None = None,
        batch_size: int = 32,
        max_characters: int = 1000,
        limiter: CallLimiter | None = None,
        timeout: float = 300.0,
    ) -> None:
        require_count("batch_size", batch_size)
        require_count("max_characters", max_characters, 20)
        self.address = None if url is None else Address(url, api_key, headers)
        self.name = name or ("" if self.address else DEFAULT_ENCODER)  # a server's only model, once asked
        self.batch_size, self.max_characters, self.timeout = batch_size, max_characters, timeout
        self.limiter = limiter or CallLimiter(4 if self.address else 1)
        self._encoder = Encoder(self.name)
        self._attribution = self.address and Attribution(self.address, Listing({"id": self.name}))

    async def connect(self) -> None:
        """Load the local model, or learn the name of a server's only one."""
        if not self.address:
            return await asyncio.to_thread(self._encoder.load)
        if not self.name:
            async with Connections(self.address, self.timeout) as connections:
                listing = await choose_model(connections, None)
            self.name = listing.name
            self._attribution = Attribution(self.address, listing)

    async def aget_text_embedding(self, text: str) -> list[float]:
        return (await self.aget_text_embedding_batch([text]))[0]

    async def aget_text_embedding_batch(
        self, texts: Sequence[str], *, caller: Caller | None = None, document: str = ""
    ) -> list[list[float]]:
        """A unit vector for each text, in order. A build passes its `caller`, to be recorded and cached."""
        if isinstance(texts, str) or not all(isinstance(text, str) and text.strip() for text in texts):
            raise InputError("the texts to embed must be a list of strings, none of them empty")
        await self.connect()
        caller, about = caller or Caller(self.limiter), Call(document, None, "embed")
        pieces = [[text[a:b] for a, b in cut(text, self.max_characters, 0)] for text in texts]
        vectors = await self._embed({piece for group in pieces for piece in group}, caller, about)
        sums = (sum(len(piece) * vectors[piece] for piece in group) for group in pieces)
        return [(total / (np.linalg.norm(total) or 1)).tolist() for total in map(np.asarray, sums)]

    async def _embed(self, texts: set[str], caller: Caller, about: Call) -> dict[str, np.ndarray]:
        routing = self.address.routing if self.address else []
        keys = {text: make_id("embedding", self.address, self.name, text, *routing) for text in texts}
        saved = await caller.cache.get_many(keys.values()) if caller.cache else {}
        vectors = {t: np.frombuffer(base64.b64decode(saved[k]), "<f4") for t, k in keys.items() if k in saved}

        async def embed(send: Send, batch: list[str]) -> None:
            async def attempt(call: Call) -> None:
                found = dict(zip(batch, (await send(batch)).astype("<f4"), strict=True))
                vectors.update(found)
                if caller.cache:
                    packed = {keys[t]: base64.b64encode(v.tobytes()).decode() for t, v in found.items()}
                    await caller.cache.set_many(packed)
                call.outcome = "ok"

            try:
                await caller.attempt(replace(about, prompt=f"{len(batch)} texts"), attempt)
            except Refused as error:
                if len(batch) == 1 or error.status not in TOO_LARGE:
                    advice = "check that it serves this embedding model, or lower max_characters"
                    raise ModelError(f"{error}; {advice}") from error
                self.batch_size = min(self.batch_size, (len(batch) + 1) // 2)
                for smaller in chunked(batch, self.batch_size):
                    await embed(send, smaller)

        async with AsyncExitStack() as stack:
            send: Send = self._encode
            if self.address:
                connections = await stack.enter_async_context(Connections(self.address, self.timeout))
                send = partial(self._post, connections)
            # Texts of like length go together, which spares padding.
            missing = sorted(texts - vectors.keys(), key=lambda text: (len(text), text))
            await together(embed(send, batch) for batch in chunked(missing, self.batch_size))
        return vectors

    async def _encode(self, texts: Sequence[str]) -> np.ndarray:
        return await asyncio.to_thread(self._encoder.encode, texts)

    async def _post(self, connections: Connections, texts: Sequence[str]) -> np.ndarray:
        answer = await connections.json("embeddings", {"model": self.name, "input": texts})
        if self._attribution:
            self._attribution.check(answer.get("model"))
        try:
            by_index = {row.get("index", at): row["embedding"] for at, row in enumerate(answer["data"])}
            vectors = np.array([by_index[at] for at in range(len(texts))], dtype="<f4")
        except (KeyError, TypeError, ValueError, AttributeError, OverflowError):
            vectors = np.empty(0)
        if vectors.ndim != 2 or not vectors.size or not np.isfinite(vectors).all():
            raise Refused(f"{self.address} did not give one vector for each text", 400)
        return vectors

    def __repr__(self) -> str:
        return f"EmbeddingModel({self.address and str(self.address)!r}, {self.name!r})"
