"""What models really write, and what the graph makes of it."""

import json
from itertools import chain, count

import pytest

import redstring as rs
from redstring.extraction.reply import write_reply
from redstring.rules.predicates import plain_predicate

from .conftest import facts, same_graph
from .scripted import Stream, honest

TEXT = "Ines Carvalho lives in Lisbon. Tom Holt was born in York."
INES, LISBON = [1, "Ines Carvalho", "person"], [2, "Lisbon", "place"]


def reply(entities, facts=()):
    return json.dumps({"entities": entities, "facts": list(facts)})


def dropped(graph):
    return [why for call in graph.call_log for _, why in call.dropped]


@pytest.mark.parametrize(
    "wrapped",
    [
        "```json\n%s\n```",
        '<think>Perhaps {"entities": []}?</think>\n%s',
        'Perhaps {"entities": []}?</think>%s',
        "Here you are:\n%s\nAnything else?",
    ],
)
async def test_a_wrapped_reply_gives_the_same_graph(server, build, wrapped):
    bare = await build(TEXT)
    server.answer = lambda call: wrapped % honest(call)
    assert len(bare.triples) == 3 and same_graph(await build(TEXT), bare)


@pytest.mark.parametrize(
    "stream", [Stream([], "length", "Hmm, " * 9), Stream(["<think>Hmm, well"], "length")]
)
async def test_thinking_that_uses_the_whole_budget_is_a_failure(server, build, stream):
    server.answer = lambda call: stream
    with pytest.raises(rs.BuildError, match="whole reply on thinking; raise max_tokens"):
        await build(TEXT)


@pytest.mark.parametrize(
    "text", ["", "I cannot help.", '{"nodes": []}', '{"entities": [{"name": "York"}]}', '{"entities": [[1,']
)
async def test_a_bad_reply_is_asked_for_again_then_fails_and_is_never_cached(server, build, text):
    server.answer = lambda call: text
    with pytest.raises(rs.BuildError, match="1 of 1 chunks failed"):
        await build(TEXT, cache=True)
    assert len(server.calls) == 2
    server.answer = honest
    assert len((await build(TEXT, cache=True)).entities) == 4


async def test_a_cut_reply_keeps_whole_records_and_is_asked_again_in_halves(server, build):
    cut = '{"entities":[[1,"Ines Carvalho","person"],[2,"Lisbon","city"],[3,"Tom Ho'
    server.answer = lambda call: Stream([cut], "length") if call.text == TEXT else honest(call)
    graph = await build(TEXT, consolidate=False)
    assert [call.text.strip() for call in server.calls[1:]] == [
        "Ines Carvalho lives in Lisbon.",
        "Tom Holt was born in York.",
    ]
    assert list(graph.calls["outcome"]) == ["cut off", "ok", "ok"]
    assert set(graph.entities["name"]) == {"Ines Carvalho", "Lisbon", "Tom Holt", "York"}
    assert "city" in set(graph.entities["type"])


async def test_a_reply_that_is_always_cut_fails_and_is_asked_afresh_next_time(server, build):
    cut = reply([INES, LISBON], [[1, "lives in", 2]])[:-3]  # the 2 may be the start of 21
    server.answer = lambda call: Stream([cut], "length")
    with pytest.raises(rs.BuildError, match="cut off") as failure:
        await build(TEXT, cache=True)
    assert (len(failure.value.graph.entities), len(failure.value.graph.triples)) == (2, 0)
    server.answer = honest
    assert list((await build(TEXT, cache=True)).calls["outcome"]) == ["ok"]


@pytest.mark.parametrize(
    ("opening", "record"),
    [
        ('{"entities":[', '[%d,"Lisbon","place"],'),
        (reply([INES, LISBON])[:-2], '[1,"lives in",2],%.0s'),
        (reply([INES, LISBON])[:-2] + "[1", ',"lives in",2%.0s'),
    ],
)
async def test_a_loop_is_stopped_early_and_its_repeats_dropped(server, build, opening, record, caplog):
    server.answer = lambda call: Stream(chain([opening], (record % n for n in count(1))))
    graph = await build(TEXT)
    assert list(graph.calls["outcome"]) == ["looped"] and dropped(graph).count("repeat") >= 8
    assert "looped on 1 chunk" in caplog.text
    assert len(dropped(graph)) < 40 and list(graph.entities["name"]).count("Lisbon") == 1


