"""The records for a graph's edges and theory. `heads` maps an entity to the node that is written for it."""

from collections.abc import Iterable, Iterator, Mapping
from dataclasses import replace
from itertools import pairwise

from ..errors import InputError
from ..graph import Graph
from ..records import Entity, Merge, Relation, Theory, Triple


def check_owners(graph: Graph) -> None:
    for part in graph.parts:
        owners = {chunk.document_id for chunk in part.chunks} | {e.document_id for e in part.entities}
        if owners - {part.document.id}:
            raise InputError(f"the part for {part.document.source!r} has records of another document")


def of_chunks(graph: Graph, has_documents: bool) -> Iterator[Relation]:
    """Each chunk's place in its document, and the entities that it mentions."""
    head = graph.heads.get
    for part in graph.parts:
        if has_documents:
            yield from (Relation(chunk.document_id, "CONTAINS", chunk.id) for chunk in part.chunks)
        yield from (Relation(a.id, "NEXT", b.id) for a, b in pairwise(part.chunks))
        spans = ((m.chunk_id, head(m.entity_id, m.entity_id), m.start, m.end) for m in part.mentions)
        for chunk, entity, start, end in dict.fromkeys(spans):
            yield Relation(chunk, "MENTIONS", entity, None, start, end, "", part.document.page_at(start))


def same_as(links: Iterable[Merge]) -> Iterator[Relation]:
    return (Relation(link.entity_id, "SAME_AS", link.into, reason=link.reason) for link in links)


def inferred(theory: Theory, heads: Mapping[str, str]) -> Iterator[Triple]:
    for t in theory.inferred:
        yield replace(t, source=heads.get(t.source, t.source), target=heads.get(t.target, t.target))


def described(graph: Graph, heads: Mapping[str, str]) -> Iterator[Entity]:
    about = {heads.get(id, id): text for id, text in graph.theory.descriptions.items()}
    entities = graph.joined_entities if heads else [e for part in graph.parts for e in part.joined_entities]
    return (replace(e, description=about[e.id]) for e in entities if e.id in about)


def of_atoms(graph: Graph, heads: Mapping[str, str]) -> Iterator[Relation]:
    theory = graph.theory
    for atom in theory.atoms:
        if atom.chunk_id:
            yield Relation(atom.chunk_id, "CONTAINS", atom.id, ("Chunk", "TheoryAtom"))
        page = graph.part(atom.document_id).document.page_at(atom.start)
        ends = ("TheoryAtom", "Entity")
        for id in atom.entities:
            yield Relation(atom.id, "MENTIONS", heads.get(id, id), ends, atom.start, atom.end, page=page)
    yield from theory.links
    for id, head in theory.restated.items():
        yield Relation(id, "SAME_AS", head, ("TheoryAtom", "TheoryAtom"), reason="restated")


def of_communities(theory: Theory) -> Iterator[Relation]:
    for community in theory.communities:
        yield from (Relation(id, "IN_COMMUNITY", community.id) for id in community.members)
        if community.parent:
            yield Relation(community.id, "IN_COMMUNITY", community.parent, ("Community", "Community"))
