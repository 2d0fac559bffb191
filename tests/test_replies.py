"""What models really write, in either form of reply, and what the graph makes of it."""

import json
from functools import partial
from itertools import chain, count

import pytest

import redstring as rs
from redstring.extraction import compact_reply, open_reply
from redstring.rules import plain_predicate

from .conftest import facts, same_graph
from .scripted import Stream, honest

TEXT = "Ines Carvalho lives in Lisbon. Tom Holt was born in York."
INES, LISBON, TOM = ("Ines Carvalho", "person", 1), ("Lisbon", "place", 1), ("Tom Holt", "person", 2)
LIVES = ("Ines Carvalho", "lives in", "Lisbon")
# How a reply that lists Ines Carvalho and Lisbon begins.
OPEN = "[1] names: Ines Carvalho (person); Lisbon (place)"
COMPACT = '{"entities":[[1,"Ines Carvalho","person"],[2,"Lisbon","place"]'


@pytest.fixture(params=["open", "compact"])
def either(request, build):
    """`build`, asking for each form of reply in turn."""
    return partial(build, replies=request.param)


def dropped(graph):
    return [why for call in graph.call_log for _, why in call.dropped]


async def test_the_model_is_sent_numbered_sentences_and_told_one_form(server, build):
    default = await build(TEXT)
    compact = await build(TEXT, replies="compact")
    first, second = server.calls
    assert (
        first.prompt == second.prompt == "[1] Ines Carvalho lives in Lisbon.\n[2] Tom Holt was born in York."
    )
    assert open_reply.FORMAT in first.system and compact_reply.FORMAT not in first.system
    assert compact_reply.FORMAT in second.system and open_reply.FORMAT not in second.system
    assert "response_format" not in first.body and "response_format" in second.body
    assert default.call_log[0].reply.startswith(OPEN) and compact.call_log[0].reply.startswith(COMPACT)
    assert same_graph(default, compact)


@pytest.mark.parametrize(
    ("replies", "text"),
    [("open", COMPACT + '],"facts":[[1,1,"lives in",2]]}'), ("compact", f"{OPEN}\n{' | '.join(LIVES)}")],
)
async def test_a_reply_in_the_other_form_is_read_too(server, build, replies, text):
    server.answer = lambda call: text
    assert facts(await build(TEXT, replies=replies)) == {LIVES}


@pytest.mark.parametrize(
    "wrapped",
    [
        "```\n%s\n```",
        "```json\n%s\n```",
        '<think>Perhaps {"entities": []}?</think>\n%s',
        'Perhaps {"entities": []}?</think>%s',
        "<think>Perhaps\n[1] names: lives (concept)\nYork | is in | Lisbon\n</think>\n%s",
        "Here you are:\n%s\nAnything else?",
    ],
)
async def test_a_wrapped_reply_gives_the_same_graph(server, either, wrapped):
    bare = await either(TEXT)
    server.answer = lambda call: wrapped % honest(call)
    assert len(bare.triples) == 3 and same_graph(await either(TEXT), bare)


@pytest.mark.parametrize(
    "text",
    [
        "- [1] names: Ines Carvalho (person); Lisbon (place)\n  - Ines Carvalho | lives in | Lisbon",
        "* [1] names: Ines Carvalho (person); Lisbon (place)\n• Ines Carvalho | lives in | Lisbon",
        "**[1] names:** **Ines Carvalho** (person); Lisbon (place)\n**Ines Carvalho** | lives in | Lisbon",
        "### [1]\nNames: Ines Carvalho (person), Lisbon (place).\nInes Carvalho | lives in | Lisbon",
        OPEN + "\nFacts:\n| Ines Carvalho | lives in | Lisbon |",
        OPEN + "\r\n\r\nInes Carvalho|lives in|Lisbon\r\n[2] names: none\r\n(no facts)",
    ],
)
async def test_markdown_and_loose_punctuation_lose_nothing(server, build, text):
    server.answer = lambda call: text
    graph = await build(TEXT)
    assert dict(graph.entities[["name", "type"]].values) == {"Ines Carvalho": "person", "Lisbon": "place"}
    assert facts(graph) == {LIVES} and not dropped(graph)


async def test_a_reply_that_finds_nothing_is_no_failure(server, either):
    server.answer = lambda call: call.reply([])
    graph = await either(TEXT)
    assert graph.entities.empty and list(graph.calls["outcome"]) == ["ok"]


