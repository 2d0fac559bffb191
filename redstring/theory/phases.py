"""The theory phases as functions from graph to graph."""

from __future__ import annotations

import asyncio
from collections import Counter, defaultdict
from collections.abc import Awaitable, Iterable, Mapping, Sequence
from contextlib import AsyncExitStack
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any, Protocol

from ..errors import InputError, require_count
from ..extraction.extractor import AnyModel
from ..extraction.pipeline import ExtractionPipeline, Run
from ..graph import DocumentGraph, Graph
from ..models.local import LocalModel
from ..models.questions import Question
from ..records import Relation, Theory, TheoryAtom, make_id
from . import arguments, descriptions, fusion, relations, weighing
from .asking import BATCH, Asker
from .strengths import argument_strengths

PHASES = {"relations": 3, "descriptions": 4, "arguments": 4, "communities": 5, "strengths": 6}
ASKING = {"relations": relations.infer, "descriptions": descriptions.describe, "arguments": arguments.mine}
PER_DOCUMENT, CORPUS_WIDE = [*PHASES][:3], [*PHASES][3:]
# The default cap, in calls for each chunk or 3,000 characters: what a phase costs grows with the text alone.
CALLS_A_CHUNK = {"relations": 1, "descriptions": 1, "arguments": 4, "communities": 1, "strengths": 0}


class TheoryStore(Protocol):
    async def write_theory(self, graph: Graph) -> None: ...


