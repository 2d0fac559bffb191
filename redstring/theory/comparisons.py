"""Phase 5: which claims of different documents agree, support each other or conflict."""

import asyncio
from collections import defaultdict
from collections.abc import Iterator, Sequence
from typing import Any

from more_itertools import map_reduce

from ..errors import log
from ..graph import Graph
from ..models.questions import Question
from ..records import AUTHOR, Relation, TheoryAtom
from ..rules import position, stands_alone
from .asker import Asker, clipped
from .pairing import PARTNERS, document_ranges, likely_pairs, nearby

INSTRUCTIONS = (
    "Each numbered item has two statements, A and B, each with the opening of the text that it is from. "
    'Answer "same" if they assert the same thing about the same subjects, though their figures may differ. '
    'Answer "conflict" if they answer the same question about the same subjects in opposite ways. '
    'Answer "A supports B" or "B supports A" if the one is a direct reason to believe the other. '
    'Otherwise answer "none", as when they are about different things, comparisons or outcomes.'
)
ANSWERS = ("same", "conflict", "A supports B", "B supports A", "none")
TOO_SMALL = "smollm"  # the default model and its smaller kin, which call unrelated claims a conflict
AtomPair = tuple[TheoryAtom, TheoryAtom]


async def compare(graph: Graph, asker: Asker) -> dict[str, Any]:
    """A model's verdict stays until a model gives another. Those of rules cost nothing, and are made anew."""
    verdicts = {_ends(verdict): verdict for verdict in graph.theory.verdicts if verdict.judge}
    own = sorted((atom for atom in graph.theory.atoms if atom.holder == AUTHOR), key=lambda a: a.document_id)
    tenants = map_reduce(own, lambda atom: graph.part(atom.document_id).document.tenant).values()
    is_too_small = TOO_SMALL in asker.run.server.name.lower()
    if is_too_small and len(graph.parts) > 1:
        log.warning(
            f"{asker.run.server.name} is too small to compare claims, so the rules did, "
            "and they find only plain contradictions: use a larger model"
        )
    if asker.by_rules or is_too_small:
        found = (verdict for atoms in tenants for verdict in _by_rules(graph, atoms))
        for verdict in await asyncio.to_thread(list, found):
            verdicts.setdefault(_ends(verdict), verdict)
    else:
        settled = {ends for ends, verdict in verdicts.items() if asker.has_paid(verdict.judge)}
        pairs = await asyncio.to_thread(_open_pairs, graph, [*tenants], settled, asker)
        questions = [Question(f"A: {_quoted(graph, a)}\nB: {_quoted(graph, b)}", ANSWERS) for a, b in pairs]
        answers = await asker.answers(INSTRUCTIONS, questions, "pair(s) of claims unjudged")
        for (a, b), answer in zip(pairs, answers, strict=True):
            if answer:
                verdicts[frozenset((a.id, b.id))] = _verdict(a, b, answer, asker.stamp)
    return {"compared": sorted(verdicts.values(), key=lambda verdict: verdict.key)}


def _ends(verdict: Relation) -> frozenset[str]:
    return frozenset((verdict.source, verdict.target))


def _open_pairs(
    graph: Graph, tenants: Sequence[Sequence[TheoryAtom]], settled: set[frozenset[str]], asker: Asker
) -> list[AtomPair]:
    """The likeliest first, and none between documents that this model has already compared in full."""
    finished = {id for id, stamp in graph.theory.finished("comparisons").items() if asker.has_paid(stamp)}
    scored = [(score, atoms[n], atoms[m]) for atoms in tenants for score, n, m in likely_pairs(graph, atoms)]
    scored.sort(key=lambda pair: (-pair[0], pair[1].text, pair[2].text))
    pairs: dict[frozenset[str], AtomPair] = {}
    for _, a, b in scored:
        ends = frozenset((a.id, b.id))
        if ends not in settled and not finished.issuperset((a.document_id, b.document_id)):
            pairs.setdefault(ends, (a, b))
    return list(pairs.values())


def _quoted(graph: Graph, atom: TheoryAtom) -> str:
    """A claim often leaves unsaid what its text is about."""
    opening = " ".join(graph.part(atom.document_id).document.text[:200].split())
    return f"{clipped(atom.text)}\n(Its text opens: {opening}…)"


def _verdict(a: TheoryAtom, b: TheoryAtom, answer: str, judge: str = "") -> Relation:
    """Evidence that says the same as a hypothesis supports it. Within a document, only "same" is news."""
    if answer == "same" and a.role != b.role:
        answer = "A supports B" if a.role == "evidence" else "B supports A"
    if answer != "same" and a.document_id == b.document_id:
        answer = "none"
    if answer == "B supports A":
        a, b = b, a
    return Relation(
        a.id, "COMPARED", b.id, reason="supports" if "supports" in answer else answer, judge=judge
    )


def _by_rules(graph: Graph, atoms: Sequence[TheoryAtom]) -> Iterator[Relation]:
    """The plain contradictions and repetitions between documents."""
    positions = {}
    topics: dict[object, dict[object, list[int]]] = defaultdict(lambda: defaultdict(list))
    for n, atom in enumerate(atoms):
        if stands_alone(atom.text) and (found := position(atom.text, atom.role)):
            positions[n] = found
            topics[found.topic][found.outcomes].append(n)
    documents = document_ranges(atoms)
    for n, found in positions.items():
        others = [m for numbers in topics[found.topic].values() for m in nearby(numbers, documents[n])]
        for m in [m for m in others if found.contradicts(positions[m])][:PARTNERS]:
            yield _verdict(atoms[n], atoms[m], "conflict")
        for m in [m for m in others if found == positions[m]][:1]:
            yield _verdict(atoms[n], atoms[m], "same")