@pytest.mark.parametrize(
    "stream", [Stream([], "length", "Hmm, " * 9), Stream(["<think>Hmm, well"], "length")]
)
async def test_thinking_that_uses_the_whole_budget_is_a_failure(server, either, stream):
    server.answer = lambda call: stream
    with pytest.raises(rs.BuildError, match="whole reply on thinking; raise max_tokens"):
        await either(TEXT)


@pytest.mark.parametrize(
    "text",
    [
        "",
        "I cannot help.",
        "The names are Ines Carvalho (person) and Lisbon (place).",
        "[1] Ines Carvalho lives in Lisbon.\n[2] Tom Holt was born in York.",
        '{"nodes": []}',
        '{"entities": [{"name": "York"}]}',
        '{"entities": [[1,',
    ],
    ids=["empty", "refusal", "prose", "echo", "other keys", "other records", "unfinished"],
)
async def test_a_bad_reply_is_asked_for_again_then_fails_and_is_never_cached(server, either, text):
    server.answer = lambda call: text
    with pytest.raises(rs.BuildError, match="1 of 1 chunks failed"):
        await either(TEXT, cache=True)
    assert len(server.calls) == 2
    server.answer = honest
    assert len((await either(TEXT, cache=True)).entities) == 4


@pytest.mark.parametrize(
    ("replies", "cut"),
    [
        ("open", "[1] names: Ines Carvalho (person); Lisbon (city); Tom"),
        ("open", "[1] names: Ines Carvalho (person); Lisbon (city)\n[2] names: Tom"),
        ("compact", '{"entities":[[1,"Ines Carvalho","person"],[2,"Lisbon","city"],[3,"Tom'),
    ],
)
async def test_a_cut_reply_keeps_whole_records_and_is_asked_again_in_halves(server, build, replies, cut):
    server.answer = lambda call: Stream([cut], "length") if call.text == TEXT else honest(call)
    graph = await build(TEXT, replies=replies, consolidate=False)
    assert [call.prompt for call in server.calls[1:]] == [
        "[1] Ines Carvalho lives in Lisbon.",
        "[1] Tom Holt was born in York.",
    ]
    assert list(graph.calls["outcome"]) == ["cut off", "ok", "ok"]
    assert set(graph.entities["name"]) == {"Ines Carvalho", "Lisbon", "Tom Holt", "York"}
    assert "city" in set(graph.entities["type"])


@pytest.mark.parametrize(
    ("replies", "cut"),
    [
        ("open", OPEN + "\nInes Carvalho | lives in | Lisbon"),  # which may be the start of "Lisbon Bay"
        ("compact", COMPACT + '],"facts":[[1,1,"lives in",2'),  # which may be the start of 21
    ],
)
async def test_a_reply_that_is_always_cut_fails_and_is_asked_afresh_next_time(server, build, replies, cut):
    server.answer = lambda call: Stream([cut], "length")
    with pytest.raises(rs.BuildError, match="cut off") as failure:
        await build(TEXT, replies=replies, cache=True)
    assert (len(failure.value.graph.entities), len(failure.value.graph.triples)) == (2, 0)
    server.answer = honest
    assert list((await build(TEXT, replies=replies, cache=True)).calls["outcome"]) == ["ok"]


def endless(opening, record):
    """A reply that gives `record` for ever, with a rising number in place of any `#`."""
    return Stream(chain([opening], (record.replace("#", str(n)) for n in count(1))))


@pytest.mark.parametrize(
    ("replies", "opening", "record", "stated"),
    [
        ("open", OPEN, "; Lisbon (place)", set()),
        ("open", OPEN, "\nInes Carvalho | lives in | Lisbon", {LIVES}),
        ("open", "", OPEN + "\nInes Carvalho | lives in | Lisbon\n", {LIVES}),
        ("compact", COMPACT, ',[#0,"Lisbon","place"]', set()),
        ("compact", COMPACT + '],"facts":[', '[1,1,"lives in",2],', {LIVES}),
        ("compact", COMPACT + '],"facts":[[1,1', ',"lives in",2', {LIVES}),
    ],
)
async def test_a_loop_is_stopped_early_and_its_repeats_dropped(
    server, build, caplog, replies, opening, record, stated
):
    server.answer = lambda call: endless(opening, record)
    graph = await build(TEXT, replies=replies)
    assert list(graph.calls["outcome"]) == ["looped"] and "looped on 1 chunk" in caplog.text
    assert len(graph.call_log[0].reply) < 800 and sorted(graph.entities["name"]) == [
        "Ines Carvalho",
        "Lisbon",
    ]
    assert facts(graph) == stated and len(graph.evidence) == len(stated)
    assert ("repeat" in dropped(graph)) == bool(stated)  # a name that is listed again is not counted


