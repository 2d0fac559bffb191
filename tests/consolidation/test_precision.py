"""Different things are never joined, a doubt is offered for review, and one concept is one node."""

from dataclasses import replace

import pytest

import redstring as rs
from redstring.consolidation import consolidate, unclear_pairs
from redstring.records import RELATED, Triple

from .test_consolidate import ids, joined, linked, part

FILLER = " The weather stayed fine." * 400  # 10,000 characters


def groups(names, text=""):
    return len(consolidate(part(names, text)).joined_entities)


def unclear(names, text=""):
    return {(short.name, full.name) for short, full in unclear_pairs(part(names, text))}


async def nodes(texts, **options):
    documents = [rs.Document(text) for text in texts]
    graph = await rs.build_graph(documents, model=rs.RuleModel(), progress=False, **options)
    return [(entity.name, entity.type, *entity.aliases) for entity in graph.joined_entities]


@pytest.mark.parametrize("types", [("other", "other"), ("organization",) * 2, ("place", "organization")])
@pytest.mark.parametrize(
    ("first", "second"),
    [
        ("US", "University of Salford"),
        ("UK", "University of Kent"),
        ("ACE", "N-domain ACE"),
        ("GPU", "CPU-GPU"),
        ("DNA", "mitochondrial DNA"),
        ("Stockholm", "Stockholm University"),
        ("Boston", "Boston College"),
        ("L.P.", "liquidation preference"),
        ("CO", "Co."),
        ("CU", "Cu"),
        ("-80 °C", "80 °C"),
        ("−5 mV", "5 mV"),
        ("CD4+ cells", "CD4- cells"),
        ("IL-2", "IL-6"),
        ("IL-1α", "IL-1β"),
        ("type 1 diabetes", "type II diabetes"),
        ("AIDS", "aid"),
    ],
)
def test_names_that_only_look_alike_are_two(first, second, types):
    names = [f"{first}/{types[0]}", f"{second}/{types[1]}"]
    assert groups(names, f"We wrote of the {second}. Then we wrote of the {first} again.") == 2


@pytest.mark.parametrize(
    ("names", "text"),
    [
        (["US/other", "U.S./place"], "Ultrasound (US) is common in the U.S. now."),
        (["Titanic/work", "1997/other"], "Titanic (1997) won."),
        (["BRCA1/concept", "Figure 2/concept"], "BRCA1 (Figure 2) rose."),
        (["Bank/org", "Halden/other", "Norbank/org"], "The Bank of Halden, also known as Norbank, shut."),
    ],
)
def test_what_is_said_of_one_name_is_not_said_of_its_neighbour(names, text):
    assert groups(names, text) == len(names)


def test_a_well_known_acronym_is_not_taken_for_another_place():
    assert groups(["US/place", "Upper Silesia/place"]) == 2


@pytest.mark.parametrize("son", ["Owen Pryce Jr.", "Owen Pryce, Jr.", "Owen Pryce III"])
def test_a_father_is_not_his_son(son):
    assert groups(["Owen Pryce", son, "Pryce"], f"Owen Pryce farmed. Later {son} sailed.") == 3
    assert groups(["Owen Pryce", son], f"Owen Pryce farmed. His son, {son}, sailed.") == 2


@pytest.mark.parametrize(
    ("short", "full"),
    [("Lamarr", "Frederick Lamarr"), ("Mr. Lamarr", "A. Lamarr"), ("Professor Lamarr", "Hugh Lamarr")],
)
def test_in_a_long_text_a_surname_joins_only_the_name_that_introduced_it(short, full):
    assert groups([short, full], f"So {full} wrote. {short} was right.{FILLER * 2} {short} left.") == 1
    for text in (
        f"So {full} wrote.{FILLER * 2} {short} was right.",
        f"So {short} wrote.{FILLER * 2} Then {full} came. {short} left.",
    ):
        assert groups([short, full], text) == 2
        assert unclear([short, full], text) == {(short, full)}