@dataclass(frozen=True)
class Phases:
    """Which phases run, and how. See docs/theory.md."""

    phases: Any = 2  # the number of the last, "all", or names
    max_calls: int | None = None  # for each phase
    seed: int = 0
    semantics: str = "quadratic"
    base: float | Mapping[str, float] = weighing.BASE

    @classmethod
    def take(cls, settings: dict[str, Any]) -> Phases:
        """The phases that these keywords ask for. They are taken out of `settings`."""
        return cls(**{name: settings.pop(name) for name in cls.__dataclass_fields__ if name in settings})

    def __post_init__(self) -> None:
        chosen = 6 if self.phases == "all" else self.phases
        if isinstance(chosen, int) and 2 <= chosen <= 6:
            chosen = [name for name, number in PHASES.items() if number <= chosen]
        chosen = list(chosen) if isinstance(chosen, Iterable) and not isinstance(chosen, str) else [chosen]
        if wrong := [name for name in chosen if not isinstance(name, str) or name not in PHASES]:
            raise InputError(
                f'phases must be 2 to 6, "all", or some of {", ".join(PHASES)}, not {wrong[0]!r}'
            )
        object.__setattr__(self, "phases", tuple(name for name in PHASES if name in chosen))
        require_count("max_calls", 0 if self.max_calls is None else self.max_calls, 0)
        require_count("seed", self.seed, 0)
        bases = self.base if isinstance(self.base, Mapping) else {"every atom": self.base}
        argument_strengths(bases, (), (), self.semantics)  # refuses bad ones before any time is spent

    @cached_property
    def spent(self) -> Counter[str]:
        """The calls of each phase so far: `max_calls` holds across all the batches of a build."""
        return Counter()

    def cap(self, phase: str, chunk_lengths: Iterable[int]) -> int:
        if self.max_calls is not None and CALLS_A_CHUNK[phase]:
            return self.max_calls - self.spent[phase]
        return CALLS_A_CHUNK[phase] * sum(-(-length // 3000) for length in chunk_lengths)

    def undone(self, graph: Graph, phase: str, run: Run) -> list[DocumentGraph]:
        """The documents of a stored graph on which this model has yet to run a phase, as far as is asked."""
        is_stale = phase == "communities" and any(c.stale for c in graph.theory.communities)
        if phase == "strengths" or is_stale or not run.server.identity:
            return list(graph.parts)
        by = self._stamp(graph, phase, run)
        stamps = graph.theory.done.get(phase, {})
        found = []
        for part in graph.parts:
            enough = [f"{by}/", f"{by}/{self.max_calls}"]
            if phase != "communities" or not self.seed:
                enough.append(part.model)  # the stamp in a store of schema 1
            if stamps.get(part.document.id) not in enough:
                found.append(part)
        return found

    def _stamp(self, graph: Graph, phase: str, run: Run | None) -> str:
        """A hash of all that decides a phase's results, besides the documents and the cap."""
        how: list[object] = [run.server.identity, run.settings.repeat] if run else []
        if phase == "relations" and run:
            how.append(run.settings.relations)
        if phase == "communities":  # with the size of the results, so that a loss of some is noticed
            members = sum(len(community.members) for community in graph.theory.communities)
            how += [self.seed, members, len(graph.theory.restated)]
        return make_id(*how)[:12]

    async def run(
        self,
        graph: Graph,
        names: Sequence[str],
        run: Run | None,
        progress: bool,
        allow_partial: bool,
        keep_earlier: bool = False,
    ) -> Graph:
        """Those of `names` that were chosen, in order. A failed call is raised when its phase ends.

        With `keep_earlier`, a phase that is cut short only adds to the results that the graph has.
        """
        for phase in (name for name in self.phases if name in names):
            cap = self.cap(phase, (len(chunk.text) for part in graph.parts for chunk in part.chunks))
            asker = _WatchedAsker(run, phase, cap, progress) if run else None
            if phase == "strengths":
                found = await asyncio.to_thread(weighing.weigh, graph, self.semantics, self.base)
            elif phase == "communities":
                found = await fusion.fuse(graph, asker, self.seed)
            else:
                assert asker
                found = await ASKING[phase](graph, asker)
            self.spent[phase] += cap - asker.left if asker else 0
            limit = ""
            if asker and asker.failures:
                limit = "failed"
            elif asker and (asker.skipped or (asker.is_full and phase != "arguments")):
                limit = str(self.max_calls)
            if limit and keep_earlier and phase in ASKING:
                found = _with_earlier(graph.theory, found)
            graph = replace(graph, theory=graph.theory.after(phase, found))
            stamp = f"{self._stamp(graph, phase, run)}/{limit}"
            done = {**graph.theory.done, phase: {part.document.id: stamp for part in graph.parts}}
            graph = replace(graph, theory=replace(graph.theory, done=done))
            if asker:
                asker.report(graph, allow_partial)
        return graph


class _WatchedAsker(Asker):
    is_full = False  # whether a phase had questions for all the calls that it was allowed

    async def answers(self, instructions: str, questions: Sequence[Question]) -> list[str | None]:
        self.is_full = len(questions) >= self.left * BATCH
        return await super().answers(instructions, questions)


def _with_earlier(earlier: Theory, found: dict[str, Any]) -> dict[str, Any]:
    """Facts and descriptions join the earlier ones. A document has the fuller of its sets of atoms."""
    if "inferred" in found:
        facts = {triple.key: triple for triple in (*earlier.inferred, *found["inferred"])}
        return {"inferred": [facts[key] for key in sorted(facts)]}
    if "descriptions" in found:
        return {"descriptions": {**earlier.descriptions, **found["descriptions"]}}
    old = _arguments_by_document(earlier.atoms, earlier.links)
    new = _arguments_by_document(found["atoms"], found["links"])
    records = [record for id in new | old for record in max(new[id], old[id], key=len)]
    atoms = [record for record in records if isinstance(record, TheoryAtom)]
    return found | {"atoms": atoms, "links": [record for record in records if isinstance(record, Relation)]}


def _arguments_by_document(
    atoms: Sequence[TheoryAtom], links: Sequence[Relation]
) -> dict[str, list[TheoryAtom | Relation]]:
    found: dict[str, list[TheoryAtom | Relation]] = defaultdict(list)
    owner = {atom.id: atom.document_id for atom in atoms}
    for atom in atoms:
        found[atom.document_id].append(atom)
    for link in links:
        found[owner[link.source]].append(link)
    return found


async def save_theory(graph: Graph, store: TheoryStore) -> Graph:
    """Write the phases whose results did not come from this store, which may have newer ones by now."""
    theory = graph.theory
    name = getattr(store, "name", None)
    unsaved = [phase for phase in theory.phases if not name or theory.saved.get(phase) != name]
    await store.write_theory(replace(graph, theory=replace(theory, phases=tuple(unsaved))))
    return replace(graph, theory=replace(theory, saved=dict.fromkeys(theory.phases, name or "")))


async def _alone(
    phase: str, graph: Graph, model: AnyModel | None, store: TheoryStore | None, options: Any
) -> Graph:
    if not isinstance(graph, Graph):
        raise InputError(
            f"a phase takes the Graph that build_graph or store.read_graph gives, not {type(graph)}"
        )
    if store is not None and not hasattr(store, "write_theory"):
        raise InputError(f"store must be what open_store gives, or a GraphWriter, not {type(store)}")
    settings = {name: graph.settings[name] for name in ("concurrency", "relations") if name in graph.settings}
    settings |= options | {"phases": [phase]}
    chosen, how = (
        Phases.take(settings),
        (settings.pop("progress", True), settings.pop("allow_partial", False)),
    )
    async with AsyncExitStack() as stack:
        if isinstance(store, Awaitable):
            await store
        if not model and phase not in CORPUS_WIDE:
            model = stack.enter_context(LocalModel())
        run = (
            await stack.enter_async_context(ExtractionPipeline(model, **settings).start()) if model else None
        )
        graph = await chosen.run(graph, [phase], run, *how)
    graph = replace(graph, call_log=[*graph.call_log, *run.caller.log]) if run else graph
    return graph if store is None else await save_theory(graph, store)


async def infer_relations(
    graph: Graph, *, model: AnyModel | None = None, store: TheoryStore | None = None, **options: Any
) -> Graph:
    """Phase 3. The graph with the `candidates` that the model verifies, as facts that are marked inferred.

    `options` are `max_calls`, `concurrency`, `limiter`, `cache`, `replies`, `relations`, `allow_partial`
    and `progress`.

    >>> graph = await infer_relations(graph, model=model, store=store, max_calls=10)
    """
    return await _alone("relations", graph, model, store, options)


async def describe_entities(
    graph: Graph, *, model: AnyModel | None = None, store: TheoryStore | None = None, **options: Any
) -> Graph:
    """Phase 4. The graph with a description of each entity that recurs. Options are `infer_relations`'s."""
    return await _alone("descriptions", graph, model, store, options)


async def mine_arguments(
    graph: Graph, *, model: AnyModel | None = None, store: TheoryStore | None = None, **options: Any
) -> Graph:
    """Phase 4. The graph with its `atoms` and `argument_links`. Options are `infer_relations`'s."""
    return await _alone("arguments", graph, model, store, options)


async def fuse(
    graph: Graph,
    *,
    model: AnyModel | None = None,
    store: TheoryStore | None = None,
    seed: int = 0,
    **options: Any,
) -> Graph:
    """Phase 5. The graph with `communities`, and restated claims grouped. A model can add paraphrases."""
    return await _alone("communities", graph, model, store, options | {"seed": seed})


async def weigh(
    graph: Graph,
    *,
    store: TheoryStore | None = None,
    semantics: str = "quadratic",
    base: float | Mapping[str, float] = weighing.BASE,
) -> Graph:
    """Phase 6. The graph with a strength for each atom. `base` is one number, or numbers for some atoms' ids.

    >>> doubted = await weigh(graph, base={atom_id: 0.1})
    """
    return await _alone("strengths", graph, None, store, {"semantics": semantics, "base": base})
