"""Extraction alone, for those who consolidate and store in their own way."""

import asyncio
from collections.abc import Sequence
from contextlib import closing

from ..graph import Graph
from ..limiter import CallLimiter
from ..progress import Listener, Tracker
from ..settings import Cache, Carryover, Chunker, Settings, Terms, explains_settings
from ..text.chunking import chunked
from ..text.reading import Sources, read_documents
from ..text.selection import with_text_to_read
from . import wavefront
from .connection import check_model, connect
from .extractor import AnyModel
from .gaps import warn_of_gaps


@explains_settings
class ExtractionPipeline:
    """Reads documents with a model, chunk by chunk. It neither consolidates nor stores: `build_graph` does.

    Args:
        model: What reads the chunks, such as `Endpoint(url)` or `RuleModel()`.

    >>> pipeline = rs.ExtractionPipeline(rs.RuleModel(), chunk_size=2000, concurrency=4)
    >>> graph = await pipeline.extract(rs.sample.document())
    >>> graph.merges.empty
    True
    """

    def __init__(
        self,
        model: AnyModel,
        *,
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
    ) -> None:
        self.settings = Settings.from_arguments(locals())
        self.model = model
        check_model(model, self.settings)

    async def extract(
        self, sources: Sources, *, progress: bool | Listener = True, allow_partial: bool = False
    ) -> Graph:
        """The graph as extracted.

        Args:
            sources: Files, folders, globs, DataFrames or `Document`s.
            progress: Whether to show a bar, or a function that is called after each chunk.
            allow_partial: Whether a failed chunk is a warning. By default it raises `BuildError`.
        """
        documents = await asyncio.to_thread(read_documents, sources)
        skipped: list[str] = []
        documents = list(with_text_to_read(documents, self.settings, skipped, {}))
        async with connect(self.model, self.settings) as run:
            unread = await asyncio.to_thread(lambda: [chunked(d, run.settings) for d in documents])
            with closing(Tracker(progress)) as tracker:
                groups = wavefront.extract(unread, run, tracker)
                parts = {part.document.id: part async for group in groups for part in group}
        graph = Graph(
            [parts[d.id] for d in documents],
            call_log=run.caller.log,
            settings=run.provenance,
            skipped=skipped,
        )
        warn_of_gaps(graph)
        return graph.checked(allow_partial)
