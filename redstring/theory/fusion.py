"""Phase 5: claims that are stated more than once, and communities."""

import asyncio
from collections import defaultdict
from collections.abc import Iterator
from typing import Any

from ..graph import Graph
from ..rules import claim_key, is_negated, stands_alone
from .asker import Asker
from .communities import find_communities
from .summaries import summarise


async def fuse(graph: Graph, asker: Asker, seed: int) -> dict[str, Any]:
    communities = await asyncio.to_thread(find_communities, graph, seed)
    restated = await asyncio.to_thread(_restated, graph)
    return {"communities": await summarise(graph, communities, asker), "restated": restated}


def _restated(graph: Graph) -> dict[str, str]:
    """Each claim that repeats an earlier one, with that one. No group has two claims that conflict."""
    atoms = graph.theory.atoms
    number = {atom.id: n for n, atom in enumerate(atoms)}
    opponents = defaultdict(set)  # of each group, by its first atom
    for link in graph.theory.arguments:
        if link.type == "ATTACKS":
            opponents[number[link.source]].add(number[link.target])
            opponents[number[link.target]].add(number[link.source])
    pairs = list(_same_wording(graph))
    for verdict in graph.theory.verdicts:
        first, second = sorted((number[verdict.source], number[verdict.target]))
        if verdict.reason == "same" and is_negated(atoms[first].text) == is_negated(atoms[second].text):
            pairs.append((first, second))
    heads: dict[int, int] = {}
    for first, second in sorted(pairs, key=lambda pair: pair[::-1]):
        head = heads.get(first, first)
        if second not in heads and second not in opponents[head]:
            heads[second] = head
            opponents[head] |= opponents[second]
    return {atoms[n].id: atoms[head].id for n, head in heads.items()}


def _same_wording(graph: Graph) -> Iterator[tuple[int, int]]:
    """The number of each hypothesis that has an earlier one's words and holder, after that one's."""
    firsts: dict[tuple[str, ...], int] = {}
    for n, atom in enumerate(graph.theory.atoms):
        if atom.role == "hypothesis" and (key := claim_key(atom.text)):
            document = graph.part(atom.document_id).document
            within = document.tenant if stands_alone(atom.text) else document.id
            first = firsts.setdefault((within, atom.holder, key), n)
            if first != n:
                yield first, n
