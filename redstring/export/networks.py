"""A graph's tables as nodes and edges: networkx, GraphML and GEXF."""

from __future__ import annotations

import io
import re
from collections.abc import Iterator
from typing import TYPE_CHECKING, Any

from .tables import Record, Tables, as_json, metadata_by_source, records

if TYPE_CHECKING:
    import networkx as nx
    import pandas as pd

NOT_XML = re.compile("[\x00-\x08\x0b\x0c\x0e-\x1f\ud800-\udfff\ufffe\uffff]")
LONGEST_METADATA = 200  # characters on each fact and claim. The graph's own `documents` has the whole.
GEXF_NAMES = {"start": "start_char", "end": "end_char"}  # GEXF would take these for times


def to_networkx(entities: pd.DataFrame, triples: pd.DataFrame) -> nx.MultiDiGraph:
    """A node for each entity id, and an edge for each fact, keyed by its predicate."""
    import networkx as nx

    network = nx.MultiDiGraph()
    network.add_nodes_from((row.pop("id"), row) for row in records(entities))
    for row in records(triples.drop(columns=["source_name", "target_name"])):
        network.add_edge(row.pop("source"), row.pop("target"), row["predicate"], **row)
    return network


def graphml_file(tables: Tables) -> bytes:
    import networkx as nx

    network = _network(tables, {})
    network.graph.update(_for_xml(_about(tables), {}))
    buffer = io.BytesIO()
    nx.write_graphml_xml(network, buffer)
    return buffer.getvalue().replace(b"\r", b"&#13;")  # a parser reads a bare one as a newline


def gexf_file(tables: Tables) -> bytes:
    import networkx as nx

    network = _network(tables, GEXF_NAMES)
    network.graph.update(_for_xml({"description": _about(tables)}, {}))
    buffer = io.BytesIO()
    nx.write_gexf(network, buffer)
    return buffer.getvalue()


def _about(tables: Tables) -> Record:
    return {name: list(records(tables[name])) for name in ("provenance", "documents")}


def _network(tables: Tables, names: dict[str, str]) -> nx.MultiDiGraph:
    """Every node has a `kind`, a `name` and a `type`, and every edge a `kind` and a `predicate`."""
    import networkx as nx

    metadata = metadata_by_source(tables["documents"], LONGEST_METADATA)
    network = nx.MultiDiGraph()
    for node in _nodes(tables):
        node |= metadata.get(node.get("document", ""), {})
        network.add_node(node.pop("id"), **_for_xml(node | {"label": node["name"]}, names))
    for number, edge in enumerate(_edges(tables)):
        ends = edge.pop("source"), edge.pop("target")
        edge |= metadata.get(edge.get("document", ""), {})
        if all(end in network for end in ends):  # a part of a graph may lack a community's parent
            network.add_edge(*ends, f"e{number}", **_for_xml(edge | {"label": edge["predicate"]}, names))
    return network


def _nodes(tables: Tables) -> Iterator[Record]:
    for entity in records(tables["entities"]):
        yield entity | {"kind": "entity"}
    like_an_entity = {"aliases": [], "mentions": 0}
    for atom in records(tables.get("atoms")):
        yield like_an_entity | atom | {"kind": "claim", "name": atom["text"], "type": atom["role"]}
    for community in records(tables.get("communities")):
        del community["members"]  # they are edges
        yield (
            like_an_entity
            | community
            | {"kind": "community", "name": community["label"], "type": "community"}
        )


def _edges(tables: Tables) -> Iterator[Record]:
    for fact in records(tables["triples"].drop(columns=["source_name", "target_name"])):
        yield fact | {"kind": "fact"}
    yield from theory_links(tables)


def theory_links(tables: Tables) -> Iterator[Record]:
    """What joins claims to each other and to entities, and entities to their communities."""

    def edge(kind: str, source: str, predicate: str, target: str) -> Record:
        return {"kind": kind, "source": source, "predicate": predicate, "target": target}

    for link in records(tables.get("argument_links")):
        predicate = link.pop("type").lower()
        del link["source_text"], link["target_text"]
        yield link | edge("argument", link["source"], predicate, link["target"])
    for atom in records(tables.get("atoms")):
        if atom["claim"] != atom["id"]:
            yield edge("argument", atom["id"], "restates", atom["claim"])
    for mention in records(tables.get("atom_mentions")):
        yield edge("mention", mention["atom"], "mentions", mention["entity"])
    for community in records(tables.get("communities")):
        for member in community["members"]:
            yield edge("membership", member, "in community", community["id"])
        if community["parent"]:
            yield edge("membership", community["id"], "in community", community["parent"])


def _for_xml(attributes: Record, names: dict[str, str]) -> dict[str, Any]:
    """These formats have no lists, and XML no control characters."""
    plain = {}
    for name, value in attributes.items():
        if isinstance(value, list | tuple | dict):
            value = as_json(value)
        if isinstance(value, str):
            value = NOT_XML.sub("\ufffd", value)
        plain[names.get(name) or NOT_XML.sub("\ufffd", name)] = value
    return plain
