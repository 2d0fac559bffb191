"""Corrections without a store, and which of them hold together."""

import pytest

import redstring as rs
from redstring.corrections.withheld import uncorrected

RULES = {"model": rs.RuleModel(), "progress": False}
FOUND = {
    "a": [("intraocular pressure", "damages", "optic nerve"), ("Anna Holt", "lives in", "Porto")],
    "b": [("timolol", "lowers", "IOP"), ("Anna Holt", "left", "Porto")],
    "c": [("Boz", "met", "Cy Roe")],
}
TYPES = {"Anna Holt": "person", "Boz": "person", "Cy Roe": "person", "Porto": "place"}
TEXTS = {
    "a": "High intraocular pressure (IOP) damages the optic nerve. Anna Holt lives in Porto.",
    "b": "We saw that timolol lowers IOP. Anna Holt left Porto.",
    "c": "They say that Boz met Cy Roe.",
}
PAPERS = [rs.Document(text, source) for source, text in TEXTS.items()]


def extract(text, carryover):
    stated = [fact for facts in FOUND.values() for fact in facts if all(word in text for word in fact)]
    names = {name for fact in stated for name in (fact[0], fact[2])} | {"IOP"}
    return {"entities": [(name, TYPES.get(name, "concept")) for name in sorted(names)], "facts": stated}


MODEL = {"model": rs.FunctionModel(extract, "listed"), "progress": False}


def facts(graph):
    return set(map(tuple, graph.triples[["source_name", "predicate", "target_name"]].values))


def types(graph):
    return sorted(zip(graph.entities["name"], graph.entities["type"], strict=True))


async def build(**corrections):
    return await rs.build_graph(PAPERS, overrides=rs.Overrides(**corrections), **MODEL)


@pytest.mark.parametrize("name", ["intraocular pressure", "iop"])
async def test_any_name_of_an_entity_stands_for_it_in_every_document(name):
    renamed = await build(rename={name: "eye pressure"})
    assert {("timolol", "lowers", "eye pressure"), ("eye pressure", "damages", "optic nerve")} <= facts(
        renamed
    )
    [aliases] = renamed.entities.query("name == 'eye pressure'")["aliases"]
    assert set(aliases) == {"IOP", "intraocular pressure"}
    dropped = await build(drop=[name])
    assert {predicate for _, predicate, _ in facts(dropped)} == {"lives in", "left", "met"}
    assert not {"IOP", "intraocular pressure"} & {*dropped.mentions["text"], *dropped.entities["name"]}
    assert facts(await build()) - facts(await build(drop=[("Timolol", "LOWERS", name)])) == {
        ("timolol", "lowers", "intraocular pressure")
    }


async def test_a_retyped_entity_stays_linked_even_if_the_rules_would_not_link_it():
    assert [t for name, t in types(await build(retype={"Porto": "person"})) if name == "Porto"] == ["person"]


async def test_a_rename_to_a_name_that_is_there_joins_the_two():
    graph = await build(rename={"Boz": "Anna Holt"})
    assert ("Anna Holt", "met", "Cy Roe") in facts(graph) and list(graph.entities["name"]).count(
        "Anna Holt"
    ) == 1


async def test_a_new_name_does_not_capture_an_entity_that_only_has_it_as_an_alias():
    text = rs.Document("Ines Carvalho left Lisbon. Carvalho met Pedro Lima.")
    graph = await rs.build_graph(text, overrides=rs.Overrides(rename={"Pedro Lima": "Carvalho"}), **RULES)
    assert sorted(graph.entities["name"]) == ["Carvalho", "Ines Carvalho", "Lisbon"]


async def test_same_matches_an_alias_within_one_document():
    text = rs.Document("Ines Carvalho left Lisbon. Carvalho wrote. They read Boz.")
    graph = await rs.build_graph(text, overrides=rs.Overrides(same=[("Carvalho", "Boz")]), **RULES)
    assert sorted(graph.entities["name"]) == ["Ines Carvalho", "Lisbon"]


async def test_an_added_fact_is_the_users_own_and_may_join_documents_or_name_something_new():
    added = [("Boz", "took", "timolol"), ("Boz", "born in", "Leeds"), ("Leeds", "lies in", "Yorkshire")]
    graph = await build(add=[*added, ("Anna Holt", "left", "Porto")], retype={"Leeds": "place"})
    own = graph.triples.query("added")
    assert set(own["predicate"]) == {"took", "born in", "lies in"} and set(added) <= facts(graph)
    assert not own["sentence"].any() and own["document"].isna().all() and not own["sources"].any()
    assert not set(own["predicate"]) & set(graph.evidence["predicate"])
    assert types(graph) == sorted([*types(await build()), ("Leeds", "place"), ("Yorkshire", "other")])


