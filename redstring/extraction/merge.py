"""Merging the findings of a document's chunks. Any order of them gives the same graph."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import replace

from ..graph import DocumentGraph
from ..records import Chunk, Document, Entity, Mention, Triple, normalise
from .findings import Findings


def merge_findings(document: Document, chunks: Sequence[Chunk], results: Iterable[Findings]) -> DocumentGraph:
    """One entity for each id, one mention for each span of it, and one triple for each statement."""
    everything, order = Findings(), {chunk.id: chunk.index for chunk in chunks}
    for findings in results:
        everything.add(findings)
    mentions: dict[tuple[int, int, str], Mention] = {}
    for m in sorted(everything.mentions, key=lambda m: (m.start, m.end, m.entity_id, order[m.chunk_id])):
        mentions.setdefault((m.start, m.end, m.entity_id), m)
    written: dict[str, Counter[str]] = defaultdict(Counter)
    for start, end, id in mentions:
        written[id][" ".join(document.text[start:end].split())] += 1
    spellings: dict[str, set[Entity]] = defaultdict(set)
    for entity in everything.entities:
        spellings[entity.id].add(entity)
    entities = [_preferred(spellings[id], written[id]) for id in sorted(spellings)]
    statements: dict[tuple[int, int, tuple[str, str, str]], Triple] = {}
    for t in sorted(everything.triples, key=lambda t: (t.start, t.end, t.key, t.guessed, order[t.chunk_id])):
        statements.setdefault((t.start, t.end, t.key), t)
    return DocumentGraph(document, chunks, entities, list(mentions.values()), list(statements.values()))


def _preferred(spellings: set[Entity], written: Counter[str]) -> Entity:
    """The spelling that the text uses most, with the text's other forms as aliases."""
    best = min(spellings, key=lambda e: (e.name.isupper(), -written[e.name], e.name))
    forms = {normalise(form): form for form in sorted(written, key=lambda form: (written[form], form))}
    forms.pop(normalise(best.name), None)
    return replace(best, aliases=tuple(sorted(forms.values())))
