"""Answering a question: find the sentences, have a model write from them, check what it wrote."""

import asyncio
from bisect import bisect_right
from collections.abc import Sequence

from ..calls import Call
from ..errors import InputError, require_count
from ..extraction.connection import check_model, connect
from ..extraction.extractor import AnyModel
from ..graph import Graph
from ..limiter import CallLimiter
from ..models.base import Reply, estimate_tokens
from ..models.caller import Caller
from ..models.embedding import EmbeddingModel
from ..settings import Cache, Settings, explains_settings
from .answer import Answer
from .material import Quote, find_material
from .meaning import embedder_for, vector_of
from .statements import REPLY_TOKENS, Statement, read_statements, request_for

LONGEST_QUESTION = 2000  # characters
TO_THE_POINT = 0.35  # with no model to judge, one chunk must have this share of the question's words


@explains_settings
async def ask(
    question: str,
    graph: Graph,
    *,
    model: AnyModel | None = None,
    embedder: EmbeddingModel | None = None,
    max_characters: int = 6000,
    limiter: CallLimiter | None = None,
    cache: Cache = True,
) -> Answer:
    """An answer from the graph's documents alone, in which each statement cites their exact words.

    It takes one call. If the documents do not answer the question, it says so and `answer.known` is false.

    Args:
        question: What you want to know, in the documents' language.
        graph: What `build_graph`, a store's `read_graph` or `graph.about` gives.
        model: What writes the answer. By default a `LocalModel` is started. A `RuleModel` or
            `FunctionModel` cannot write, so the answer is then the evidence alone.
        embedder: The `EmbeddingModel` that made the graph's vectors, unless it was the default one.
        max_characters: The most text to quote to the model. It gets less if its context is small.

    >>> text = rs.Document("Ada Lovelace was born in London. Anna Holt left Porto.", source="notes")
    >>> graph = await rs.build_graph(text, model=rs.RuleModel(), progress=False)
    >>> answer = await rs.ask("Where was Lovelace born?", graph, model=rs.RuleModel())
    >>> answer.citations[["document", "quotation"]].values.tolist()[0]
    ['notes', 'Ada Lovelace was born in London.']
    """
    settings = Settings(limiter=limiter, cache=cache)
    check_model(model, settings)
    require_count("max_characters", max_characters)
    if not isinstance(question, str) or not 0 < len(question.strip()) <= LONGEST_QUESTION:
        raise InputError(f"a question is text of 1 to {LONGEST_QUESTION} characters, not {question!r:.60}")
    if not isinstance(graph, Graph):
        raise InputError(f"ask takes the Graph that build_graph or read_graph gives, not {type(graph)}")

    vector = None
    if embedder := embedder_for(graph, embedder):
        vector = await vector_of(question, graph, embedder, Caller(limiter or CallLimiter(1)))
    ranked, covered, absent = await asyncio.to_thread(find_material, graph, question, vector)
    if not ranked:
        return Answer(question)

    async with connect(model, settings) as run:
        quotes = _within(ranked, max_characters)
        if run.session is None:
            return Answer(question, quotes, evidence=quotes if covered >= TO_THE_POINT else (), absent=absent)
        if run.server.context:
            quotes = _fitting(question, quotes, run.server.context)
        shown = _in_reading_order(quotes)

        def read(reply: Reply, call: Call) -> list[Statement]:
            return read_statements(reply, shown)

        statements = await run.caller.ask(
            run.session, request_for(question, shown), Call("", None, "answer"), read
        )
    return Answer(question, quotes, statements, call_log=run.caller.log)


def _within(ranked: Sequence[Quote], characters: int) -> list[Quote]:
    """The best sentences that there is room for."""
    kept = []
    for quote in ranked:
        if len(quote.text) <= characters:
            characters -= len(quote.text)
            kept.append(quote)
        elif kept:
            break
    if not kept:
        raise InputError("max_characters leaves no room for one sentence: raise it")
    return kept


def _fitting(question: str, quotes: list[Quote], context: int) -> list[Quote]:
    """As many of the best as leave room in the model's context for a reply."""
    room = 0.9 * context - min(REPLY_TOKENS, context // 4)  # the count of tokens is a guess

    def tokens(count: int) -> int:
        request = request_for(question, _in_reading_order(quotes[:count]))
        return estimate_tokens(request.system + request.prompt)

    most = bisect_right(range(1, len(quotes) + 1), room, key=tokens)
    return quotes[: max(1, most)]


def _in_reading_order(quotes: Sequence[Quote]) -> list[Quote]:
    """The document with the best sentence comes first."""
    documents = list(dict.fromkeys(quote.document.id for quote in quotes))
    return sorted(quotes, key=lambda quote: (documents.index(quote.document.id), quote.start))
