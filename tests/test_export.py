import csv
import io
import json
from dataclasses import replace
from importlib.metadata import version
from pathlib import Path

import networkx as nx
import pandas as pd
import pytest
import rdflib
from rdflib import RDF, RDFS

import redstring as rs
from redstring.errors import InputError
from redstring.export import to_csv
from redstring.graph import DocumentGraph, Graph
from redstring.records import Chunk, Document, Relation, TheoryAtom, Triple

from .scripted import story
from .store.graphs import AWKWARD, Corpus

RULES = {"model": rs.RuleModel(), "progress": False}
SUFFIXES = ("json", "csv", "graphml", "gexf", "ttl")
NETWORKS = {"graphml": nx.read_graphml, "gexf": nx.read_gexf}
VERSION = version("redstring-lab")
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
    content = json.loads(export(Graph(), tmp_path / "g.json").read_text())
    assert content["entities"] == content["triples"] == content["documents"] == []
    assert not nx.read_gexf(export(Graph(), tmp_path / "g.gexf"))
    assert not list(
        rdflib.Graph().parse(export(Graph(), tmp_path / "g.ttl")).subjects(RDF.type, RDF.Statement)
    )
    assert not nx.read_graphml(export(Graph(), tmp_path / "g.graphml"))
    assert export(Graph(), tmp_path / "g.csv").read_text().startswith("source,predicate,target,")


@pytest.mark.parametrize("name", ["graph.xlsx", "folder.json", "file/graph.json"])
def test_a_bad_path_is_refused(tmp_path, name):
    (tmp_path / "folder.json").mkdir()
    (tmp_path / "file").touch()
    with pytest.raises(InputError, match=r"cannot (export to|write)"):
        export(Graph(), tmp_path / name)
    assert {path.name for path in tmp_path.rglob("*")} == {"folder.json", "file"}


@pytest.fixture
async def argued():
    """Two documents that share a fact, with claims that are linked in each way, and communities."""
    first = "Anna Holt founded Kestrel Labs. Peter Berg joined Kestrel Labs."
    second = "Anna Holt founded Kestrel Labs. Peter Berg visited Oslo."
    methods = rs.Section("Methods", 0, len(first))
    documents = [
        rs.Document(first, "a", pages=(0,), sections=(methods,), metadata={"year": 2004, "Title": "On labs"}),
        rs.Document(second, "b", metadata={"source": "letter", "tags": ["x", "y"]}),
    ]
    graph = await rs.build_graph(documents, phases=["communities"], cache=None, **RULES)
    atoms = []
    for part in graph.parts:
        document = part.document
        for start, end in ((0, 31), (32, len(document.text))):
            said = ("hypothesis", document.text[start:end], start, end, 0.25)
            atoms.append(TheoryAtom(f"c{len(atoms)}", document.id, *said, entities=part.named_in(start, end)))
    links = [Relation("c1", "SUPPORTS", "c0"), Relation("c3", "ATTACKS", "c1")]
    return replace(graph, theory=replace(graph.theory, atoms=atoms, links=links, restated={"c2": "c0"}))


def about(network):
    """A network's provenance and documents."""
    if "description" in network.graph:
        return json.loads(network.graph["description"])
    return {name: json.loads(network.graph[name]) for name in ("provenance", "documents")}


@pytest.mark.parametrize("suffix", NETWORKS)
def test_a_network_has_claims_and_communities(argued, tmp_path, suffix):
    network = NETWORKS[suffix](argued.export(tmp_path / f"g.{suffix}"))
    nodes = pd.DataFrame.from_dict(dict(network.nodes(data=True)), orient="index")
    edges = nx.to_pandas_edgelist(network)
    for kind, table in {
        "entity": argued.entities,
        "claim": argued.atoms,
        "community": argued.communities,
    }.items():
        assert set(nodes.index[nodes["kind"] == kind]) == set(table["id"]) != set()
    assert nodes[["name", "type", "aliases", "mentions"]].notna().all(axis=None)

    def pairs(predicate):
        return set(
            edges[edges["predicate"] == predicate][["source", "target"]].itertuples(index=False, name=None)
        )

    assert [*pairs("supports"), *pairs("attacks"), *pairs("restates")] == [
        ("c1", "c0"),
        ("c3", "c1"),
        ("c2", "c0"),
    ]
    named = {(atom.id, name) for atom in argued.atoms.itertuples() for name in atom.entities}
    assert {(atom, nodes["name"][id]) for atom, id in pairs("mentions")} == named != set()
    assert pairs("in community") >= {(id, c.id) for c in argued.theory.communities for id in c.members}
    assert (edges["kind"] == "fact").sum() == len(argued.triples)
    assert set(nodes[nodes["document"] == "a"]["document.year"]) == {2004}
    assert about(network)["documents"][1] == {
        "source": "b",
        "source (metadata)": "letter",
        "tags": ["x", "y"],
    }
    assert network.graph.get("mode", "static") == "static"  # a span of text is no span of time


