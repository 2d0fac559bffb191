import csv
import io
import json

import networkx as nx
import pandas as pd
import pytest

from redstring.errors import InputError
from redstring.export import to_csv
from redstring.graph import DocumentGraph, Graph
from redstring.records import Document, Triple

from .store.graphs import AWKWARD, Corpus

export, to_networkx = Graph.export, Graph.to_networkx


def star(names):
    document = Document("text")
    hub, *others = entities = [document.entity(name, "thing") for name in ("Hub", *names)]
    return Graph([DocumentGraph(document, [], entities, [], [Triple(e.id, e.name, hub.id) for e in others])])


def test_json_has_joined_entities_and_facts_between_their_ids(tmp_path):
    content = json.loads(export(Corpus("t").linked(), tmp_path / "new" / "graph.JSON").read_text())
    entities = {entity["id"]: entity for entity in content["entities"]}
    aliases = {"Holt": [], "Ines Carvalho": ["Carvalho"], "Porto": [], "Lisbon": []}
    assert {e["name"]: e["aliases"] for e in entities.values()} == aliases
    facts = [
        (entities[t["source"]]["name"], t["predicate"], entities[t["target"]]["name"])
        for t in content["triples"]
    ]
    assert facts == [("Ines Carvalho", "met", "Holt"), ("Holt", "left", "Porto"), ("Holt", "saw", "Lisbon")]


def test_networkx_keeps_parallel_facts():
    part = Corpus("t").part("Ann met Bob. Ann left Bob.")
    network = to_networkx(Graph([part]))
    ann, bob = (part.document.entity(name, "thing").id for name in ("Ann", "Bob"))
    assert network.nodes[ann] == {
        "name": "Ann",
        "type": "thing",
        "aliases": [],
        "mentions": 2,
        "description": "",
    }
    assert {key: edge["start"] for key, edge in network[ann][bob].items()} == {"met": 0, "left": 13}


def test_awkward_text_survives_json_and_graphml(tmp_path):
    graph = star([*AWKWARD, "form\x0cfeed"])
    content = json.loads(export(graph, tmp_path / "g.json").read_bytes())
    assert [t["predicate"] for t in content["triples"]] == [*AWKWARD, "form\x0cfeed"]
    network = nx.read_graphml(export(graph, tmp_path / "g.graphml"))
    assert {name for _, name in network.nodes(data="name")} == {"Hub", "form\ufffdfeed", *AWKWARD}
    assert {name for *_, name in network.edges(data="predicate")} == {"form\ufffdfeed", *AWKWARD}


def test_csv_keeps_formulas_as_text(tmp_path):
    with export(star(AWKWARD), tmp_path / "g.csv").open(newline="", encoding="utf-8") as file:
        assert [row["predicate"] for row in csv.DictReader(file)] == [n.replace("=1", "'=1") for n in AWKWARD]
    frame = pd.DataFrame([["@a", -1, ["é"], " +b", "c\rd", None]], columns=["=x", "n", "n", "s", "t", "u"])
    assert list(csv.reader(io.StringIO(to_csv(frame), newline=""))) == [
        ["'=x", "n", "n", "s", "t", "u"],
        ["'@a", "-1", '["é"]', "' +b", "c\rd", ""],
    ]


def test_an_empty_graph_exports(tmp_path):
    assert json.loads(export(Graph(), tmp_path / "g.json").read_text()) == {"entities": [], "triples": []}
    assert not nx.read_graphml(export(Graph(), tmp_path / "g.graphml"))
    assert export(Graph(), tmp_path / "g.csv").read_text().startswith("source,predicate,target,")


@pytest.mark.parametrize("name", ["graph.xlsx", "folder.json", "file/graph.json"])
def test_a_bad_path_is_refused(tmp_path, name):
    (tmp_path / "folder.json").mkdir()
    (tmp_path / "file").touch()
    with pytest.raises(InputError, match=r"cannot (export to|write)"):
        export(Graph(), tmp_path / name)
    assert {path.name for path in tmp_path.rglob("*")} == {"folder.json", "file"}