def test_a_name_inside_a_longer_one_may_be_a_relative():
    names = ["Geoffroy St. Amand", "Isidore Geoffroy St. Amand", "St. Amand"]
    assert groups(names) == 3
    assert (names[0], names[1]) in unclear(names)


@pytest.mark.parametrize(
    "names",
    [
        ["Stockholm/other", "Stockholm University/organization"],
        ["L.P./other", "liquidation preference/concept"],
        ["Owen Pryce", "Owen Pryce Jr."],
    ],
)
def test_a_doubtful_pair_is_offered(names):
    assert unclear(names) == {tuple(name.split("/")[0] for name in names)}


def test_names_whose_accents_differ_are_two():
    assert groups(["Nguyễn Văn Hùng", "Nguyễn Văn Hưng"]) == 2
    assert not linked(["Nguyễn Văn Hùng"], ["Nguyễn Văn Hưng"]).links


def with_fact(names, predicate, text=""):
    graph = part(names, text)
    source, target = ids(graph, *(name.split("/")[0] for name in names[:2]))
    return replace(graph, triples=[Triple(source, predicate, target)])


@pytest.mark.parametrize(
    "names", [["Anna Holt", "Holt"], ["Holt", "Anna", "Anna Holt"], ["Norvik/org", "Norvik Ltd./org"]]
)
def test_names_that_a_fact_links_are_never_one(names):
    graph = with_fact(names, "sued")
    assert len(consolidate(graph).joined_triples) == 1
    assert len(consolidate(graph, judged=[graph.triples[0].key[::2]]).joined_triples) == 1
    assert len(consolidate(with_fact(names, RELATED)).joined_entities) == 1


@pytest.mark.parametrize(
    ("names", "text"),
    [
        (["Boz", "Charles Dickens"], "Charles Dickens, also known as Boz, wrote."),
        (["IOP/place", "intraocular pressure/concept"], "We measured intraocular pressure (IOP) daily."),
    ],
)
def test_a_fact_that_restates_an_alias_does_not_undo_it(names, text):
    assert len(consolidate(with_fact(names, "is short for", text)).joined_entities) == 1


@pytest.mark.parametrize(
    ("first", "second"),
    [
        ("IL-6", "IL6"),
        ("TNF-α", "TNF-alpha"),
        ("NF-κB", "NF-kappaB"),
        ("type 2 diabetes", "type II diabetes"),
        ("Type 2 Diabetes", "type II diabetes"),
        ("IGF-I", "IGF-1"),
        ("COVID-19", "Covid19"),
        ("co-infection", "coinfection"),
        ("Crohn's disease", "Crohn disease"),
        ("GPU", "GPUs"),
    ],
)
@pytest.mark.parametrize("types", [("other", "other"), ("concept", "other"), ("concept", "concept")])
def test_scientific_spellings_are_one_within_and_across_documents(first, second, types):
    names = [f"{first}/{types[0]}", f"{second}/{types[1]}"]
    assert groups(names) == 1
    assert len(linked(names[:1], names[1:]).joined_entities) == 1


def test_a_definition_joins_an_acronym_to_its_own_words_only():
    names = ["IOP/place", "intraocular pressure/concept", "mean intraocular pressure/concept"]
    text = "The mean intraocular pressure (IOP) fell."
    assert [group[0::2] for group in joined(consolidate(part(names, text)))] == [
        ("intraocular pressure", "IOP"),
        ("mean intraocular pressure",),
    ]


def test_a_term_is_one_node_whatever_its_types():
    graph = linked(["GPU/place"], ["GPU/thing"], ["GPUs/organization"], ["GPU/other"])
    assert len(graph.joined_entities) == 1 and graph.joined_entities[0].type != "place"
    assert linked(["intraocular pressure/concept"], ["intraocular pressure/measure"]).links


@pytest.mark.parametrize("name", ["Table 2/other", "Group A/concept", "SD/other"])
def test_a_label_of_one_paper_is_not_that_of_another(name):
    assert not linked([name], [name]).links


PAPERS = [
    "We measured intraocular pressure (IOP) daily. A fall in IOP was seen.",
    "Drops lower intraocular pressure (IOP) at night. The change in IOP was small.",
    "After surgery, the drop in IOP lasted a year.",
]


