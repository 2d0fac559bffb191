"""Phase 6: the atoms as an argument graph, their strengths, and the hypotheses that deserve a second look."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Mapping
from dataclasses import replace
from typing import TYPE_CHECKING, Any

from ..errors import InputError, log
from ..graph import Graph
from .statements import EVIDENCE, HYPOTHESIS
from .strengths import argument_strengths

if TYPE_CHECKING:
    import pandas as pd

BASE = 0.5


def weigh(graph: Graph, semantics: str, base: float | Mapping[str, float]) -> dict[str, Any]:
    """Restatements of a claim are one argument. An atom whose value does not settle has no strength."""
    theory, own = graph.theory, base if isinstance(base, Mapping) else {}
    head = {atom.id: theory.restated.get(atom.id, atom.id) for atom in theory.atoms}
    if unknown := own.keys() - head.keys():
        raise InputError(f"base names {min(unknown, key=str)!r}, which is no id in graph.atoms")
    bases = dict.fromkeys(head.values(), BASE if isinstance(base, Mapping) else base)
    bases |= {head[id]: value for id, value in own.items()}
    found = argument_strengths(bases, theory.pairs("ATTACKS"), theory.pairs("SUPPORTS"), semantics)
    if not found.converged:
        log.warning(
            f"{len(found.unsettled)} argument(s) on or after a cycle did not settle, and have no strength"
        )
    strengths = found.strengths | dict.fromkeys(found.unsettled)
    return {
        "atoms": [replace(a, strength=strengths[head[a.id]]) for a in theory.atoms],
        "converged": found.converged,
    }


def _hypotheses(graph: Graph) -> pd.DataFrame:
    return graph.atoms.query("role == @HYPOTHESIS and id == claim", local_dict={"HYPOTHESIS": HYPOTHESIS})


def contested(graph: Graph) -> pd.DataFrame:
    """The hypotheses that are both supported and attacked, the most disputed first."""
    found = _hypotheses(graph).query("supporters > 0 and attackers > 0")
    return found.loc[
        found[["supporters", "attackers"]].min(axis=1).sort_values(ascending=False, kind="stable").index
    ]


def unsupported(graph: Graph) -> pd.DataFrame:
    """The hypotheses that no evidence supports, directly or through other hypotheses."""
    targets = defaultdict(list)
    for source, target in graph.theory.pairs("SUPPORTS"):
        targets[source].append(target)
    reached = [atom.id for atom in graph.theory.atoms if atom.role == EVIDENCE]
    for id in reached:
        reached += targets.pop(id, ())
    found = _hypotheses(graph)
    return found[~found["id"].isin(reached)]