async def test_what_was_extracted_is_kept_underneath():
    graph = await build(
        rename={"Boz": "Dickens"}, drop=["Porto"], add=[("Boz", "read", "Emma")], same=[("timolol", "IOP")]
    )
    plain = await build()
    for ours, theirs in zip(map(uncorrected, graph.parts), plain.parts, strict=True):
        for kind in ("entities", "mentions", "triples", "merges"):
            assert set(getattr(ours, kind)) == set(getattr(theirs, kind))


async def test_a_correction_that_matches_nothing_is_a_warning(caplog):
    await build(rename={"Boz": "Dickens"}, retype={"Dickens": "author"}, add=[("Boz", "read", "Emma")])
    assert not caplog.text
    await build(rename={"Prto": "Oporto"}, drop=["timolo", ("Boz", "saw", "Cy Roe")], retype={"Cy Row": "x"})
    for name in ("Porto", "timolol", "Cy Roe"):
        assert f"the nearest is {name!r}" in caplog.text
    assert "no fact matches the override drop 'Boz' 'saw' 'Cy Roe'" in caplog.text


async def test_a_writer_of_your_own_gets_only_the_corrected_records():
    class Collector(rs.GraphWriter):
        records = []  # noqa: RUF012

        async def keep(self, records):
            self.records += records

        upsert_chunks = upsert_entities = upsert_triples = upsert_relations = keep
        upsert_argument_components = upsert_communities = keep

    overrides = rs.Overrides(drop=["intraocular pressure"], rename={"Boz": "Dickens"})
    await rs.build_corpus(PAPERS, store=Collector(), overrides=overrides, **MODEL)
    names = {record.name for record in Collector.records if hasattr(record, "aliases")}
    assert names == {"Anna Holt", "Cy Roe", "Dickens", "Porto", "optic nerve", "timolol"}


@pytest.mark.parametrize(
    "given",
    [
        {"rename": {"A": "B", "B": "A"}},
        {"rename": {"A": "B", "a": "C"}},
        {"rename": {"A": "B"}, "different": [("A", "B")]},
        {"rename": {"A": "X", "B": "Y"}, "same": [("A", "B")]},
        {"retype": {"A": "x", "B": "y"}, "same": [("A", "B")]},
        {"rename": {"A": "B"}, "drop": ["a"]},
        {"add": [("A", "p", "B")], "drop": ["B"]},
        {"add": [("A", "p", "B")], "drop": [("a", "P", "b")]},
        {"add": [("A", "p", "a")]},
    ],
)
def test_a_contradiction_is_refused(given):
    with pytest.raises(rs.InputError, match="contradict"):
        rs.Overrides(**given)


@pytest.mark.parametrize(
    "given",
    [
        {"rename": [("A", "B")]},
        {"rename": {"A": ""}},
        {"retype": {"A": None}},
        {"drop": "ISBN"},
        {"drop": [("A", "B")]},
        {"add": ("A", "p", "B")},
        {"add": [("A", 1, "B")]},
    ],
)
def test_a_bad_shape_is_refused_with_an_example(given):
    with pytest.raises(rs.InputError, match=f"{next(iter(given))} must be .* such as"):
        rs.Overrides(**given)


@pytest.mark.parametrize(
    ("earlier", "later"),
    [
        ({"same": [("A", "B")]}, {"different": [("b", "a")]}),
        ({"rename": {"A": "B"}}, {"rename": {"A": "C"}}),
        ({"rename": {"A": "B"}}, {"rename": {"B": "A"}}),
        ({"retype": {"A": "x"}}, {"retype": {"a": "y"}}),
        ({"drop": ["A"]}, {"add": [("A", "p", "B")]}),
        ({"add": [("A", "p", "B")]}, {"drop": [("A", "p", "B")]}),
    ],
)
def test_a_later_correction_replaces_one_that_it_contradicts(earlier, later):
    assert rs.Overrides(**later).added(rs.Overrides(**earlier).listed) == rs.Overrides(**later)


def test_renames_follow_each_other_and_may_only_respell():
    chain = rs.Overrides(rename={"B": "iop"}).added([("rename", "A", "B")])
    assert rs.Overrides(rename={"iop": "IOP"}).added(chain.listed).final_name("a") == "IOP"


def test_a_fact_to_drop_without_its_list_is_not_taken_for_three_names():
    with pytest.raises(rs.InputError, match="three names or one fact"):
        rs.Overrides(drop=("Boz", "born in", "Porto"))
    names = rs.Overrides(drop=["Boz", "ISBN", "Porto"])
    assert rs.Overrides(drop=names.drop) == names and len(names.listed) == 3
