"""Phase 6: the atoms as an argument graph, their strengths, and the hypotheses that deserve a second look."""

from collections import defaultdict
from collections.abc import Mapping
from dataclasses import replace
from typing import TYPE_CHECKING, Any

from ..errors import InputError, log
from ..graph import Graph
from .strengths import argument_strengths

if TYPE_CHECKING:
    import pandas as pd

BASE = 0.5
_CLAIMS = "role == 'hypothesis' and id == claim"  # each claim once, by its first statement


def weigh(graph: Graph, semantics: str, base: float | Mapping[str, float]) -> dict[str, Any]:
    """Restatements of a claim are one argument. An atom whose value does not settle has no strength."""
    theory = graph.theory
    head = {atom.id: theory.restated.get(atom.id, atom.id) for atom in theory.atoms}
    if not isinstance(base, Mapping):
        base = dict.fromkeys(head, base)
    if unknown := base.keys() - head.keys():
        raise InputError(f"base names {min(unknown, key=str)!r}, which is no id in graph.atoms")
    bases = dict.fromkeys(head.values(), BASE) | {head[id]: value for id, value in base.items()}
    found = argument_strengths(bases, theory.pairs("ATTACKS"), theory.pairs("SUPPORTS"), semantics)
    if found.unsettled:
        log.warning(
            f"{len(found.unsettled)} argument(s) on or after a cycle did not settle, and have no strength"
        )
    strengths = found.strengths | dict.fromkeys(found.unsettled)
    atoms = [replace(atom, strength=strengths[head[atom.id]]) for atom in theory.atoms]
    return {"atoms": atoms, "converged": found.converged}


def contested(graph: Graph) -> pd.DataFrame:
    """The hypotheses that are both supported and attacked, the most disputed first.

    Args:
        graph: A graph with atoms, from `mine_arguments` or a build with `phases=4` or more.

    >>> text = "We think that lime helps. Yield rose by 9%. In 40% of the plots lime did not help."
    >>> graph = await rs.build_graph(rs.Document(text), model=rs.RuleModel(), phases=4)
    >>> rs.theory.contested(graph)["text"].tolist()
    ['We think that lime helps.']
    """
    claims = graph.atoms.query(f"{_CLAIMS} and supporters > 0 and attackers > 0")
    smaller_side = claims[["supporters", "attackers"]].min(axis=1)
    return claims.loc[smaller_side.sort_values(ascending=False, kind="stable").index]


def unsupported(graph: Graph) -> pd.DataFrame:
    """The hypotheses that no evidence supports, directly or through other hypotheses.

    Args:
        graph: A graph with atoms, from `mine_arguments` or a build with `phases=4` or more.

    >>> graph = await rs.build_graph(rs.Document("We think that lime helps."), model=rs.RuleModel(), phases=4)
    >>> rs.theory.unsupported(graph)["text"].tolist()
    ['We think that lime helps.']
    """
    targets = defaultdict(list)
    for source, target in graph.theory.pairs("SUPPORTS"):
        targets[source].append(target)
    reached = [atom.id for atom in graph.theory.atoms if atom.role == "evidence"]
    for id in reached:  # the list grows as it is read
        reached += targets.pop(id, ())
    claims = graph.atoms.query(_CLAIMS)
    return claims[~claims["id"].isin(reached)]
