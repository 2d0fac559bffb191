"""Phase 6: the atoms as an argument graph, their strengths, and the hypotheses that deserve a second look."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Mapping
from dataclasses import replace
from typing import TYPE_CHECKING, Any

from ..errors import InputError, log
from ..graph import Graph, table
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
    bases = dict.fromkeys(head, BASE) | {head[id]: value for id, value in base.items()} | dict(base)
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


def disagreements(graph: Graph) -> pd.DataFrame:
    """A row for each pair of claims from different documents that conflict. Both are their authors' own.

    The one has the columns `text`, `document`, `section`, `page`, `role`, `strength` and `id`,
    and the other has the same with `other_` before them. Pairs of hypotheses come first.

    Args:
        graph: A graph from a build with `phases=5` or more, or from `fuse`, or what `about` gives of one.

    >>> papers = [rs.Document("Lime raises yield.", "a"), rs.Document("Lime does not raise yield.", "b")]
    >>> graph = await rs.build_graph(papers, model=rs.RuleModel(), phases=6, progress=False)
    >>> rs.theory.disagreements(graph)[["text", "other_text"]].values.tolist()
    [['Lime raises yield.', 'Lime does not raise yield.']]
    """
    if not isinstance(graph, Graph):
        raise InputError(
            f"disagreements takes the Graph that build_graph or read_graph gives, not {type(graph)}"
        )
    theory = graph.theory
    remedy = "build with phases=6, or run rs.theory.mine_arguments and then rs.theory.fuse"
    if not {"arguments", "comparisons"}.issubset(theory.phases):
        raise InputError(f"this graph's claims have not been compared across documents: {remedy}")
    if unfinished := {part.document.id for part in graph.parts} - theory.finished("comparisons").keys():
        log.warning(
            f"conflicts may be missing, as {len(unfinished)} document(s) were not compared in full: "
            f"{remedy}, with a higher max_calls if it was reached"
        )
    place = {atom.id: (atom.role == "evidence", n) for n, atom in enumerate(theory.atoms)}
    conflicts = ((v.source, v.target) for v in theory.verdicts if v.reason == "conflict")
    pairs = [sorted(pair, key=place.__getitem__) for pair in conflicts]
    pairs.sort(key=lambda pair: (place[pair[1]][0], place[pair[0]], place[pair[1]]))
    claims = graph.atoms.set_index("id")[["text", "document", "section", "page", "role", "strength"]]
    found = table(pairs, "id other_id").join(claims, on="id").join(claims.add_prefix("other_"), on="other_id")
    return found[
        [
            "text",
            "other_text",
            *found.columns.drop(["text", "other_text", "id", "other_id"]),
            "id",
            "other_id",
        ]
    ]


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