@pytest.mark.parametrize(
    ("replies", "opening", "record"),
    [
        ("open", OPEN, "; Invention # (work)"),
        ("open", OPEN, "\nLisbon | is near | Invention #"),
        ("open", OPEN, "\nInes Carvalho | verb # | Lisbon"),
        ("open", OPEN, "\n[#0] names: Lisbon (place)"),
        ("open", OPEN, "\nThis is remark #."),
        ("compact", COMPACT, ',[3,"Invention #","work"]'),
        ("compact", COMPACT + '],"facts":[[1,2', ',"is near",#0'),
        ("compact", COMPACT + '],"facts":[[1,1', ',"verb #",2'),
        ("compact", COMPACT + '],"facts":[', '[#0,1,"lives in",2],'),
    ],
)
async def test_a_reply_that_rambles_without_repeating_is_stopped_too(server, build, replies, opening, record):
    server.answer = lambda call: endless(opening, record)
    graph = await build(TEXT, replies=replies)
    assert list(graph.calls["outcome"]) == ["looped"] and len(graph.call_log[0].reply) < 800
    assert sorted(graph.entities["name"]) == ["Ines Carvalho", "Lisbon"]


@pytest.mark.parametrize(
    ("replies", "opening"), [("open", OPEN + "\nLisbon | "), ("compact", COMPACT + ',[3,"')]
)
async def test_a_field_that_never_ends_is_stopped(server, build, replies, opening):
    server.answer = lambda call: endless(opening, "and then word # ")
    graph = await build(TEXT, replies=replies)
    assert list(graph.calls["outcome"]) == ["looped"] and len(graph.call_log[0].reply) < 2500
    assert sorted(graph.entities["name"]) == ["Ines Carvalho", "Lisbon"]


async def test_a_long_reply_that_names_the_same_things_in_each_sentence_is_no_loop(server, either):
    def answer(call):
        names = [(name, type, number) for number in call.sentences for name, type, _ in (INES, LISBON)]
        stated = [(*LIVES, number) for number in call.sentences]
        text = call.reply(names, stated)
        return Stream([text[at : at + 40] for at in range(0, len(text), 40)])

    server.answer = answer
    graph = await either("Ines Carvalho lives in Lisbon. " * 30)
    assert list(graph.calls["outcome"]) == ["ok"] and len(graph.evidence) == 30


async def test_bad_records_are_dropped_and_counted_and_the_rest_stay(server, either):
    names = [INES, LISBON, (" ", "place"), ("Ada Lovelace", "person"), ("13 May 1990", "event")]
    said = [
        ("lives in", "Lisbon"),
        ("knows", "Ada Lovelace"),
        ("is", "Ines Carvalho"),
        ("Place", "Lisbon"),
        ("", "Lisbon"),
        ("likes", "to live there"),
        ("LIVES_IN", "Lisbon"),
    ]
    server.answer = lambda call: call.reply(names, [("Ines Carvalho", *rest, 1) for rest in said])
    graph = await either(TEXT)
    assert facts(graph) == {LIVES} and len(graph.entities) == 2
    assert sorted(why.removesuffix(", or malformed") for why in dropped(graph)) == [
        "a date or a number",
        "an end is no name",
        "no name",
        *["no predicate, or a type as one"] * 2,
        *["not in the text"] * 2,
        "repeat",
        "self-link",
    ]


async def test_a_malformed_line_spoils_no_other(server, build):
    bad = [
        "Ines Carvalho | lives",
        "Ines Carvalho | lives | in | Lisbon",
        "Ines Carvalho | met | ",
        "She is there.",
    ]
    lines = [OPEN, *bad, " | ".join(LIVES), "[2] names: Tom Holt; York ()"]
    server.answer = lambda call: "\n".join(lines)
    graph = await build(TEXT)
    assert graph.call_log[0].dropped == [(line.strip(), "not subject | predicate | object") for line in bad]
    assert facts(graph) == {LIVES}
    assert set(graph.entities.query("type == 'other'")["name"]) == {"Tom Holt", "York"}


