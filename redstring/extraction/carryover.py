"""The names that a chunk is told, so that it can spell them as other chunks do."""

from collections.abc import Sequence

from ..records import Chunk
from ..rules import Name, TextIndex
from ..settings import Settings
from .findings import Findings


class Carryover:
    """One document's carryover. Chunks ask in order."""

    def __init__(self, settings: Settings, index: TextIndex) -> None:
        self._settings, self._index = settings, index
        self._ids: set[str] = set()
        self._first_seen: list[Name] = []
        self._counts = [0]  # how many names the first n chunks found

    def for_chunk(self, chunk: Chunk, earlier: Sequence[Findings]) -> tuple[Name, ...]:
        size = self._settings.carryover_size
        if self._settings.carryover == "indexed":
            return tuple(self._indexed(chunk)[:size])
        if self._settings.carryover == "recent":
            self._learn(earlier)
            count = self._counts[len(earlier)]
            return tuple(self._first_seen[max(0, count - size) : count])
        return ()

    def _learn(self, earlier: Sequence[Findings]) -> None:
        for findings in earlier[len(self._counts) - 1 :]:
            for entity in findings.entities:
                if entity.id not in self._ids:
                    self._ids.add(entity.id)
                    self._first_seen.append((entity.name, entity.type))
            self._counts.append(len(self._first_seen))

    def _indexed(self, chunk: Chunk) -> list[Name]:
        """The full names, from anywhere in the document, of the short forms in this chunk."""
        full_forms, spots = self._index.full_forms, self._index.spots_in(chunk.start, chunk.end)
        return list(dict.fromkeys(full_forms[found.name] for found in spots if found.name in full_forms))
