"""Phase 4, argument mining: which atoms support or attack which."""

import asyncio
import heapq
from collections import defaultdict
from collections.abc import Iterator, Sequence
from itertools import groupby
from typing import Any

from ..graph import Graph
from ..models.questions import Question
from ..records import Relation, TheoryAtom
from ..rules import is_objection, stance, wording
from .asker import Asker, clipped
from .atoms import STANCES, find_atoms
from .pairing import tf_idf

NEAR = 15  # atoms; evidence usually stands closer than this to its claim
NEARNESS = 0.3  # what standing side by side adds to two atoms' cosine
LIKELY = {"evidence": 0.25, "hypothesis": 0.45}  # the score from which an atom is put to a hypothesis
COMMON = 100  # a word in more hypotheses than this does not lead to candidates
INSTRUCTIONS = (
    'Each numbered item has a claim and a statement from one document. Answer "supports" if the statement '
    'is a reason to believe the claim, "attacks" if it is a reason to doubt it, and otherwise "none".'
)
Pair = tuple[float, TheoryAtom, TheoryAtom]  # a score, an atom, and the hypothesis that it may bear on


async def mine(graph: Graph, asker: Asker) -> dict[str, Any]:
    atoms, links = await find_atoms(graph, asker)
    documents = groupby(atoms, key=lambda atom: atom.document_id)
    found = (pair for _, its_atoms in documents for pair in _pairs(list(its_atoms), asker.by_rules))
    pairs = await asyncio.to_thread(sorted, found, key=lambda pair: -pair[0])
    if asker.by_rules:
        answers = [stance(source.text, target.text) for _, source, target in pairs]
    else:
        texts = [f"Claim: {clipped(b.text, 300)}\nStatement: {clipped(a.text, 300)}" for _, a, b in pairs]
        answers = await asker.answers(INSTRUCTIONS, [Question(text, (*STANCES, "none")) for text in texts])
    for (_, source, target), answer in zip(pairs, answers, strict=True):
        if answer in STANCES:
            links.append(Relation(source.id, STANCES[answer], target.id))
    atoms.sort(key=lambda atom: (graph.part(atom.document_id).document.source, atom.start))
    return {"atoms": atoms, "links": sorted(set(links), key=lambda link: link.key), "restated": {}}


def _pairs(atoms: Sequence[TheoryAtom], by_rules: bool) -> Iterator[Pair]:
    """Each atom of a document with the hypotheses that it is most likely to bear on."""
    for n, scores in enumerate(_scores(atoms)):
        source = atoms[n]
        if source.is_reported_view:
            continue
        objects = is_objection(source.text)
        likely = []
        for other, score in scores.items():
            # A hypothesis leads on to later ones or objects to earlier ones, so no pair props itself up.
            is_in_order = source.role == "evidence" or (other < n if objects else other > n)
            if atoms[other].is_reported_view and not is_in_order:
                is_in_order = not by_rules or stance(source.text, atoms[other].text) == "attacks"
            # A model that read a chunk has already said all that it saw within it.
            is_open = by_rules or atoms[other].chunk_id != source.chunk_id
            if is_in_order and is_open and score >= LIKELY[source.role]:
                likely.append((score, other))
        for score, other in heapq.nlargest(1 if by_rules else 2, likely):
            yield score, source, atoms[other]


def _scores(atoms: Sequence[TheoryAtom]) -> Iterator[dict[int, float]]:
    """For each atom, a score for each hypothesis that is near it or shares its words, by their indexes."""
    vectors = tf_idf([sorted(wording(atom.text).stems.union(atom.entities)) for atom in atoms])
    holders = defaultdict(list)
    for n, atom in enumerate(atoms):
        if atom.role == "hypothesis":
            for word in vectors[n]:
                holders[word].append(n)
    for n, vector in enumerate(vectors):
        scores: dict[int, float] = defaultdict(float)
        for word, weight in vector.items():
            if len(holders[word]) <= COMMON:
                for other in holders[word]:
                    scores[other] += weight * vectors[other][word]
        for other in range(max(0, n - NEAR), min(len(atoms), n + NEAR)):
            if atoms[other].role == "hypothesis":
                scores[other] += NEARNESS * (1 - abs(other - n) / NEAR)
        yield scores