async def test_a_malformed_compact_record_spoils_no_other(server, build):
    entities = [[1, *INES[:2]], [2, *LISBON[:2]], [3, None, "place"], [4, "York", "place"], [4, *TOM[:2]]]
    stated = [[1, 1, "knows", 3], [2, 4, "born in", 2], [1, 1], "lives in", [1, 1, "lives in", 2]]
    server.answer = lambda call: json.dumps({"entities": entities, "facts": stated, "more": [[1, "saw", 2]]})
    graph = await build(TEXT, replies="compact")
    assert facts(graph) == {LIVES} and len(graph.entities) == 4
    assert dropped(graph) == [
        "no name, or malformed",
        *["an end is missing, or malformed"] * 2,  # one has no name, and one number has two
        *["not [sentence, subject, predicate, object]"] * 2,
        'under "more", and not "facts"',
    ]


async def test_one_compact_record_holds_several_facts_and_a_bad_one_spoils_no_other(server, build):
    server.answer = lambda call: COMPACT + '],"facts":[[1,1,"lives in",2,"knows",9,"met","Tom Holt","saw"]]}'
    graph = await build(TEXT, replies="compact")
    assert facts(graph) == {LIVES, ("Ines Carvalho", "met", "Tom Holt")}
    assert len(dropped(graph)) == 2


async def test_a_small_word_is_no_entity_unless_it_is_a_name(server, either):
    server.answer = lambda call: call.reply([("It", "work"), (", and", "work"), ("of the", "other")])
    graph = await either("She read It, and most of the rest.")
    assert list(graph.entities["name"]) == ["It"] and len(dropped(graph)) == 2


@pytest.mark.parametrize("number", [2, 1, 7], ids=["right", "wrong", "no such sentence"])
async def test_a_fact_about_an_unlisted_name_is_kept_with_its_sentence(server, either, number):
    server.answer = lambda call: call.reply([TOM], [("Tom Holt", "was born in", "York", number)])
    (fact,) = (await either(TEXT)).triples.itertuples()
    assert (fact.source_name, fact.predicate, fact.target_name) == ("Tom Holt", "born in", "York")
    assert fact.sentence == TEXT[fact.start : fact.end] == "Tom Holt was born in York."


async def test_gleaning_keeps_all_of_both_replies(server, either):
    def answer(call):
        if call.gleaning:
            return call.reply([("York", "place", 2)], [("Ines Carvalho", "visited", "York", 2)])
        return call.reply([INES, LISBON], [LIVES])

    server.answer = answer
    graph = await either("Ines Carvalho lives in Lisbon. She visited York.", gleaning=True, consolidate=False)
    first, second = server.calls
    assert facts(graph) == {LIVES, ("Ines Carvalho", "visited", "York")} and len(graph.entities) == 3
    assert second.prompt.startswith(first.prompt) and " | ".join(LIVES) in second.prompt


async def test_gleaning_ends_when_a_look_adds_nothing(either):
    assert list((await either(TEXT, gleaning=3)).calls["kind"]) == ["extract", "glean"]


@pytest.mark.parametrize(
    ("text", "name", "spans"),
    [
        ("王芳住在上海。", "上海", [(4, 6)]),
        ("😀 Ines\n  Carvalho spoke.", "Ines Carvalho", [(2, 17)]),
        ("Tell us of the US, not of USB.", "US", [(15, 17)]),
        ("Three neutrinos came.", "neutrino", [(6, 15)]),
        ("Two B-52s came.", "B-52", [(4, 9)]),
        ("At Widow’s Deep.", "Widow's Deep", [(3, 15)]),
        ("To Sa\u0303o Paulo.", "São Paulo", [(3, 13)]),
    ],
)
async def test_mentions_are_spans_of_the_text(server, either, text, name, spans):
    server.answer = lambda call: call.reply([(name, "other")])
    assert list((await either(text)).mentions[["start", "end"]].itertuples(index=False, name=None)) == spans


async def test_a_name_inside_a_longer_one_is_no_mention(server, either):
    server.answer = lambda call: call.reply([("York", "place"), ("New York", "place")])
    mentions = (await either("She left New York for York.")).mentions
    assert mentions[["name", "start"]].values.tolist() == [["New York", 9], ["York", 22]]


