"""What a build will cost, before it is run."""

import asyncio
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

from .errors import InputError
from .extraction.connection import check_model, slots_of
from .extraction.extractor import AnyModel, Extractor
from .extraction.prompt import carried_tokens, require_room, system_prompt
from .extraction.wavefront import waits_for
from .graph import DocumentGraph
from .limiter import CallLimiter
from .models.base import Server, estimate_tokens
from .models.local import LocalModel
from .records import Document
from .rules import shared_index
from .settings import Base, Cache, Carryover, Chunker, Phases, Settings, Terms, explains_settings
from .text.chunking import chunked
from .text.reading import Sources, read_documents
from .text.selection import with_text_to_read
from .theory.phases import call_cap

# The tokens of a reply: its frame, and so many for each spotted name with its facts. Where few names are
# spotted, as in a script without capitals, a model still finds some, and writes a least share of the chunk.
REPLY_FRAME = 10
A_NAME = {"open": 30, "compact": 20}
LEAST_SHARE = {"open": 0.8, "compact": 0.5}
# The tokens of a call in a theory phase, which quotes a chunk or the passages of a batch of questions.
PHASE_PROMPT = {"comparisons": 1600}
USUAL_PROMPT = 850
PHASE_REPLY = {
    "relations": 60,
    "descriptions": 250,
    "arguments": 250,
    "comparisons": 60,
    "communities": 600,
    "strengths": 0,
}


@dataclass(frozen=True)
class Plan:
    """What `plan` gives. Chunks and calls are exact if nothing is retried. Tokens and cost are estimates.

    `settings` have every default filled in. `phase_calls` is the most calls that each theory phase will make.
    `calls` are those of extraction, while tokens and cost also count each phase as if it made its most.
    """

    model: str
    documents: int
    chunks: int
    calls: int
    concurrency: int
    effective_concurrency: int
    prompt_tokens: int
    reply_tokens: int
    cost: float | None
    phase_calls: Mapping[str, int]
    settings: Settings = field(repr=False)

    def spotted_names(self, document: Document) -> Sequence:
        """The names that the English rules spot, each with its `name`, `type`, `start` and `end`.

        Args:
            document: One of the planned documents.
        """
        return shared_index(document, self.settings).spots

    def __str__(self) -> str:
        said = (
            f"{self.documents} document(s) in {self.chunks} chunk(s): {self.calls} call(s) to {self.model}, "
            f"{self.effective_concurrency} at a time."
        )
        for phase, calls in self.phase_calls.items():
            said += f"\nThen {phase}: at most {calls} call(s)."
        cost = "" if self.cost is None else f", costing about {self.cost:.3g}"
        tokens = f"{self.prompt_tokens:,} prompt tokens and {self.reply_tokens:,} reply tokens"
        return f"{said}\nIn all, an estimated {tokens}{cost}."


