"""A stretch of a chunk as one call sees it."""

from __future__ import annotations

from collections import defaultdict
from dataclasses import dataclass
from functools import cached_property

from ..records import Chunk, Document, normalise
from ..rules.index import Name, TextIndex
from ..rules.short_forms import capitalised_runs
from ..rules.spotting import Spot
from ..text.locating import Locator, Span


@dataclass(frozen=True)
class Passage:
    """The span `[start, end)` of the document: a whole chunk, or half of one whose reply was cut off."""

    document: Document
    index: TextIndex
    chunk: Chunk
    start: int
    end: int
    carryover: tuple[Name, ...]

    @cached_property
    def text(self) -> str:
        return self.document.text[self.start : self.end]

    @cached_property
    def locator(self) -> Locator:
        return Locator(self.text)

    @cached_property
    def runs(self) -> dict[str, list[Span]]:
        """The spans of each run of capitalised words. Open replies need no more, which spares the spotter."""
        runs = defaultdict(list)
        for start, end in capitalised_runs(self.text):
            runs[self.text[start:end]].append((start, end))
        return runs

    @cached_property
    def spots(self) -> list[Spot]:
        return self.index.spots_in(self.start, self.end)

    @cached_property
    def carried_types(self) -> dict[str, str]:
        return {normalise(name): type for name, type in self.carryover}

    @cached_property
    def offered(self) -> list[Spot]:
        """The spots, with a short form spelled in full if the passage or its carryover has the full name."""
        known = self.carried_types.keys() | {normalise(found.name) for found in self.spots}
        offered = []
        for found in self.spots:
            full = self.index.full_forms.get(found.name)
            offered.append(
                Spot(found.start, found.end, *full) if full and normalise(full[0]) in known else found
            )
        return offered

    @cached_property
    def names(self) -> list[Name]:
        """The offered names, each once and in order."""
        names: dict[str, Name] = {}
        for found in self.offered:
            names.setdefault(normalise(found.name), (found.name, found.type))
        return list(names.values())

    def knows(self, name: str) -> bool:
        """Whether a name could be traced to this passage at all. It errs towards yes, and is quick."""
        folded = normalise(name)
        vouched = folded in self.carried_types or folded in self.index.glossary
        return name in self.text or vouched or folded in self.index.folded or bool(self.locator.find(name))