async def test_a_short_form_that_the_model_left_out_is_a_mention_unless_it_has_a_rival(server, either):
    server.answer = lambda call: call.reply([INES, LISBON, TOM], [("Ines Carvalho", "saw", "Lisbon", 3)])
    graph = await either(
        "Ines Carvalho met Tom Holt and Ann Holt. Holt left Lisbon. Then Carvalho saw Lisbon."
    )
    assert list(graph.mentions["text"]) == ["Ines Carvalho", "Tom Holt", "Lisbon", "Carvalho", "Lisbon"]
    assert list(graph.triples["sentence"]) == ["Then Carvalho saw Lisbon."]


async def test_a_full_name_is_traced_by_its_short_form_only_if_the_document_has_it(server, either):
    server.answer = lambda call: call.reply([INES, ("Rui Carvalho", "person")])
    graph = await either(
        "Ines Carvalho had left the room.\n\nLater on, Carvalho came back.", chunk_size=35, overlap=0
    )
    assert graph.mentions[["name", "text"]].values.tolist() == [
        ["Ines Carvalho"] * 2,
        ["Ines Carvalho", "Carvalho"],
    ]


@pytest.mark.parametrize(
    ("replies", "a", "predicate"),
    [
        ("open", '=A`b"c\\d\u2028f', "$x$ <script>'; DROP"),  # a line holds no bar and no line break
        ("compact", '=A`b"c\\d|e\u2028f', "$x$ <script>\n'; DROP"),
    ],
)
async def test_odd_names_and_predicates_reach_the_store_unchanged(
    server, build, tmp_path, replies, a, predicate
):
    b = "</think> $y"
    server.answer = lambda call: call.reply([(a, "other"), (b, "other")], [(a, predicate, b)])
    async with rs.open_store(tmp_path / "graph.db") as store:
        await build(f"First {a} and then {b} too.", replies=replies, store=store)
        assert facts(await store.read_graph()) == {(a, predicate, b)}


@pytest.mark.parametrize(
    "name", ["Holt, Rinehart & Co", "Apollo (band)", "C#", "#MeToo", "M*A*S*H", "*NSYNC", "Steins;Gate"]
)
async def test_a_name_may_have_the_punctuation_of_a_reply(server, either, name):
    server.answer = lambda call: call.reply([(name, "work"), LISBON], [(name, "came to", "Lisbon")])
    graph = await either(f"Then {name} came to Lisbon.", consolidate=False)
    assert dict(graph.entities[["name", "type"]].values) == {name: "work", "Lisbon": "place"}
    assert facts(graph) == {(name, "came to", "Lisbon")}


async def test_types_vocabulary_glossary_and_instructions(server, either):
    names = [("Ines Carvalho", "SCIENTIST"), LISBON]
    server.answer = lambda call: call.reply(names, [LIVES, ("Ines Carvalho", "likes", "Lisbon")])
    settings = {"entity_types": ["Scientist"], "relations": ["LIVES_IN"], "terms": {"char": "fish"}}
    graph = await either(TEXT, instructions="Skip the dates.", **settings)
    assert all(
        word in server.calls[0].system for word in ("Scientist", "LIVES_IN", "char (fish)", "Skip the dates.")
    )
    assert dict(graph.entities[["name", "type"]].values) == {"Ines Carvalho": "Scientist", "Lisbon": "other"}
    assert facts(graph) == {("Ines Carvalho", "LIVES_IN", "Lisbon")}
    assert dropped(graph) == ["not in the relation vocabulary"]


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


@pytest.mark.parametrize("piece", [" |", " and so on;", "_end_"])
async def test_a_line_that_never_ends_is_stopped(server, build, piece):
    opening = "[1] names: Ines Carvalho (person); Lisbon (place)\nInes Carvalho | lives in | Lisbon\nLisbon"
    server.answer = lambda call: Stream(chain([opening], (piece * 20 for _ in count())))
    graph = await build(TEXT)
    assert list(graph.calls["outcome"]) == ["looped"] and len(graph.call_log[0].reply) < 2000
    assert facts(graph) == {("Ines Carvalho", "lives in", "Lisbon")}


async def test_a_date_or_a_count_is_no_name_but_a_numbered_term_is(server, build):
    names = ["circa 1880", "2011 to 2012", "12 rooms", "interleukin 6"]
    server.answer = lambda call: call.reply([(name, "concept") for name in names])
    graph = await build(f"It has {', '.join(names)}.")
    assert list(graph.entities["name"]) == ["interleukin 6"] and dropped(graph) == ["a date or a number"] * 3
