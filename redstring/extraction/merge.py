"""Merging the findings of a document's chunks. Any order of them gives the same graph."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import replace
from operator import attrgetter

from more_itertools import map_reduce, unique_justseen

from ..graph import DocumentGraph
from ..records import Chunk, Document, Entity, normalise
from .findings import Findings

_MENTION = attrgetter("start", "end", "entity_id")
_STATEMENT = attrgetter("start", "end", "key")


def merge_findings(document: Document, chunks: Sequence[Chunk], results: Iterable[Findings]) -> DocumentGraph:
    """One entity for each id, one mention for each span of it, and one triple for each statement."""
    everything = Findings()
    for findings in results:
        everything.add(findings)
    # Of the records that two chunks both gave, a sure one is kept, and else the earlier chunk's.
    order = {chunk.id: chunk.index for chunk in chunks}
    mentions = sorted(everything.mentions, key=lambda m: (_MENTION(m), order[m.chunk_id]))
    mentions = list(unique_justseen(mentions, _MENTION))
    triples = sorted(everything.triples, key=lambda t: (_STATEMENT(t), t.guessed, order[t.chunk_id]))
    triples = list(unique_justseen(triples, _STATEMENT))
    written: dict[str, Counter[str]] = defaultdict(Counter)
    for mention in mentions:
        written[mention.entity_id][" ".join(document.text[mention.start : mention.end].split())] += 1
    spellings = map_reduce(everything.entities, attrgetter("id"))
    entities = [_preferred(spellings[id], written[id]) for id in sorted(spellings)]
    return DocumentGraph(document, chunks, entities, mentions, triples)


def _preferred(spellings: list[Entity], written: Counter[str]) -> Entity:
    """The spelling that the text uses most, with the text's other forms as aliases."""
    best = min(spellings, key=lambda e: (e.name.isupper(), -written[e.name], e.name))
    forms = {normalise(form): form for form in sorted(written, key=lambda form: (written[form], form))}
    forms.pop(normalise(best.name), None)
    return replace(best, aliases=tuple(sorted(forms.values())))
