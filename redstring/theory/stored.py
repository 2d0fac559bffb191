"""The theory phases on stored documents: each runs only where the store lacks its results."""

from collections.abc import Sequence
from dataclasses import replace

from ..errors import BuildError
from ..extraction.extractor import Run
from ..graph import Graph
from ..records import Change, Community, Theory
from ..store import GraphWriter, Store
from ..store.counts import RESULTS
from .phases import PER_DOCUMENT, run_phases, undone


async def update_documents(graph: Graph, store: Store, run: Run, bars: bool, changes: list[Change]) -> Theory:
    """Phases 3 and 4 for a graph's documents. Gives their stored theory, and adds to `changes`."""
    phases = [phase for phase in run.settings.phases if phase in PER_DOCUMENT]
    ids = [part.document.id for part in graph.parts]
    if not phases or not ids:
        return Theory()
    stored = await store.read_documents(ids)
    for phase in phases:
        lacking = [part.document.id for part in undone(stored, phase, run)]
        if not lacking:
            continue
        is_all = len(lacking) == len(ids)
        before = stored if is_all else await store.read_documents(lacking)
        try:
            after = await save_theory(await run_phases(before, [phase], run, bars, keep_earlier=True), store)
        except BuildError as error:
            error.graph = replace(graph, theory=error.graph.theory)
            raise
        reason = f"its {RESULTS[phase]} were asked for again, of another model or with other settings"
        changes += (Change(source, "replaced", reason) for source in _with_losses(before, after.theory))
        stored = after if is_all else await store.read_documents(ids)
    return replace(stored.theory, communities=[])


async def update_tenant(tenant: str, store: Store, run: Run, bars: bool) -> Sequence[Community]:
    """Phases 5 and 6, on all that the store holds for a tenant. Gives its communities."""
    phases = [phase for phase in run.settings.phases if phase not in PER_DOCUMENT]
    if not phases:
        return []
    whole = await store.read_graph(tenant)
    for phase in phases:
        if undone(whole, phase, run):
            whole = await run_phases(whole, [phase], run, bars)
    whole = await save_theory(whole, store)
    return whole.theory.communities


async def save_theory(graph: Graph, store: GraphWriter) -> Graph:
    """Write the phases whose results did not come from this store, which may have newer ones by now."""
    theory = graph.theory
    name = getattr(store, "name", "")
    unsaved = tuple(phase for phase in theory.phases if not name or theory.saved.get(phase) != name)
    await store.write_theory(replace(graph, theory=replace(theory, phases=unsaved)))
    return replace(graph, theory=replace(theory, saved=dict.fromkeys(theory.phases, name)))


def _with_losses(before: Graph, new: Theory) -> list[str]:
    """The sources of the documents that no longer have some result that they had."""
    old = before.theory
    facts = {triple.key for triple in new.inferred}
    atoms = {(atom.id, atom.role) for atom in new.atoms}
    lost = [triple.source for triple in old.inferred if triple.key not in facts]
    lost += [id for id, text in old.descriptions.items() if new.descriptions.get(id) != text]
    lost += [atom.id for atom in old.atoms if (atom.id, atom.role) not in atoms]
    lost += [link.source for link in set(old.links) - set(new.links)]
    owner = {entity.id: part.document.id for part in before.parts for entity in part.entities}
    owner |= {atom.id: atom.document_id for atom in old.atoms}
    return sorted({before.part(owner[id]).document.source for id in lost})
