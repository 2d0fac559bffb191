"""Vectors for chunks, entities and queries."""

import asyncio
from base64 import b64decode, b64encode
from collections.abc import Mapping, Sequence
from contextlib import nullcontext, suppress
from dataclasses import KW_ONLY, InitVar, dataclass

import numpy as np
from more_itertools import chunked

from ..calls import Call
from ..errors import InputError, ModelError, require_count
from ..limiter import CallLimiter
from ..records import make_id
from ..tasks import together
from ..text.chunking import cut
from .address import Address
from .caller import Caller
from .discovery import choose_model
from .http import Client, Refused
from .listing import Listing
from .onnx import DEFAULT_ENCODER, encode

TOO_LARGE = (400, 413, 422, 429, 500)


@dataclass(eq=False)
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

    >>> rs.EmbeddingModel("http://localhost:11434/v1", "nomic-embed-text")
    EmbeddingModel('http://localhost:11434/v1', 'nomic-embed-text')
    """

    url: InitVar[str | None] = None
    name: str = ""
    _: KW_ONLY
    api_key: InitVar[str | None] = None
    headers: InitVar[Mapping[str, str] | None] = None
    batch_size: int = 32
    max_characters: int = 1000
    limiter: CallLimiter | None = None
    timeout: float = 300.0

    def __post_init__(self, url: str | None, api_key: str | None, headers: Mapping[str, str] | None) -> None:
        require_count("batch_size", self.batch_size)
        require_count("max_characters", self.max_characters, 20)
        self.address = None if url is None else Address(url, api_key, headers)
        self.name = self.name or ("" if url else DEFAULT_ENCODER)  # a server's only model, once asked
        self._limiter = self.limiter or CallLimiter(4 if url else 1)
        self._listing = self.address and Listing(self.address, self.name, {})

    async def connect(self) -> None:
        """Load the local model, or learn the name of a server's only one."""
        if not self.address:
            await self._encode([])
        elif not self.name:
            async with Client(self.address, self.timeout) as client:
                self._listing = await choose_model(client, None)
            self.name = self._listing.name

    async def aget_text_embedding(self, text: str) -> list[float]:
        """A unit vector for one text.

        Args:
            text: What to embed. It must not be empty.
        """
        return (await self.aget_text_embedding_batch([text]))[0]

    async def aget_text_embedding_batch(
        self, texts: Sequence[str], *, caller: Caller | None = None, document: str = ""
    ) -> list[list[float]]:
        """A unit vector for each text, in order.

        Args:
            texts: What to embed. None of them may be empty.
            caller: A build passes its own, so that the calls are limited, cached and recorded with it.
            document: The source that those records name.
        """
        if isinstance(texts, str) or not all(isinstance(text, str) and text.strip() for text in texts):
            raise InputError("the texts to embed must be a list of strings, none of them empty")
        await self.connect()
        groups = [[text[start:end] for start, end in cut(text, self.max_characters, 0)] for text in texts]
        vectors = await self._embed(set().union(*groups), caller or Caller(self._limiter), document)
        sums = (np.sum([len(piece) * vectors[piece] for piece in group], axis=0) for group in groups)
        return [(total / (np.linalg.norm(total) or 1)).tolist() for total in sums]

    async def _embed(self, texts: set[str], caller: Caller, document: str) -> dict[str, np.ndarray]:
        """Each text's vector, from the cache or else from the model."""
        routing = self.address.routing if self.address else []
        keys = {text: make_id("embedding", self.address, self.name, text, *routing) for text in texts}
        vectors = {}
        for text, key in keys.items():
            if caller.cache and (saved := caller.cache.get(key)):
                vectors[text] = np.frombuffer(b64decode(saved), "<f4")

        async def embed(batch: list[str]) -> None:
            async def attempt(call: Call) -> None:
                found = await (self._post(client, batch) if client else self._encode(batch))
                for text, vector in zip(batch, found.astype("<f4"), strict=True):
                    vectors[text] = vector
                    if caller.cache:
                        caller.cache.set(keys[text], b64encode(vector.tobytes()).decode())
                call.outcome = "ok"

            try:
                await caller.attempt(Call(document, None, "embed", prompt=f"{len(batch)} texts"), attempt)
            except Refused as error:
                if len(batch) == 1 or error.status not in TOO_LARGE:
                    advice = "check that it serves this embedding model, or lower max_characters"
                    raise ModelError(f"{error}; {advice}") from error
                self.batch_size = min(self.batch_size, (len(batch) + 1) // 2)
                for smaller in chunked(batch, self.batch_size):
                    await embed(smaller)

        # Texts of like length go together, which spares padding.
        missing = sorted(texts - vectors.keys(), key=lambda text: (len(text), text))
        async with Client(self.address, self.timeout) if self.address else nullcontext() as client:
            await together(map(embed, chunked(missing, self.batch_size)))
        return vectors

    async def _encode(self, texts: list[str]) -> np.ndarray:
        return await asyncio.to_thread(encode, self.name, texts)

    async def _post(self, client: Client, texts: list[str]) -> np.ndarray:
        answer = await client.send("embeddings", {"model": self.name, "input": texts})
        if self._listing:
            self._listing.check(answer.get("model"))
        with suppress(KeyError, TypeError, ValueError, AttributeError, OverflowError):
            by_index = {row.get("index", at): row["embedding"] for at, row in enumerate(answer["data"])}
            vectors = np.array([by_index[at] for at in range(len(texts))], "<f4")
            if vectors.ndim == 2 and vectors.size and np.isfinite(vectors).all():
                return vectors
        raise Refused(f"{self.address} did not give one vector for each text", 400)

    def __repr__(self) -> str:
        return f"EmbeddingModel({self.address and str(self.address)!r}, {self.name!r})"
