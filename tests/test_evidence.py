"""Each fact cites the sentences that state it, and a guess is never silent."""

import pytest

import redstring as rs
from redstring.rules import TextIndex, is_quantity

from .test_extractors import dropped, extracted, replied

SENTENCES = [
    "Anna Holt met Peter Berg in Oslo.",
    "Anna Holt married Peter Berg in 1990.",
    "She sued him in 2001.",
]
TEXT = " ".join(SENTENCES)
PEOPLE = [("Anna Holt", "person"), ("Peter Berg", "person")]
NAMES = "[1] names: Anna Holt (person); Peter Berg (person)"


def cited(graph):
    return [(row.predicate, row.sentence, row.guessed) for row in graph.evidence.itertuples()]


def about_them(*predicates):
    return {"entities": PEOPLE, "facts": [("Anna Holt", p, "Peter Berg") for p in predicates]}


async def test_a_fact_without_a_number_is_found_by_its_words_and_pronouns(caplog):
    graph = await extracted(TEXT, about_them("married to", "sued"))
    assert cited(graph) == [("married to", SENTENCES[1], False), ("sued", SENTENCES[2], False)]
    assert all(TEXT[row.start : row.end] == row.sentence for row in graph.evidence.itertuples())
    assert not caplog.text


async def test_a_guess_is_marked_announced_and_stored(caplog, tmp_path):
    async with rs.open_store(tmp_path / "graph.db") as store:
        graph = await extracted(TEXT, about_them("is spouse of", "met"), store=store)
        assert (await store.read_graph()).evidence.equals(graph.evidence)
        stored = await store.query("MATCH ()-[r:RELATES]->() WHERE r.guessed RETURN r.predicate")
    assert dict(graph.triples[["predicate", "guessed"]].values) == {"spouse of": True, "met": False}
    assert stored.values.tolist() == [["spouse of"]] and "no sentence plainly states 1 fact" in caplog.text


async def test_the_only_sentence_that_could_state_a_fact_is_no_guess():
    graph = await extracted(
        "Anna Holt sang. Anna Holt wed Peter Berg. Peter Berg wept.", about_them("married")
    )
    assert cited(graph) == [("married", "Anna Holt wed Peter Berg.", False)]


async def test_a_sentence_that_says_the_opposite_is_not_cited():
    text = (
        "Anna Holt never sued Peter Berg then. Peter Berg sued Anna Holt. Anna Holt sued Peter Berg at last."
    )
    assert cited(await extracted(text, about_them("sued"))) == [
        ("sued", "Anna Holt sued Peter Berg at last.", False)
    ]


@pytest.mark.parametrize("quote", ["She sued him in 2001.", "sued him", '"she  sued him…"'])
async def test_a_quotation_points_to_its_sentence(quote):
    result = {"entities": PEOPLE, "facts": [("Anna Holt", "took to court", "Peter Berg", quote)]}
    assert cited(await extracted(TEXT, result)) == [("took to court", SENTENCES[2], False)]


async def test_a_quotation_that_is_not_in_the_text_is_not_believed():
    result = {"entities": PEOPLE, "facts": [("Anna Holt", "took to court", "Peter Berg", "They fell out.")]}
    assert list((await extracted(TEXT, result)).evidence["guessed"]) == [True]


@pytest.mark.parametrize(
    "reply",
    [
        f"{NAMES}\n[2] names:\nAnna Holt | is spouse of | Peter Berg\n"
        "[3] names:\nAnna Holt | sued | Peter Berg",
        '{"entities":[[1,"Anna Holt","person"],[2,"Peter Berg","person"]],'
        '"facts":[[2,1,"is spouse of",2],[3,1,"sued",2]]}',
    ],
)
async def test_a_models_sentence_numbers_are_followed(reply):
    graph = await replied(TEXT, reply)
    assert cited(graph) == [("spouse of", SENTENCES[1], False), ("sued", SENTENCES[2], False)]