async def test_a_defined_acronym_is_one_node_in_a_corpus():
    (node,) = [node for node in await nodes(PAPERS) if "IOP" in node]
    assert "intraocular pressure" in node


async def test_it_is_one_node_when_papers_are_stored_one_by_one(tmp_path):
    async with rs.open_store(tmp_path / "g.db") as store:
        for text in reversed(PAPERS):
            await nodes([text], store=store)
        assert list((await store.read_graph()).entities["name"]).count("IOP") == 1


async def test_an_acronym_that_papers_define_differently_stays_apart():
    found = await nodes(
        [
            "We ran principal component analysis (PCA) on it.",
            "They used principal component analysis (PCA) too.",
            "All had patient-controlled analgesia (PCA) at night.",
            "Nobody had heard of PCA before.",
        ]
    )
    assert sorted(node[2:] for node in found if node[0] == "PCA") == [
        (),
        ("patient-controlled analgesia",),
        ("principal component analysis",),
    ]


@pytest.mark.parametrize("mark", ["'s", "’s"])
def test_a_possessive_does_not_head_its_group(mark):
    assert joined(consolidate(part([f"Holt{mark}"] * 3 + ["Holt"]))) == [("Holt", "person", f"Holt{mark}")]
    assert joined(consolidate(part([f"Holt{mark}", "Anna Holt"])))[0][0] == "Anna Holt"
    assert joined(consolidate(part([f"Norvik{mark}/org", "Norvik/org"])))[0][0] == "Norvik"
    assert joined(linked([f"Anna Holt{mark}"], ["Anna Holt"])) == [
        ("Anna Holt", "person", f"Anna Holt{mark}")
    ]


@pytest.mark.parametrize("name", ["Van Holt", "Di Holt", "Della Holt"])
def test_a_given_name_that_looks_like_a_particle_makes_a_full_name(name):
    assert linked([name], [name]).links
    assert groups([name, "Peter Holt"]) == 2
    assert groups([name, "Peter Holt", "Holt"]) == 3


def test_a_particle_still_belongs_to_its_surname():
    assert groups(["Van Holt", "Peter van Holt"]) == 1
    assert not linked(["van Holt"], ["van Holt"]).links
    assert not linked(["De Holt"], ["De Holt"]).links


def test_offices_of_one_body_are_two():
    assert groups(["President of the Guild", "Vice President of the Guild"]) == 2


@pytest.mark.parametrize(
    ("names", "text", "count"),
    [
        (["Halden Navy", "Navy"], "The Halden Navy sailed. Then the Navy sank.", 1),
        (["Halden Navy", "Navy"], "The Halden Navy sailed. She wore Navy blue.", 2),
        (["Halden Navy", "Norvik Navy", "Navy"], "The Halden Navy met the Norvik Navy, so the Navy won.", 3),
        (["Square Norvik", "Norvik"], "Square Norvik was formed when Norvik was sold.", 2),
        (["Bank of Halden", "Halden"], "The Bank of Halden paid the Halden staff.", 2),
        (["Social Democratic Party", "PSD"], "The Social Democratic Party (PSD) won.", 1),
        (["Social Democratic Party", "NATO"], "The Social Democratic Party (NATO) won.", 2),
    ],
)
def test_the_words_around_a_name_decide(names, text, count):
    assert groups([f"{name}/org" for name in names], text) == count


def test_a_word_that_is_used_as_a_place_is_no_given_name():
    assert groups(["Halden", "Halden Campus"], "She studied at Halden. Halden Campus is large.") == 2


def test_a_saint_in_a_surname_does_not_hide_the_title():
    assert groups(["Monsieur St. Amand", "Madame St. Amand"]) == 2


def test_a_new_sentence_gives_no_other_name_to_the_last_name_before_it():
    text = "She starred in Blue Harbour (1964). Born Anna Holt, she left school early."
    assert groups(["Blue Harbour/other", "Anna Holt"], text) == 2