@pytest.mark.parametrize("suffix", NETWORKS)
def test_without_theory_a_network_has_only_entities_and_facts(tmp_path, suffix):
    graph = Corpus("t").linked()
    network = NETWORKS[suffix](graph.export(tmp_path / f"g.{suffix}"))
    assert set(network) == set(graph.entities["id"]) and network.number_of_edges() == len(graph.triples)


def test_turtle_leads_from_a_fact_to_every_quotation(argued, tmp_path):
    rdf = rdflib.Graph().parse(argued.export(tmp_path / "g.ttl"))
    rows = rdf.query("""
        SELECT ?source ?year ?section ?page ?quotation WHERE {
            ?anna rdfs:label "Anna Holt" ; ?founded ?labs . ?founded rdfs:label "founded" .
            [] rdf:subject ?anna ; rdf:predicate ?founded ; rdf:object ?labs ; prov:wasDerivedFrom ?passage .
            ?passage oa:hasSource ?document ; oa:hasSelector/oa:exact ?quotation .
            ?document rdfs:label ?source .
            OPTIONAL { ?document dcterms:date ?year . ?passage rs:section ?section ; rs:page ?page }
        } ORDER BY ?source""")
    sentence = "Anna Holt founded Kestrel Labs."
    assert [[value and value.toPython() for value in row] for row in rows] == [
        ["a", 2004, "Methods", 1, sentence],
        ["b", None, None, None, sentence],
    ]
    claims = rdf.query(
        "SELECT ?text ?strength WHERE { [] a schema:Claim ; schema:text ?text ; rs:strength ?strength }"
    )
    expected = argued.atoms[["text", "strength"]].itertuples(index=False, name=None)
    assert {(str(text), float(strength)) for text, strength in claims} == set(expected)
    assert rdf.query("ASK { [] cito:disputes/cito:supports ?first . [] rs:restates ?first }").askAnswer
    assert rdf.query('ASK { [] rdfs:label "Anna Holt" ; dcterms:isPartOf [ a rs:Community ] }').askAnswer


def test_awkward_text_stays_text_in_every_format(tmp_path):
    texts = [*AWKWARD, '""" . <a> <b> <c> .', "a> <b", "\x00\x1b\x7f\u2028", "]]>&amp;", "%20#?"]
    document = Document("text", '<x> "y"\n', metadata={text: text for text in texts})
    hub, *others = entities = [document.entity(name, name) for name in ("Hub", *texts)]
    chunk = Chunk("c", document.id, 0, 0, 4, "text")
    facts = [Triple(e.id, e.name, hub.id, "c", 0, 4, e.name) for e in others]
    graph = Graph([DocumentGraph(document, [chunk], entities, [], facts)])

    rdf = rdflib.Graph().parse(graph.export(tmp_path / "g.ttl"))
    found = rdf.query(
        "SELECT * { [] rdf:predicate/rdfs:label ?p ; prov:wasDerivedFrom/oa:hasSelector/oa:exact ?q }"
    )
    assert sorted((str(row.p), str(row.q)) for row in found) == sorted(zip(texts, texts, strict=True))
    assert {str(label) for label in rdf.objects(None, RDFS.label)} == {"Hub", document.source, *texts}
    in_xml = {text.replace("\x00\x1b", "\ufffd\ufffd") for text in texts}
    for suffix, read in NETWORKS.items():
        network = read(graph.export(tmp_path / f"g.{suffix}"))
        assert {edge["sentence"] for *_, edge in network.edges(data=True)} == in_xml
        assert about(network)["documents"] == [{"source": document.source, **document.metadata}]
    with graph.export(tmp_path / "g.csv").open(newline="", encoding="utf-8") as file:
        rows = list(csv.reader(file))
    assert len(rows) == len(texts) + 1 and not any(cell.startswith("=") for row in rows for cell in row)


def test_metadata_of_several_types_shares_a_column(tmp_path):
    corpus = Corpus("t")
    years = [2004, "in press", None, 2**70, True]
    parts = [corpus.part("Ann met Bob.", str(number)) for number in range(len(years))]
    for number, (part, year) in enumerate(zip(parts, years, strict=True)):
        metadata = {"year": year, "volume": number or None, "note": "x" * 40_000}
        parts[number] = replace(part, document=replace(part.document, metadata=metadata))
    graph = Graph(parts)
    for suffix, read in NETWORKS.items():
        network = read(graph.export(tmp_path / f"g.{suffix}"))
        assert [document.get("year") for document in about(network)["documents"]] == years
    rows = list(csv.DictReader(io.StringIO(graph.export(tmp_path / "g.csv").read_text())))
    assert [row["document.volume"] for row in rows] == ["", "1", "2", "3", "4"]
    assert [row["document.year"] for row in rows[:3]] == ["2004", "in press", ""]
    assert len(rows[0]["document.note"]) < 32_767