@explains_settings
async def plan(
    sources: Sources,
    *,
    model: AnyModel | None = None,
    prices: tuple[float, float] | None = None,
    text_column: str | None = None,
    chunk_size: int = 3000,
    overlap: int | None = None,
    chunker: Chunker | None = None,
    sections: str | Sequence[str] = "body",
    skip_sections: str | Sequence[str] = (),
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
        text_column: The column of a table that has the texts. By default it is found.
        prices: What a million prompt tokens and a million reply tokens cost.

    >>> found = await rs.plan(rs.sample.document(), concurrency=8, prices=(0.15, 0.60))
    >>> found.calls == found.chunks
    True
    """
    settings = Settings.from_arguments(locals())
    if prices is not None and not _are_prices(prices):
        raise InputError(
            f"prices must be (for a million prompt tokens, for a million reply tokens), not {prices!r}"
        )
    check_model(model, settings)
    model = model or LocalModel()
    documents = await asyncio.to_thread(read_documents, sources, text_column=text_column)
    documents = list(with_text_to_read(documents, settings, [], {}))
    server = model.describe() if isinstance(model, Extractor) else await model.describe()
    return await asyncio.to_thread(_estimate, documents, settings.resolved(slots_of(server)), server, prices)


def _are_prices(prices: Sequence) -> bool:
    is_pair = isinstance(prices, Sequence) and len(prices) == 2
    return is_pair and all(isinstance(price, int | float) and price >= 0 for price in prices)


def _estimate(
    documents: Sequence[Document], settings: Settings, server: Server, prices: tuple[float, float] | None
) -> Plan:
    parts = [chunked(document, settings) for document in documents]
    chunks = [chunk for part in parts for chunk in part.chunks]
    require_room(chunks, settings, server)
    calls = len(chunks)
    lengths = [len(chunk.text) for chunk in chunks]
    phase_calls = {phase: call_cap(phase, settings, lengths) for phase in settings.phases}
    prompt_tokens = 0
    reply_tokens = 0
    if server.is_language_model:
        calls *= 1 + settings.gleaning
        prompt_tokens, reply_tokens = _tokens(parts, settings)
        for phase, most in phase_calls.items():
            prompt_tokens += most * PHASE_PROMPT.get(phase, USUAL_PROMPT)
            reply_tokens += most * PHASE_REPLY[phase]
    # The first wave is the chunks that wait for none, in as many documents as are read at once.
    begun = parts[: settings.concurrency]
    first_wave = sum(not waits_for(chunk.index, settings) for part in begun for chunk in part.chunks)
    limits = [settings.concurrency, server.slots, settings.limiter.limit if settings.limiter else None]
    return Plan(
        server.name,
        len(documents),
        len(chunks),
        calls,
        settings.concurrency,
        min(first_wave, *filter(None, limits)),
        prompt_tokens,
        reply_tokens,
        (prompt_tokens * prices[0] + reply_tokens * prices[1]) / 1e6 if prices else None,
        phase_calls,
        settings,
    )


def _tokens(parts: Sequence[DocumentGraph], settings: Settings) -> tuple[int, int]:
    """The likely tokens of all prompts, and of all replies."""
    instructions = estimate_tokens(system_prompt(settings, with_example=True))
    prompts = 0
    replies = 0
    for part in parts:
        index = shared_index(part.document, settings)
        for chunk in part.chunks:
            size = estimate_tokens(chunk.text)
            prompts += instructions + size
            if waits_for(chunk.index, settings):
                prompts += carried_tokens(settings)
            names = {spot.name for spot in index.spots_in(chunk.start, chunk.end)}
            least = int(LEAST_SHARE[settings.replies] * size)
            replies += REPLY_FRAME + max(A_NAME[settings.replies] * len(names), least)
    # A further look is sent the first prompt and its reply, and adds about half as much.
    return prompts + settings.gleaning * (prompts + replies), replies + settings.gleaning * replies // 2


class PlannedChunk(NamedTuple):
    """A chunk of the `document`-th document. It starts once the first `waits_for` chunks of that are done."""

    waits_for: int
    document: int
    number: int
    start: int
    characters: int


def plan_chunks(documents: Sequence[Document], settings: Settings) -> list[PlannedChunk]:
    """Each chunk that a build would read, and how many of its document's chunks it would wait for.

    A chunk has `document` and `number`, which count from 0, and `start`, `characters` and `waits_for`.

    Args:
        documents: What `read_documents` gives.
        settings: The build's `Settings`. No server is asked, so "auto" counts as 8.

    >>> chunks = rs.plan_chunks([rs.sample.document()], rs.Settings(concurrency=4))
    >>> [chunk.waits_for for chunk in chunks[:6]]
    [0, 0, 0, 0, 4, 4]
    """
    settings = settings.resolved(8)
    return [
        PlannedChunk(waits_for(chunk.index, settings), number, chunk.index, chunk.start, len(chunk.text))
        for number, document in enumerate(documents)
        for chunk in chunked(document, settings).chunks
    ]