@pytest.mark.parametrize(
    ("opening", "record"),
    [
        ('{"entities":[[1,"Lisbon","place"]', ',[2,"Invention %d","work"]'),
        ('{"entities":[[1,"Lisbon","place"]],"facts":[[1', ',"is near",%d'),
        ('{"entities":[[1,"Lisbon","place"],[2,"Carvalho","person"]],"facts":[[1', ',"verb %d",2'),
    ],
)
async def test_a_reply_that_rambles_without_repeating_is_stopped_too(server, build, opening, record):
    server.answer = lambda call: Stream(chain([opening], (record % n for n in count(1))))
    graph = await build(TEXT)
    assert list(graph.calls["outcome"]) == ["looped"] and len(graph.call_log[0].reply) < 800


async def test_bad_records_are_dropped_and_counted_and_the_rest_stay(server, build):
    entities = [INES, LISBON, [3, None, "place"], [4, " ", "place"], [5, "Ada Lovelace", "person"]]
    stated = [[1, "lives in", 2], [1, "knows", 3], [1, "knows", 5], [1, "is", 1], [1, "Place", 2], [1, "", 2]]
    server.answer = lambda call: reply(entities, [*stated, [1, "LIVES_IN", 2]])
    graph = await build(TEXT)
    assert facts(graph) == {("Ines Carvalho", "lives in", "Lisbon")} and len(graph.entities) == 2
    assert sorted(dropped(graph)) == [
        "an end is missing, or malformed",
        *["no name, or malformed"] * 2,
        *["no predicate, or a type as one"] * 2,
        *["not in the text"] * 2,
        "repeat",
        "self-link",
    ]


async def test_a_small_word_is_no_entity_unless_it_is_a_name(server, build):
    server.answer = lambda call: reply([[1, "It", "work"], [2, ", and", "work"], [3, "of the", "other"]], [])
    graph = await build("She read It, and most of the rest.")
    assert list(graph.entities["name"]) == ["It"] and len(dropped(graph)) == 2


async def test_one_record_holds_several_facts_and_a_bad_one_spoils_no_other(server, build):
    server.answer = lambda call: reply(
        [INES, LISBON], [[1, "lives in", 2, "knows", 9, "met", "Tom Holt", "saw"]]
    )
    graph = await build(TEXT)
    assert facts(graph) == {("Ines Carvalho", "lives in", "Lisbon"), ("Ines Carvalho", "met", "Tom Holt")}
    assert len(dropped(graph)) == 2


async def test_a_fact_about_an_unlisted_name_is_kept_with_its_sentence(server, build):
    server.answer = lambda call: reply([[1, "Tom Holt", "person"]], [[1, "was born in", "York"]])
    (fact,) = (await build(TEXT)).triples.itertuples()
    assert (fact.source_name, fact.predicate, fact.target_name) == ("Tom Holt", "born in", "York")
    assert fact.sentence == TEXT[fact.start : fact.end] == "Tom Holt was born in York."


async def test_gleaning_keeps_all_of_both_replies(server, build):
    second = reply([[1, "York", "place"]], [["Ines Carvalho", "visited", 1]])
    server.answer = lambda call: second if call.gleaning else reply([INES, LISBON], [[1, "lives in", 2]])
    graph = await build(TEXT, gleaning=True, consolidate=False)
    assert facts(graph) == {("Ines Carvalho", "lives in", "Lisbon"), ("Ines Carvalho", "visited", "York")}
    assert len(graph.entities) == 3 and "lives in" in server.calls[1].prompt.removeprefix(TEXT)


@pytest.mark.parametrize(
    ("text", "name", "spans"),
    [
        ("王芳住在上海。", "上海", [(4, 6)]),
        ("😀 Ines\n  Carvalho spoke.", "Ines Carvalho", [(2, 17)]),
        ("Tell us of the US, not of USB.", "US", [(15, 17)]),
        ("Three neutrinos came.", "neutrino", [(6, 15)]),
        ("At Widow’s Deep.", "Widow's Deep", [(3, 15)]),
        ("To Sa\u0303o Paulo.", "São Paulo", [(3, 13)]),
    ],
)
async def test_mentions_are_spans_of_the_text(server, build, text, name, spans):
    server.answer = lambda call: reply([[1, name, "other"]])
    assert list((await build(text)).mentions[["start", "end"]].itertuples(index=False, name=None)) == spans