def made_by(path):
    """The model, version and settings of extraction, as a file gives them."""
    if path.suffix == ".csv":
        row = next(csv.DictReader(io.StringIO(path.read_text())))
        return row["model"], row["version"], json.loads(row["settings"])
    if path.suffix == ".ttl":
        query = (
            'SELECT ?m ?v ?s WHERE { [] rs:step "extraction" ; rs:model ?m ; rs:version ?v ; rs:settings ?s }'
        )
        [(model, made_with, settings)] = rdflib.Graph().parse(path).query(query)
        return str(model), str(made_with), json.loads(settings)
    content = (
        json.loads(path.read_text()) if path.suffix == ".json" else about(NETWORKS[path.suffix[1:]](path))
    )
    step = content["provenance"][0]
    return step["model"], step["version"], step["settings"]


async def test_each_export_of_a_stored_graph_says_what_made_it_and_no_secret(server, tmp_path):
    address = server.url.replace("//", "//me:secret-1@") + "?key=secret-2"
    options = {"top_p": 0.9, "user_token": "secret-3"}
    model = rs.Endpoint(
        address, api_key="secret-4", headers={"X-Key": "secret-5"}, options=options, temperature=0.3
    )
    store = tmp_path / "g.db"
    built = await rs.build_graph(
        rs.Document(story(2)), model=model, store=store, chunk_size=700, progress=False
    )
    async with rs.open_store(store) as opened:
        graph = await opened.read_graph()
    pd.testing.assert_frame_equal(graph.provenance, built.provenance)
    for suffix in SUFFIXES:
        path = graph.export(tmp_path / f"g.{suffix}")
        name, made_with, settings = made_by(path)
        assert (name, made_with, settings["chunk_size"]) == (built.settings["model"], VERSION, 700)
        assert settings["sampling"].items() >= {"temperature": 0.3, "top_p": 0.9}.items()
        assert "secret" not in path.read_text() and "127.0.0.1" not in path.read_text()


async def test_each_step_keeps_its_own_settings_through_later_builds(tmp_path):
    first, second = rs.Document("Anna Holt left Porto.", "a"), rs.Document("Peter Berg left Oslo.", "b")
    async with rs.open_store(tmp_path / "g.db") as store:
        await rs.build_graph(first, store=store, chunk_size=500, **RULES)
        await rs.build_graph(second, store=store, chunk_size=600, phases=6, seed=7, **RULES)
        await rs.build_graph(
            replace(first, metadata={"year": 2004}), store=store, concurrency=4, chunk_size=500, **RULES
        )
        steps = (await store.read_graph()).provenance.set_index("step")
    read = steps.loc["extraction"]
    assert [(s["chunk_size"], s["concurrency"]) for s in read["settings"]] == [(500, 1), (600, 1)]
    assert list(read["documents"]) == [["a"], ["b"]]
    assert steps["settings"]["communities"]["seed"] == 7 and steps["documents"]["arguments"] == ["b"]


async def test_a_fact_that_the_user_added_is_not_credited_to_the_model(tmp_path):
    added = rs.Overrides(add=[("Anna Holt", "likes", "Porto")])
    graph = await rs.build_graph(rs.Document("Anna Holt left Porto."), overrides=added, **RULES)
    facts = pd.read_csv(graph.export(tmp_path / "g.csv")).set_index("predicate")
    assert facts["model"].dropna().to_dict() == {"left": "rules (no model)"}
    assert "likes" in str(graph.provenance.set_index("step")["settings"]["overrides"])


@pytest.mark.parametrize("suffix", SUFFIXES)
def test_a_part_of_a_graph_exports(argued, tmp_path, suffix):
    path = argued.about("Oslo").export(tmp_path / f"g.{suffix}")
    assert made_by(path)[0] == "rules (no model)"
    assert "Oslo" in path.read_text() and "Anna Holt founded" not in path.read_text()


def test_the_manuals_query_finds_every_statement(argued, tmp_path):
    page = (Path(__file__).parents[1] / "docs" / "exports.md").read_text("utf-8")
    query = page.partition("```sparql")[2].partition("```")[0]
    rows = rdflib.Graph().parse(argued.export(tmp_path / "g.ttl")).query(query)
    assert sorted(str(row.quotation) for row in rows) == sorted(argued.evidence["sentence"])
