"""Phase 5: claims that are stated more than once, and communities."""

import asyncio
import re
from collections import defaultdict
from collections.abc import Sequence
from itertools import combinations
from typing import Any

from ..graph import Graph
from ..models.questions import Question
from ..records import TheoryAtom
from ..rules import claim_key, is_negated, wording
from .asker import BATCH, Asker, clipped
from .communities import find_communities

ALIKE = 0.5  # a model is asked about two claims that share this much of their words
COMMON = 30  # a word in more claims than this does not lead to a question
INSTRUCTIONS = (
    'Each numbered item has two claims. Answer "same" only if they assert the same thing about the same '
    'subject, in the same direction. Otherwise answer "different".'
)
Opposed = set[frozenset[str]]  # pairs of atoms of which one attacks the other


async def fuse(graph: Graph, asker: Asker, seed: int) -> dict[str, Any]:
    """`restated` maps each claim that repeats an earlier one to that one."""
    opposed = {frozenset((link.source, link.target)) for link in graph.theory.links if link.type == "ATTACKS"}
    claims = [atom for atom in graph.theory.atoms if atom.role == "hypothesis"]
    restated = await asyncio.to_thread(_same_wording, graph, claims, opposed)
    if not asker.by_rules:
        distinct = [claim for claim in claims if claim.id not in restated]
        pairs = await asyncio.to_thread(_close_pairs, graph, distinct, opposed)
        joined = await _paraphrases(pairs[: asker.left * BATCH], asker)
        restated = {id: joined.get(head, head) for id, head in restated.items()} | joined
    return {"communities": await asyncio.to_thread(find_communities, graph, seed), "restated": restated}


def _same_wording(graph: Graph, claims: Sequence[TheoryAtom], opposed: Opposed) -> dict[str, str]:
    first: dict[tuple[str, str], str] = {}
    restated = {}
    for claim in claims:
        tenant = graph.part(claim.document_id).document.tenant
        head = first.setdefault((tenant, claim_key(claim.text) or claim.id), claim.id)
        if head != claim.id and {head, claim.id} not in opposed:
            restated[claim.id] = head
    return restated


def _close_pairs(
    graph: Graph, claims: Sequence[TheoryAtom], opposed: Opposed
) -> list[tuple[TheoryAtom, TheoryAtom]]:
    """Pairs in much the same words, closest first. They agree in tenant, numbers and negation."""
    words = [wording(claim.text).stems for claim in claims]
    holders = defaultdict(list)
    for n, claim in enumerate(claims):
        tenant = graph.part(claim.document_id).document.tenant
        kind = tenant, frozenset(re.findall(r"\d+", claim.text)), is_negated(claim.text)
        for word in words[n]:
            holders[kind, word].append(n)
    pairs = {pair for group in holders.values() if len(group) <= COMMON for pair in combinations(group, 2)}
    close = []
    for a, b in pairs:
        shared = len(words[a] & words[b]) / len(words[a] | words[b])
        if shared >= ALIKE and {claims[a].id, claims[b].id} not in opposed:
            close.append((-shared, a, b))
    return [(claims[a], claims[b]) for _, a, b in sorted(close)]


async def _paraphrases(pairs: Sequence[tuple[TheoryAtom, TheoryAtom]], asker: Asker) -> dict[str, str]:
    """Each claim that the model calls the same as an earlier one, with that one. They form no chains."""
    questions = [Question(f"{clipped(a.text)}\n{clipped(b.text)}", ("same", "different")) for a, b in pairs]
    joined = {}
    grouped = set()
    for (first, second), answer in zip(pairs, await asker.answers(INSTRUCTIONS, questions), strict=True):
        if answer == "same" and first.id not in joined and second.id not in grouped:
            joined[second.id] = first.id
            grouped |= {first.id, second.id}
    return joined
