"""Phase 4, argument mining: which atoms support or attack which."""

from __future__ import annotations

import asyncio
import heapq
import math
from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from typing import Any

from ..graph import Graph
from ..models.questions import Question
from ..records import Relation, TheoryAtom
from .asking import Asker, clipped
from .atoms import STANCES, find_atoms
from .statements import EVIDENCE, HYPOTHESIS, NEITHER, opposes, stems

NEAR = 1500  # characters; evidence usually stands about this close to its claim
NEARNESS, PARAGRAPH = 0.2, 0.1  # what standing side by side, and in one paragraph, add to two atoms' cosine
LIKELY = {EVIDENCE: 0.25, HYPOTHESIS: 0.45}  # the score from which an atom is put to a hypothesis
COMMON = 100  # a word in more hypotheses than this does not lead to candidates
INSTRUCTIONS = (
    'Each numbered item has a claim and a statement from one document. Answer "supports" if the statement '
    'is a reason to believe the claim, "attacks" if it is a reason to doubt it, and otherwise "none".'
)


async def mine(graph: Graph, asker: Asker) -> dict[str, Any]:
    by_document, links = await find_atoms(graph, asker)
    # A model that read a chunk has already said all that it saw within it.
    documents = zip(graph.parts, by_document, strict=True)
    found = (pair for part, atoms in documents for pair in _pairs(part.document.text, atoms, asker.by_rules))
    pairs = await asyncio.to_thread(list, found)
    pairs.sort(key=lambda pair: -pair[0])
    settled, asked = {}, {}
    for _, source, target in pairs:
        stance = "attacks" if opposes(source.text, target.text) else "supports"
        if asker.by_rules and source.chunk_id == target.chunk_id and stance == "supports":
            settled[source.id, target.id] = stance
        else:
            text = f"Claim: {clipped(target.text, 300)}\nStatement: {clipped(source.text, 300)}"
            asked[source.id, target.id] = Question(text, (*STANCES, NEITHER), by_rule=stance)
    answers = settled | dict(zip(asked, await asker.answers(INSTRUCTIONS, list(asked.values())), strict=True))
    links += [Relation(a, STANCES[answer], b) for (a, b), answer in answers.items() if answer in STANCES]
    atoms = [atom for atoms in by_document for atom in atoms]
    atoms.sort(key=lambda atom: (graph.part(atom.document_id).document.source, atom.start))
    return {"atoms": atoms, "links": sorted(set(links), key=lambda link: link.key), "restated": {}}


def _pairs(
    text: str, atoms: Sequence[TheoryAtom], by_rules: bool
) -> Iterator[tuple[float, TheoryAtom, TheoryAtom]]:
    """Each atom with the hypotheses that it is most likely to bear on: those near it, or in its words."""
    vectors = _tf_idf([[*stems(atom.text), *atom.entities] for atom in atoms])
    holders, hypotheses = defaultdict(list), [n for n, atom in enumerate(atoms) if atom.role == HYPOTHESIS]
    for n in hypotheses:
        for word in vectors[n]:
            holders[word].append(n)
    for n, source in enumerate(atoms):
        scores: dict[int, float] = defaultdict(float)
        for word, weight in vectors[n].items():
            for other in holders[word] if len(holders[word]) <= COMMON else ():
                scores[other] += weight * vectors[other][word]
        for other in range(max(0, n - 15), min(len(atoms), n + 15)):
            if atoms[other].role == HYPOTHESIS:
                scores[other] += NEARNESS * max(0, 1 - abs(atoms[other].start - source.start) / 2 / NEAR)
                first, second = sorted((source.start, atoms[other].start))
                scores[other] += PARAGRAPH * (text.find("\n\n", first, second) < 0)
        # A hypothesis leads on to later ones or objects to earlier ones, so that no pair props itself up.
        objects = opposes(source.text, "")
        allowed = (
            other
            for other, score in scores.items()
            if (source.role == EVIDENCE or (other < n if objects else other > n))
            and score >= LIKELY[source.role]
            and (by_rules or atoms[other].chunk_id != source.chunk_id)
        )
        for other in heapq.nlargest(1 if by_rules else 2, allowed, key=lambda other: (scores[other], other)):
            yield scores[other], source, atoms[other]


def _tf_idf(texts: Sequence[Sequence[str]]) -> list[dict[str, float]]:
    counts = Counter(word for words in texts for word in set(words))
    weighted = [{word: math.log(1 + len(texts) / counts[word]) for word in words} for words in texts]
    lengths = [math.hypot(*weights.values()) for weights in weighted]
    return [
        {w: x / length for w, x in weights.items()} for weights, length in zip(weighted, lengths, strict=True)
    ]
