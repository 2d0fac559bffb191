"""Running the theory phases on a graph, each under its cap on calls."""

import asyncio
from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import replace
from math import ceil
from typing import Any

from ..extraction.extractor import Run
from ..extraction.provenance import provenance_of
from ..graph import DocumentGraph, Graph
from ..records import Theory, make_id
from ..settings import Settings
from . import arguments, comparisons, descriptions, fusion, hypotheses, relations
from .asker import Asker

PER_DOCUMENT = {
    "relations": relations.infer,
    "descriptions": descriptions.describe,
    "arguments": arguments.mine,
}
# The default cap, in calls for each chunk or 3,000 characters: what a phase costs grows with the text alone.
CALLS_A_CHUNK = {
    "relations": 1,
    "descriptions": 1,
    "arguments": 4,
    "comparisons": 3,
    "communities": 1,
    "strengths": 0,
}


def call_cap(phase: str, settings: Settings, chunk_lengths: Iterable[int]) -> int:
    """The most calls that a phase makes."""
    if settings.max_calls is not None and CALLS_A_CHUNK[phase]:
        return settings.max_calls
    return CALLS_A_CHUNK[phase] * sum(ceil(length / 3000) for length in chunk_lengths)


async def run_phases(
    graph: Graph, phases: Sequence[str], run: Run, bars: bool, keep_earlier: bool = False
) -> Graph:
    """The graph with these phases' results. A failed call is raised when its phase ends.

    With `keep_earlier`, a phase that is cut short only adds to the results that the graph has.
    """
    settings = run.settings
    for phase in phases:
        cap = call_cap(phase, settings, (len(chunk.text) for part in graph.parts for chunk in part.chunks))
        if settings.max_calls is not None:
            cap -= run.phase_calls[phase]
        asker = Asker(run, phase, cap, bars)
        if phase == "strengths":
            found = await asyncio.to_thread(hypotheses.weigh, graph, settings.semantics, settings.base)
        elif phase == "comparisons":
            found = await comparisons.compare(graph, asker)
        elif phase == "communities":
            found = await fusion.fuse(graph, asker, settings.seed)
        else:
            found = await PER_DOCUMENT[phase](graph, asker)
        run.phase_calls[phase] += cap - asker.left

        limit = ""  # what cut the phase short
        if asker.failures:
            limit = "failed"
        elif asker.skipped or (asker.is_full and phase in ("relations", "descriptions")):
            limit = str(settings.max_calls)
        if limit and keep_earlier:
            found = _with_earlier(graph.theory, found)

        theory = graph.theory.after(phase, found)
        stamp = f"{_stamp(theory, phase, run)}/{limit}\n{provenance_of(run, phase)}"
        done = {**theory.done, phase: {part.document.id: stamp for part in graph.parts}}
        graph = replace(graph, theory=replace(theory, done=done))
        asker.report(graph)
    return graph


def undone(graph: Graph, phase: str, run: Run) -> list[DocumentGraph]:
    """The documents of a stored graph on which this model has yet to run a phase, as far as is asked."""
    settings = run.settings
    is_stale = phase == "communities" and any(community.stale for community in graph.theory.communities)
    if phase == "strengths" or is_stale or not run.server.identity or not settings.cache:
        return list(graph.parts)
    stamp = _stamp(graph.theory, phase, run)
    stamps = graph.theory.done.get(phase, {})
    found = []
    for part in graph.parts:
        enough = [f"{stamp}/", f"{stamp}/{settings.max_calls}"]
        if phase != "communities" or not (settings.seed or run.session):
            enough.append(part.model)  # the stamp in a store of schema 1
        if stamps.get(part.document.id, "?").partition("\n")[0] not in enough:
            found.append(part)
    return found


def _stamp(theory: Theory, phase: str, run: Run) -> str:
    """A hash of all that decides a phase's results, besides the documents and the cap."""
    how: list[object] = [run.server.identity, run.settings.repeat]
    if phase == "relations":
        how.append(run.settings.relations)
    if phase == "communities":  # with the size of the results, so that a loss of some is noticed
        members = sum(len(community.members) for community in theory.communities)
        how += [run.settings.seed, members, len(theory.restated)]
        how += sorted(Counter(verdict.reason for verdict in theory.compared).items())
        if run.session:  # which an earlier release did not ask for
            how.append("summaries")
    return make_id(*how)[:12]


def _with_earlier(earlier: Theory, found: dict[str, Any]) -> dict[str, Any]:
    """Facts and descriptions join the earlier ones. A document has the fuller of its sets of atoms."""
    if "inferred" in found:
        facts = {triple.key: triple for triple in (*earlier.inferred, *found["inferred"])}
        return {"inferred": [facts[key] for key in sorted(facts)]}
    if "descriptions" in found:
        return {"descriptions": {**earlier.descriptions, **found["descriptions"]}}
    atoms = []
    links = []
    old = _arguments_by_document(earlier)
    new = _arguments_by_document(Theory(atoms=found["atoms"], links=found["links"]))
    for id in new | old:
        its_atoms, its_links = max(new[id], old[id], key=lambda both: len(both[0]) + len(both[1]))
        atoms += its_atoms
        links += its_links
    return found | {"atoms": atoms, "links": links}


def _arguments_by_document(theory: Theory) -> dict[str, tuple[list[Any], list[Any]]]:
    """Each document's atoms and links."""
    found: dict[str, tuple[list[Any], list[Any]]] = defaultdict(lambda: ([], []))
    owner = {atom.id: atom.document_id for atom in theory.atoms}
    for atom in theory.atoms:
        found[atom.document_id][0].append(atom)
    for link in theory.links:
        found[owner[link.source]][1].append(link)
    return found