@pytest.mark.parametrize("number", [1, 4, 99])
async def test_a_wrong_sentence_number_is_put_right(number):
    graph = await replied(
        f"{TEXT} The winter was long.", f"{NAMES}\n[{number}]\nAnna Holt | married | Peter Berg"
    )
    assert cited(graph) == [("married", SENTENCES[1], False)]


async def test_a_fact_that_its_sentence_has_no_trace_of_is_dropped():
    text = "Anna Holt sang. Peter Berg wept. The winter was long."
    graph = await replied(text, f"{NAMES}\n[3] names:\nAnna Holt | taught | Peter Berg")
    assert graph.triples.empty and dropped(graph) == ["no sentence states it"]


@pytest.mark.parametrize("model", [rs.RuleModel(), rs.FunctionModel(lambda *_: about_them("hired"))])
async def test_every_statement_is_evidence_and_each_document_one_source(model, tmp_path):
    texts = {
        "a": "Anna Holt hired Peter Berg in 2004. Anna Holt hired Peter Berg in 2015.",
        "b": "In Oslo, Anna Holt hired Peter Berg.",
        "c": "Anna Holt hired Peter Berg last year.",
    }
    async with rs.open_store(tmp_path / "graph.db") as store:
        documents = [rs.Document(text, source) for source, text in texts.items()]
        graph = await rs.build_graph(documents, model=model, store=store)
        stored = await store.read_graph()
    assert graph.triples[["predicate", "sources"]].values.tolist() == [["hired", 3]]
    assert list(graph.evidence["document"]) == ["a", "a", "b", "c"]
    assert " ".join(graph.evidence["sentence"]) == " ".join(texts.values())
    assert stored.evidence.equals(graph.evidence) and stored.triples.equals(graph.triples)


async def test_a_sentence_that_two_chunks_share_is_evidence_once():
    text = "The winter was long and cold. Anna Holt hired Peter Berg. The spring was short and wet, too."
    graph = await extracted(text, about_them("hired"), chunk_size=70, overlap=30)
    assert graph.chunks["text"].str.contains("hired").sum() == 2 and len(graph.evidence) == 1


async def test_a_sentence_cannot_state_a_fact_about_what_comes_up_only_later():
    text = "Lake Ombrey fed the town. The Aldra River flows into the lake."
    reply = """[1] names: Lake Ombrey (place); Aldra River (place)
Aldra River | flows into | Lake Ombrey
Lake Ombrey | is fed by | Aldra River"""
    second = "The Aldra River flows into the lake."
    assert cited(await replied(text, reply)) == [("fed by", second, True), ("flows into", second, False)]


async def test_a_miscounted_sentence_gives_way_to_its_neighbour_that_has_both_ends():
    text = "Anna Holt sang. She attended Tarn School. Holt later attended Arvo College."
    reply = """[3] names: Anna Holt (person); Tarn School (organization)
Anna Holt | attended | Tarn School"""
    assert cited(await replied(text, reply)) == [("attended", "She attended Tarn School.", False)]


async def test_a_possessive_is_no_trace_of_a_name():
    text = "Anna Holt wept. Crohn's disease is rare. It rained. It snowed. It hailed. The dog's bowl broke."
    reply = "[1] names: Anna Holt (person); Crohn's disease (concept)\n[6] Anna Holt | has | Crohn's disease"
    assert not cited(await replied(text, reply))


@pytest.mark.parametrize(("repeats", "is_found"), [(1, True), (30_000, False)])
def test_only_the_text_near_a_passage_is_searched_for_a_name(repeats, is_found):
    index = TextIndex("Ines  CARVALHO left." + " It rained all day." * repeats, {})
    assert index.uses_near("Ines Carvalho", 0) == 1
    assert index.uses_near("Ines Carvalho", len(index.text) - 1) == is_found


def test_a_name_that_repeats_a_month_is_judged_without_backtracking():
    assert not is_quantity("may " * 80 + "1 Holt")
