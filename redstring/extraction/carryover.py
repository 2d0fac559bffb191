"""The names that a chunk is told, so that it can spell them as other chunks do."""

from collections.abc import Sequence

import msgspec

from ..errors import InputError
from ..records import Chunk
from ..rules import TextIndex
from ..settings import Name, Settings
from .findings import Findings


class CarriedNames:
    """One document's carryover. Chunks ask in order."""

    def __init__(self, settings: Settings, index: TextIndex) -> None:
        self._settings = settings
        self._index = index
        self._ids: set[str] = set()
        self._first_seen: list[Name] = []
        self._counts = [0]  # how many names the first n chunks found

    def for_chunk(self, chunk: Chunk, earlier: Sequence[Findings]) -> tuple[Name, ...]:
        """`earlier` are the findings of the chunks that this one waited for."""
        carryover = self._settings.carryover
        size = self._settings.carryover_size
        if carryover == "none":
            return ()
        if carryover == "indexed":
            return tuple(self._full_names(chunk)[:size])
        count = self._learn(earlier)
        if callable(carryover):
            return _checked(carryover(chunk.text, self._first_seen[:count]))
        return tuple(self._first_seen[max(0, count - size) : count])

    def _learn(self, earlier: Sequence[Findings]) -> int:
        """Note the names of these chunks, and give how many they have."""
        for findings in earlier[len(self._counts) - 1 :]:
            for entity in findings.entities:
                if entity.id not in self._ids:
                    self._ids.add(entity.id)
                    self._first_seen.append((entity.name, entity.type))
            self._counts.append(len(self._first_seen))
        return self._counts[len(earlier)]

    def _full_names(self, chunk: Chunk) -> list[Name]:
        """The full names, from anywhere in the document, of the short forms in this chunk."""
        full_forms = self._index.full_forms
        spots = self._index.spots_in(chunk.start, chunk.end)
        return list(dict.fromkeys(full_forms[spot.name] for spot in spots if spot.name in full_forms))


def _checked(names: object) -> tuple[Name, ...]:
    try:
        return msgspec.convert(list(names), tuple[Name, ...])  # type: ignore[call-overload]
    except (TypeError, msgspec.ValidationError) as error:
        raise InputError(f"carryover must return (name, type) pairs, not {names!r:.60}") from error
