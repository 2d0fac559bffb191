"""What a build will cost, before it is run."""

from __future__ import annotations

import asyncio
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import NamedTuple

from .errors import InputError
from .extraction.chunks import chunked
from .extraction.connection import check_model, slots_of
from .extraction.extractor import AnyModel, Extractor
from .extraction.prompt import carried_tokens, require_room, system_prompt
from .extraction.wavefront import waits_for
from .limiter import CallLimiter
from .models.base import Server, estimate_tokens
from .models.local import LocalModel
from .records import Chunk, Document
from .rules.index import shared_index
from .settings import Base, Cache, Carryover, Chunker, Phases, Settings, Terms, explains_settings
from .text.reading import Sources, read_documents
from .theory.phases import call_cap

REPLY_FRAME_TOKENS = 10
Tokens = tuple[int, int]  # of a prompt and of its reply


class Rates(NamedTuple):
    """What a call's size is reckoned from, in tokens."""

    instructions: int  # all of a prompt but its chunk and carryover
    a_name: int  # of the reply, for each spotted name with its facts
    least_share: float  # of the reply, for each token of the chunk

    @classmethod
    def of(cls, settings: Settings) -> Rates:
        instructions = estimate_tokens(system_prompt(settings, with_example=True))
        return cls(instructions, 30, 0.8) if settings.replies == "open" else cls(instructions, 20, 0.5)


@dataclass(frozen=True)
class Plan:
    """Chunks and calls are exact if nothing is retried. Tokens and cost are estimates for extraction."""

    model: str
    documents: int
    chunks: int
    calls: int
    concurrency: int
    effective_concurrency: int
    prompt_tokens: int
    reply_tokens: int
    cost: float | None
    chunk_lengths: Sequence[int] = field(repr=False, default=())
    phase_calls: Mapping[str, int] = field(default_factory=dict)  # the most that each theory phase will make

    def __str__(self) -> str:
        cost = "" if self.cost is None else f", costing about {self.cost:.3g}"
        return (
            f"{self.documents} document(s) in {self.chunks} chunk(s): {self.calls} call(s) to {self.model}, "
            f"{self.effective_concurrency} at a time. An estimated {self.prompt_tokens:,} prompt tokens "
            f"and {self.reply_tokens:,} reply tokens{cost}."
            + "".join(
                f"\nThen {phase}: at most {calls} call(s)." for phase, calls in self.phase_calls.items()
            )
        )


@explains_settings
async def plan(
    sources: Sources,
    *,
    model: AnyModel | None = None,
    prices: tuple[float, float] | None = None,
    chunk_size: int = 3000,
    overlap: int | None = None,
    chunker: Chunker | None = None,
    concurrency: int | str = 1,
    schedule: str = "wavefront",
    lag: int | None = None,
    carryover: Carryover = "recent",
    carryover_size: int = 32,
    gleaning: int = 0,
    replies: str = "open",
    entity_types: Sequence[str] = (),
    relations: Sequence[str] = (),
    terms: Terms = (),
    prompt: str = "",
    instructions: str = "",
    repeat: int = 0,
    limiter: CallLimiter | None = None,
    cache: Cache = True,
    phases: Phases = 2,
    max_calls: int | None = None,
    seed: int = 0,
    semantics: str = "quadratic",
    base: Base = 0.5,
) -> Plan:
    """What `build_graph` would do with an empty cache and store. No model time is spent.

    Args:
        sources: Files, folders, globs, DataFrames or `Document`s.
        model: What would read the chunks. By default a `LocalModel`.
        prices: What a million prompt tokens and a million reply tokens cost.

    >>> found = await rs.plan(rs.sample.document(), concurrency=8, prices=(0.15, 0.60))
    >>> found.calls == found.chunks
    True
    """
    settings = Settings.from_arguments(locals())
    match prices:
        case None:
            pass
        case (int() | float() as asked, int() | float() as written) if min(asked, written) >= 0:
            pass
        case _:
            raise InputError(
                f"prices must be (for a million prompt tokens, for a million reply tokens), not {prices!r}"
            )
    check_model(model, settings)
    model = model or LocalModel()
    documents = await asyncio.to_thread(read_documents, sources)
    server = model.describe() if isinstance(model, Extractor) else await model.describe()
    settings = settings.resolved(slots_of(server))
    ceiling = limiter.limit if limiter else settings.concurrency
    found = await asyncio.to_thread(_estimate, documents, settings, server, ceiling, prices)
    caps = {phase: call_cap(phase, settings, found.chunk_lengths) for phase in settings.phases}
    return replace(found, phase_calls=caps)


def expected_tokens(
    document: Document, chunks: Sequence[Chunk], settings: Settings, rates: Rates
) -> Iterator[tuple[Tokens, Tokens]]:
    """For each chunk of a document, the likely tokens of its first call and of a gleaning call."""
    index = shared_index(document, settings.glossary)
    for chunk in chunks:
        size = estimate_tokens(chunk.text)
        asked = (
            rates.instructions + size + (carried_tokens(settings) if waits_for(chunk.index, settings) else 0)
        )
        names = {found.name for found in index.spots_in(chunk.start, chunk.end)}
        # Where the spotter finds few names, as in a script without capitals, a model still finds some.
        answer = REPLY_FRAME_TOKENS + max(rates.a_name * len(names), int(rates.least_share * size))
        yield (asked, answer), (asked + answer, answer // 2)


def _estimate(
    documents: Sequence[Document],
    settings: Settings,
    server: Server,
    ceiling: int,
    prices: Sequence[float] | None,
) -> Plan:
    chunks = [chunked(document, settings).chunks for document in documents]
    require_room([chunk for group in chunks for chunk in group], settings, server)
    rates = Rates.of(settings)
    prompt = reply = 0
    for document, group in zip(documents, chunks, strict=True) if server.is_language_model else ():
        for first, again in expected_tokens(document, group, settings, rates):
            prompt += first[0] + settings.gleaning * again[0]
            reply += first[1] + settings.gleaning * again[1]
    # The first wave: each document's chunks that wait for none.
    starts = [
        sum(not waits_for(c.index, settings) for c in group[: settings.concurrency]) for group in chunks
    ]
    effective = min(sum(starts[: settings.concurrency]), ceiling, server.slots or ceiling)
    cost = (prompt * prices[0] + reply * prices[1]) / 1e6 if prices else None
    lengths = [len(chunk.text) for group in chunks for chunk in group]
    looks = 1 + settings.gleaning if server.is_language_model else 1
    counts = len(documents), len(lengths), len(lengths) * looks
    return Plan(server.name, *counts, settings.concurrency, effective, prompt, reply, cost, lengths)
