"""`Graph.about`."""

from dataclasses import replace

import matplotlib.pyplot as plt
import pandas as pd
import pytest
from aiohttp import web

import redstring as rs
from redstring.export import FORMATS
from redstring.records import Relation

from ..conftest import facts, same_graph


async def stating(*papers, **settings):
    """A graph of papers, each a dict of sentence to the fact that it states."""
    stated = {sentence: fact for paper in papers for sentence, fact in paper.items()}

    def extract(text, carryover):
        found = [(*fact, sentence) for sentence, fact in stated.items() if sentence in text]
        return {"entities": [(name, "concept") for a, _, b, _ in found for name in (a, b)], "facts": found}

    documents = [rs.Document(" ".join(paper), source=f"paper {n}") for n, paper in enumerate(papers)]
    return await rs.build_graph(documents, model=rs.FunctionModel(extract), progress=False, **settings)


PAPER = {
    "Hybrid sterility puzzled Gärtner.": ("Hybrid sterility", "puzzled", "Gärtner"),
    "Kölreuter crossed Nicotiana, and the offspring were sterile.": ("Kölreuter", "crossed", "Nicotiana"),
    "The mice ate tumours.": ("mice", "ate", "tumours"),
    "IL-6 raises CRP.": ("IL-6", "raises", "CRP"),
    "IL-2 lowers TNF-α in 6 days.": ("IL-2", "lowers", "TNF-α"),
    "Vitamin A aids sight.": ("Vitamin A", "aids", "sight"),
    "Vitamin D aids a bone.": ("Vitamin D", "aids", "bone"),
    "王芳住在上海。": ("王芳", "住在", "上海"),
}


@pytest.mark.parametrize(
    ("topic", "subjects"),
    [
        ("sterility", {"Hybrid sterility", "Kölreuter"}),
        ("the sterility of hybrids", {"Hybrid sterility"}),
        ("gartner", {"Hybrid sterility"}),
        ("mouse", {"mice"}),
        ("tumor", {"mice"}),
        ("IL6", {"IL-6"}),
        ("TNF-alpha", {"IL-2"}),
        ("vitamin A", {"Vitamin A"}),
        ("vitamins", {"Vitamin A", "Vitamin D"}),
        ("上海", {"王芳"}),
        ("ice", set()),
    ],
)
async def test_a_topic_is_found_in_any_form_of_its_words(topic, subjects):
    graph = await stating(PAPER)
    found = graph.about(topic)
    assert set(found.triples["source_name"]) == subjects
    assert set(found.entities["name"]) == {name for a, _, b in facts(found) for name in (a, b)}


async def test_an_alias_brings_the_facts_of_every_document_and_entities_keep_their_names():
    one = {"Eye pressure damages nerves.": ("Eye pressure", "damages", "nerves")}
    other = {
        "Timolol lowers tension.": ("Timolol", "lowers", "tension"),
        "Ice cools tea.": ("Ice", "cools", "tea"),
    }
    graph = await stating(one, other, overrides=rs.Overrides(same=[("Eye pressure", "tension")]))
    found = graph.about("eye pressure")
    assert facts(found) == facts(graph) - {("Ice", "cools", "tea")}
    assert facts(graph.about("timolol")) == {fact for fact in facts(graph) if fact[0] == "Timolol"}
    assert facts(found.about("timolol")) == facts(graph.about("timolol"))


async def test_a_claim_comes_with_what_bears_on_it():
    text = "We think that lime helps. Yield rose by 9%.\n\nWe think that frost kills."
    graph = await rs.build_graph(rs.Document(text), model=rs.RuleModel(), phases=6, progress=False)
    claim, finding, _ = graph.theory.atoms
    graph = replace(graph, theory=replace(graph.theory, links=[Relation(finding.id, "SUPPORTS", claim.id)]))
    found = graph.about("liming")
    assert found.atoms.equals(graph.atoms.head(2)) and rs.theory.unsupported(found).empty


