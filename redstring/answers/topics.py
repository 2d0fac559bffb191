"""The part of a graph that is about a topic."""

from collections.abc import Callable, Iterator
from dataclasses import replace
from typing import Any

from ..errors import InputError
from ..graph import DocumentGraph, Graph
from ..records import RELATED, Community, Theory, TheoryAtom, Triple
from ..rules import searchable, topic_words

REACH = 300  # characters
type Test = Callable[[str], bool]


def about(graph: Graph, topic: str, embedder: Any) -> Graph:
    """What `Graph.about` gives."""
    if not isinstance(topic, str) or not topic_words(topic):
        raise InputError(f"a topic is a word or a few, not {topic!r:.60}")
    words = topic_words(topic)

    def has_words(text: str) -> bool:
        text = searchable(text)
        for word in words:  # noqa: SIM110  (twice as fast as `all`, and every name comes here)
            if not word.count(text, 1):
                return False
        return True

    entities = [entity for part in graph.parts for entity in part.entities]
    named = [e for e in entities if has_words(e.name) or any(map(has_words, e.aliases))]
    if embedder is not None or any(part.embedder for part in graph.parts):
        from .meaning import near_in_meaning  # whose clients take longer to import than the rest takes to run

        named += near_in_meaning(graph, entities, named, topic, embedder)
    subjects = _whole_groups(graph, {entity.id for entity in named})
    worded = {chunk.id for part in graph.parts for chunk in part.chunks if has_words(chunk.text)}
    facts = _facts(graph, subjects, worded, has_words)
    claims = _claims(graph.theory, subjects, has_words)

    stating = {fact.chunk_id for fact in facts} | {claim.chunk_id for claim in claims}
    chunks = worded | stating
    chunks |= {m.chunk_id for part in graph.parts for m in part.mentions if m.entity_id in subjects}
    neighbours = {id for fact in facts for id in (fact.source, fact.target)}
    neighbours |= {id for claim in claims for id in claim.entities}
    neighbours |= set(_named_beside(graph, worded - stating, has_words))
    return _smaller(graph, topic, subjects | neighbours, chunks, facts, claims)


def _whole_groups(graph: Graph, ids: set[str]) -> set[str]:
    """These entities, and all that were joined to any of them."""
    heads = {graph.heads.get(id, id) for id in ids}
    return heads | {id for id, head in graph.heads.items() if head in heads}


def _facts(graph: Graph, subjects: set[str], worded: set[str], has_words: Test) -> list[Triple]:
    """Every statement of each fact that has a subject at one end, or a sentence with the words."""
    stated = [*(fact for part in graph.parts for fact in part.triples), *graph.theory.inferred]
    head = graph.heads.get

    def key(fact: Triple) -> tuple[str, str, str]:
        return head(fact.source, fact.source), fact.predicate, head(fact.target, fact.target)

    keys = {key(fact) for fact in stated if fact.chunk_id in worded and has_words(fact.sentence)}
    # A vague fact is hidden by a worded one between the same two, so that must come along.
    vague = {frozenset((a, b)) for a, predicate, b in keys if predicate == RELATED}
    ends = _whole_groups(graph, {id for a, _, b in keys for id in (a, b)})

    def is_stated_on_topic(fact: Triple) -> bool:
        a, predicate, b = key(fact)
        return (a, predicate, b) in keys or frozenset((a, b)) in vague

    return [
        fact
        for fact in stated
        if fact.source in subjects
        or fact.target in subjects
        or (fact.source in ends and is_stated_on_topic(fact))
    ]


def _claims(theory: Theory, subjects: set[str], has_words: Test) -> list[TheoryAtom]:
    """The atoms that name a subject or have the words, with what restates, supports or attacks them."""
    first = {atom.id: theory.restated.get(atom.id, atom.id) for atom in theory.atoms}
    found = {first[a.id] for a in theory.atoms if not subjects.isdisjoint(a.entities) or has_words(a.text)}
    supporting = {source for source, target in theory.pairs("SUPPORTS") if target in found}
    in_conflict = {id for pair in theory.pairs("ATTACKS") if not found.isdisjoint(pair) for id in pair}
    kept = found | supporting | in_conflict
    return [atom for atom in theory.atoms if first[atom.id] in kept]


def _named_beside(graph: Graph, chunks: set[str], has_words: Test) -> Iterator[str]:
    """Where no fact or claim was found, the entities between the same two full stops as the words."""
    for part in graph.parts:
        text = part.document.text
        for mention in part.mentions:
            if mention.chunk_id in chunks:
                before = text[max(0, mention.start - REACH) : mention.start].rpartition(". ")[2]
                after = text[mention.start : mention.end + REACH].partition(". ")[0]
                if has_words(before + after):
                    yield mention.entity_id


def _smaller(
    graph: Graph, topic: str, ids: set[str], chunks: set[str], facts: list[Triple], claims: list[TheoryAtom]
) -> Graph:
    """The graph with only these records. An entity keeps its id and name, so its head comes along."""
    members = _whole_groups(graph, ids)
    heads = {graph.heads.get(id, id) for id in ids}
    stated = {id(fact) for fact in facts}
    with_claims = {claim.document_id for claim in claims}

    def cut_down(part: DocumentGraph) -> DocumentGraph:
        own = [chunk for chunk in part.chunks if chunk.id in chunks]
        return replace(
            part,
            chunks=own,
            failed={chunk.index: part.failed[chunk.index] for chunk in own if chunk.index in part.failed},
            entities=[entity for entity in part.entities if entity.id in members],
            mentions=[m for m in part.mentions if m.chunk_id in chunks and m.entity_id in members],
            triples=[fact for fact in part.triples if id(fact) in stated],
            merges=[merge for merge in part.merges if merge.entity_id in members],
            topic=topic,
        )

    needed = {e.document_id for part in graph.parts for e in part.entities if e.id in heads or e.id in ids}
    needed |= {chunk.document_id for part in graph.parts for chunk in part.chunks if chunk.id in chunks}
    needed |= with_claims
    parts = [cut_down(part) for part in graph.parts if part.document.id in needed]
    kept = {entity.id for part in parts for entity in part.entities}
    atoms = {claim.id for claim in claims}
    theory = graph.theory
    theory = replace(
        theory,
        inferred=[fact for fact in theory.inferred if id(fact) in stated],
        descriptions={id: text for id, text in theory.descriptions.items() if id in members},
        atoms=claims,
        links=[link for link in theory.links if link.source in atoms and link.target in atoms],
        compared=[pair for pair in theory.compared if pair.source in atoms and pair.target in atoms],
        restated={id: first for id, first in theory.restated.items() if id in atoms},
        communities=list(_communities(theory, kept)),
    )
    links = [link for link in graph.links if link.entity_id in kept]
    return replace(graph, parts=parts, links=links, theory=theory, changes=())


def _communities(theory: Theory, kept: set[str]) -> Iterator[Community]:
    """One that has lost members also loses its summary, which would speak of them."""
    for community in theory.communities:
        members = tuple(id for id in community.members if id in kept)
        if members == community.members:
            yield community
        elif members:
            yield replace(community, members=members, summary=None)
