"""Each theory phase as a function from graph to graph."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import replace
from typing import Any

from ..errors import InputError
from ..extraction.connection import connect
from ..extraction.extractor import AnyModel
from ..extraction.rule_model import RuleModel
from ..graph import Graph
from ..limiter import CallLimiter
from ..settings import Base, Cache, Settings, explains_settings
from ..store import GraphWriter, Store
from .phases import PER_DOCUMENT, run_phases
from .stored import save_theory


@explains_settings
async def infer_relations(
    graph: Graph,
    *,
    model: AnyModel | None = None,
    store: GraphWriter | None = None,
    progress: bool = True,
    max_calls: int | None = None,
    concurrency: int | str | None = None,
    limiter: CallLimiter | None = None,
    cache: Cache = True,
    allow_partial: bool = False,
    relations: Sequence[str] | None = None,
) -> Graph:
    """Phase 3. The graph with the `candidates` that the model verifies, as facts that are marked inferred.

    Args:
        graph: What `build_graph` or a store's `read_graph` gives.
        model: What answers the questions. By default a `LocalModel` is started.
        store: What `open_store` gives, or a `GraphWriter`, to write the results to.
        progress: Whether to show a bar.
        concurrency: How many calls are made at once. By default as many as in the graph's build.

    >>> graph = await rs.build_graph(rs.sample.document(), model=rs.RuleModel())
    >>> graph = await rs.theory.infer_relations(graph, model=rs.RuleModel(), max_calls=5)
    >>> inferred = graph.triples.query("inferred")
    """
    return await _run_alone(locals(), "relations")


@explains_settings
async def describe_entities(
    graph: Graph,
    *,
    model: AnyModel | None = None,
    store: GraphWriter | None = None,
    progress: bool = True,
    max_calls: int | None = None,
    concurrency: int | str | None = None,
    limiter: CallLimiter | None = None,
    cache: Cache = True,
    allow_partial: bool = False,
) -> Graph:
    """Phase 4. The graph with a description of each entity that recurs.

    Args:
        graph: What `build_graph` or a store's `read_graph` gives.
        model: What answers the questions. By default a `LocalModel` is started.
        store: What `open_store` gives, or a `GraphWriter`, to write the results to.
        progress: Whether to show a bar.
        concurrency: How many calls are made at once. By default as many as in the graph's build.

    >>> graph = await rs.build_graph(rs.sample.document(), model=rs.RuleModel())
    >>> graph = await rs.theory.describe_entities(graph, model=rs.RuleModel())
    >>> described = graph.entities[["name", "description"]]
    """
    return await _run_alone(locals(), "descriptions")


@explains_settings
async def mine_arguments(
    graph: Graph,
    *,
    model: AnyModel | None = None,
    store: GraphWriter | None = None,
    progress: bool = True,
    max_calls: int | None = None,
    concurrency: int | str | None = None,
    limiter: CallLimiter | None = None,
    cache: Cache = True,
    allow_partial: bool = False,
) -> Graph:
    """Phase 4. The graph with its `atoms`, which are hypotheses and evidence, and their `argument_links`.

    Args:
        graph: What `build_graph` or a store's `read_graph` gives.
        model: What answers the questions. By default a `LocalModel` is started.
        store: What `open_store` gives, or a `GraphWriter`, to write the results to.
        progress: Whether to show a bar.
        concurrency: How many calls are made at once. By default as many as in the graph's build.

    >>> graph = await rs.build_graph(rs.sample.document(), model=rs.RuleModel())
    >>> graph = await rs.theory.mine_arguments(graph, model=rs.RuleModel())
    >>> claims = graph.atoms.query("role == 'hypothesis'")
    """
    return await _run_alone(locals(), "arguments")


@explains_settings
async def fuse(
    graph: Graph,
    *,
    model: AnyModel | None = None,
    store: GraphWriter | None = None,
    progress: bool = True,
    max_calls: int | None = None,
    concurrency: int | str | None = None,
    limiter: CallLimiter | None = None,
    cache: Cache = True,
    allow_partial: bool = False,
    seed: int = 0,
) -> Graph:
    """Phase 5. The graph with `communities`, and with its claims compared across documents.

    Args:
        graph: What `build_graph` or a store's `read_graph` gives.
        model: A language model to judge claims and summarise communities. By default rules compare claims.
        store: What `open_store` gives, or a `GraphWriter`, to write the results to.
        progress: Whether to show a bar.
        concurrency: How many calls are made at once. By default as many as in the graph's build.

    >>> graph = await rs.build_graph(rs.sample.document(), model=rs.RuleModel())
    >>> graph = await rs.theory.fuse(graph, seed=1)
    >>> labels = graph.communities["label"]
    """
    return await _run_alone(locals(), "comparisons", "communities")


@explains_settings
async def weigh(
    graph: Graph, *, store: GraphWriter | None = None, semantics: str = "quadratic", base: Base = 0.5
) -> Graph:
    """Phase 6. The graph with a strength for each atom, from what supports and attacks it.

    Args:
        graph: A graph with atoms, from `mine_arguments` or a build with `phases=4`.
        store: What `open_store` gives, or a `GraphWriter`, to write the results to.

    >>> graph = await rs.build_graph(rs.sample.document(), model=rs.RuleModel(), phases=4)
    >>> doubted = await rs.theory.weigh(graph, base={graph.atoms["id"][0]: 0.1})
    """
    return await _run_alone(locals(), "strengths")


async def _run_alone(arguments: dict[str, Any], *phases: str) -> Graph:
    graph = arguments["graph"]
    store = arguments["store"]
    model = arguments.get("model")
    if not isinstance(graph, Graph):
        raise InputError(f"a phase takes the Graph that build_graph or read_graph gives, not {type(graph)}")
    if not isinstance(store, GraphWriter | None):
        raise InputError(f"store must be what open_store gives, or a GraphWriter, not {type(store)}")
    of_the_build = {}
    for name in ("concurrency", "relations"):
        if arguments.get(name) is None:
            of_the_build[name] = graph.settings.get(name, getattr(Settings, name))
    settings = Settings.from_arguments(arguments | of_the_build)
    if isinstance(store, Store):
        await store
    if not model and phases[0] not in PER_DOCUMENT:
        model = RuleModel()
    async with connect(model, settings) as run:
        graph = await run_phases(graph, phases, run, arguments.get("progress", False))
    graph = replace(graph, call_log=[*graph.call_log, *run.caller.log])
    return graph if store is None else await save_theory(graph, store)
