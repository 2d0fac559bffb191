"""Phase 5: communities of entities, and claims that are stated more than once."""

from __future__ import annotations

import asyncio
import re
from collections import Counter, defaultdict
from collections.abc import Sequence
from itertools import combinations
from typing import Any

from ..graph import Graph
from ..models.questions import Question
from ..records import Community, TheoryAtom, make_id
from .asking import BATCH, Asker, clipped
from .statements import HYPOTHESIS, claim_key, is_negated, stems

LARGEST = 10  # a community with more members is split, at the next level, if it can be
ALIKE, COMMON = 0.5, 30  # two claims share this much of their words, one of them in no more claims than that
INSTRUCTIONS = (
    'Each numbered item has two claims. Answer "same" only if they assert the same thing about the same '
    'subject, in the same direction. Otherwise answer "different".'
)


def communities(graph: Graph, seed: int) -> list[Community]:
    """Hierarchical Leiden over the facts. An entity with no fact is in no community."""
    from graspologic_native import hierarchical_leiden

    entities = {entity.id: entity for entity in graph.joined_entities}
    tenants = {part.document.id: part.document.tenant for part in graph.parts}
    degrees = Counter(id for t in graph.joined_triples for id in (t.source, t.target))
    # Entities go by their rank in connections, which is quick to sort and does not depend on a file's path.
    ranked = sorted((entities[id] for id in degrees), key=lambda e: (-degrees[e.id], e.name, e.id))
    rank, count = {entity.id: n for n, entity in enumerate(ranked)}, len(ranked)
    weights: dict[str, Counter[int]] = defaultdict(Counter)
    for t in graph.joined_triples:
        a, b = rank[t.source], rank[t.target]
        weights[tenants[ranked[a].document_id]][a * count + b if a < b else b * count + a] += 1
    found = []
    for tenant, pairs in weights.items():
        edges = [(str(pair // count), str(pair % count), float(pairs[pair])) for pair in sorted(pairs)]
        clusters = defaultdict(list)
        for entry in hierarchical_leiden(edges, max_cluster_size=LARGEST + 1, seed=seed):
            clusters[entry.level, entry.cluster, entry.parent_cluster].append(int(entry.node))
        ids: dict[int | None, str] = {None: ""}
        for (level, cluster, parent), ranks in sorted(clusters.items(), key=lambda item: item[0][:2]):
            members, label = (
                sorted(ranked[n].id for n in ranks),
                ", ".join(ranked[n].name for n in sorted(ranks)[:3]),
            )
            ids[cluster] = make_id(tenant, level, "".join(members))
            found.append(Community(ids[cluster], level, label, tenant, tuple(members), ids[parent]))
    return sorted(found, key=lambda c: (c.level, -len(c.members), c.id))


async def fuse(graph: Graph, asker: Asker | None, seed: int) -> dict[str, Any]:
    """`restated` maps each claim that repeats an earlier one to that one."""
    tenants = {part.document.id: part.document.tenant for part in graph.parts}
    opposed = {frozenset((link.source, link.target)) for link in graph.theory.links if link.type == "ATTACKS"}
    claims = [atom for atom in graph.theory.atoms if atom.role == HYPOTHESIS]
    first: dict[Any, str] = {}
    restated = {}
    for atom, key in zip(
        claims, await asyncio.to_thread(lambda: [claim_key(a.text) for a in claims]), strict=True
    ):
        head = first.setdefault((tenants[atom.document_id], key or atom.id), atom.id)
        if head != atom.id and {head, atom.id} not in opposed:
            restated[atom.id] = head
    if asker and not asker.by_rules:
        close = await asyncio.to_thread(_close, [atom for atom in claims if atom.id not in restated])
        pairs = [(a, b) for a, b in close if tenants[a.document_id] == tenants[b.document_id]]
        pairs = [(a, b) for a, b in pairs if {a.id, b.id} not in opposed][: asker.left * BATCH]
        questions = [
            Question(f"{clipped(a.text)}\n{clipped(b.text)}", ("same", "different")) for a, b in pairs
        ]
        joined: dict[str, str] = {}
        for (a, b), answer in zip(pairs, await asker.answers(INSTRUCTIONS, questions), strict=True):
            # No chains: each member was compared with its head.
            if answer == "same" and not {a.id, b.id} & joined.keys() and b.id not in joined.values():
                joined[b.id] = a.id
        restated = {id: joined.get(head, head) for id, head in restated.items()} | joined
    return {"communities": await asyncio.to_thread(communities, graph, seed), "restated": restated}


def _close(claims: Sequence[TheoryAtom]) -> list[tuple[TheoryAtom, TheoryAtom]]:
    """Pairs in much the same words, closest first. They agree in their numbers and in negation."""
    words, holders = [set(stems(claim.text)) for claim in claims], defaultdict(list)
    for n, claim in enumerate(claims):
        kind = is_negated(claim.text), frozenset(re.findall(r"\d+", claim.text))
        for word in words[n]:
            holders[kind, word].append(n)
    pairs = {pair for group in holders.values() if len(group) <= COMMON for pair in combinations(group, 2)}
    scored = sorted((-len(words[a] & words[b]) / len(words[a] | words[b]), a, b) for a, b in pairs)
    return [(claims[a], claims[b]) for score, a, b in scored if -score >= ALIKE]