@pytest.mark.parametrize("topic", ["Ellery", "silt", "zeppelin"])
async def test_every_table_plot_and_export_takes_the_result(topic, tmp_path):
    graph = await rs.build_graph(rs.sample.document(), model=rs.RuleModel(), phases=6, progress=False)
    found = graph.about(topic)
    tables = [name for name in dir(graph) if isinstance(getattr(graph, name), pd.DataFrame)]
    assert all(list(getattr(found, name)) == list(getattr(graph, name)) for name in tables)
    assert facts(found) < facts(graph) and found.entities.empty == (topic == "zeppelin")
    for suffix in FORMATS:
        assert found.export(tmp_path / f"topic{suffix}").stat().st_size
    for draw in (rs.plot.graph, rs.plot.arguments, rs.plot.explore):
        draw(found)
    rs.plot.graph(found, colour="community")
    plt.close("all")
    for index in found.chunks["chunk"]:
        assert rs.plot.chunk(found, index).title == f"chunk {index}"


@pytest.mark.parametrize("topic", ["Ellery", "zeppelin"])
async def test_a_store_loses_nothing_to_a_topics_graph(topic, tmp_path):
    async with rs.open_store(tmp_path / "graph.db") as store:
        await rs.build_graph(
            rs.sample.document(), model=rs.RuleModel(), store=store, phases=6, progress=False
        )
        before = await store.read_graph()
        found = before.about(topic)
        writes = [store.write_graph, store.write_theory, lambda graph: rs.theory.fuse(graph, store=store)]
        for write in [*writes, lambda graph: store.write_documents(graph.parts)]:
            if found.parts:
                with pytest.raises(rs.InputError, match="only what is about 'Ellery'"):
                    await write(found)
            else:
                await write(found)
        after = await store.read_graph()
    assert same_graph(before, after) and before.theory == after.theory


async def test_vectors_find_what_is_near_in_meaning(server, tmp_path):
    def embed(texts):
        near = [any(word in text for word in ("sterility", "barren", "mice")) for text in texts]
        return web.json_response({"data": [{"embedding": [1.0, float(is_near)]} for is_near in near]})

    server.embed = embed
    embedder = rs.EmbeddingModel(server.url)
    graph = await stating(PAPER, embedder=embedder)
    assert set(graph.about("barrenness", embedder=embedder).triples["source_name"]) == {
        "Hybrid sterility",
        "mice",
    }
    assert "mice" in set(graph.about("sterility").entities["name"])  # by the vector of the entity so named
    async with rs.open_store(tmp_path / "graph.db") as store:
        await store.write_graph(graph)
        assert facts((await store.read_graph()).about("sterility")) == facts(graph.about("sterility"))
    with pytest.raises(rs.InputError, match="vectors are from 'scripted'"):
        graph.about("barrenness", embedder=rs.EmbeddingModel(server.url, "another"))
    with pytest.raises(rs.InputError, match="no vectors"):
        (await stating(PAPER)).about("barrenness", embedder=embedder)


@pytest.mark.parametrize("topic", ["", " ?! ", None, ["sterility"]])
def test_a_topic_must_have_a_word(topic):
    with pytest.raises(rs.InputError, match="a topic is a word"):
        rs.Graph().about(topic)


async def test_a_topic_keeps_its_own_disagreements():
    claims = ["lime increases yield", "lime does not increase yield", "frost kills", "frost does not kill"]
    papers = [rs.Document(f"We conclude that {claim} of barley.") for claim in claims]
    graph = await rs.build_graph(papers, model=rs.RuleModel(), phases=6, progress=False)
    (text,) = rs.theory.disagreements(graph.about("lime"))["text"]
    assert "lime" in text and len(rs.theory.disagreements(graph)) == 2


async def test_where_there_are_no_facts_it_gives_the_names_beside_the_words():
    text = rs.Document("Sterility, as Anna Holt saw, is common. Few read Peter Berg.")
    graph = await rs.build_graph(text, model=rs.RuleModel(), progress=False)
    assert graph.triples.empty and "Anna Holt" in set(graph.about("sterile").entities["name"])
    assert "Peter Berg" not in set(graph.about("sterile").entities["name"])