async def test_a_name_inside_a_longer_one_is_no_mention(server, build):
    server.answer = lambda call: reply([[1, "York", "place"], [2, "New York", "place"]])
    mentions = (await build("She left New York for York.")).mentions
    assert mentions[["name", "start"]].values.tolist() == [["New York", 9], ["York", 22]]


async def test_a_short_form_that_the_model_left_out_is_a_mention_unless_it_has_a_rival(server, build):
    server.answer = lambda call: reply([INES, LISBON, [3, "Tom Holt", "person"]], [[1, "born in", 2]])
    graph = await build(
        "Ines Carvalho met Tom Holt and Ann Holt. Holt left Lisbon. Then Carvalho saw Lisbon."
    )
    assert list(graph.mentions["text"]) == ["Ines Carvalho", "Tom Holt", "Lisbon", "Carvalho", "Lisbon"]
    assert list(graph.triples["sentence"]) == ["Then Carvalho saw Lisbon."]


async def test_a_full_name_is_traced_by_its_short_form_only_if_the_document_has_it(server, build):
    server.answer = lambda call: reply([INES, [2, "Rui Carvalho", "person"]])
    graph = await build(
        "Ines Carvalho had left the room.\n\nLater on, Carvalho came back.", chunk_size=35, overlap=0
    )
    assert graph.mentions[["name", "text"]].values.tolist() == [
        ["Ines Carvalho"] * 2,
        ["Ines Carvalho", "Carvalho"],
    ]


async def test_odd_names_and_predicates_reach_the_store_unchanged(server, build, tmp_path):
    a, predicate, b = '=A`b"c\\d|e\u2028f', "$x$ <script>\n'; DROP", "</think> $y"
    server.answer = lambda call: write_reply([(a, "other"), (b, "other")], [(a, predicate, b)])
    async with rs.open_store(tmp_path / "graph.db") as store:
        await build(f"First {a} and then {b} too.", store=store)
        assert facts(await store.read_graph()) == {(a, predicate, b)}


async def test_types_vocabulary_glossary_and_instructions(server, build):
    entities = [[1, "Ines Carvalho", "SCIENTIST"], LISBON]
    server.answer = lambda call: reply(entities, [[1, "lives in", 2], [1, "likes", 2]])
    settings = {"entity_types": ["Scientist"], "relations": ["LIVES_IN"], "terms": {"char": "fish"}}
    graph = await build(TEXT, instructions="Skip the dates.", **settings)
    assert all(
        word in server.calls[0].system for word in ("Scientist", "LIVES_IN", "char (fish)", "Skip the dates.")
    )
    assert dict(graph.entities[["name", "type"]].values) == {"Ines Carvalho": "Scientist", "Lisbon": "other"}
    assert facts(graph) == {("Ines Carvalho", "LIVES_IN", "Lisbon")}
    assert dropped(graph) == ["not in the relation vocabulary"]


async def test_guided_replies_keep_to_the_spotted_names_on_a_server_with_no_grammar(server, build):
    server.answer = lambda call: reply([INES, [2, "lives", "concept"], [3, "上海", "place"]])
    assert list((await build(TEXT, replies="guided")).entities["name"]) == ["Ines Carvalho"]
    assert "Use only these names: Ines Carvalho; Lisbon; Tom Holt; York" in server.calls[0].prompt
    assert list((await build("王芳住在上海。", replies="guided")).entities["name"]) == ["上海"]


@pytest.mark.parametrize(
    ("spellings", "plain"),
    [
        (["born in", "was born in", "Was  born in", "BORN_IN", "bornIn"], "born in"),
        (["is a member of", "member of", "has been a member of"], "member of"),
        (["was given"], "was given"),
        (["has part in", "has a part in"], "has part in"),
        (["was not born in"], "not born in"),
    ],
)
def test_a_predicate_has_one_spelling(spellings, plain):
    assert {plain_predicate(spelling) for spelling in spellings} == {plain}
