"""A user's own function or client as the model, and what grounding keeps of what it says."""

import asyncio
import threading

import pytest

import redstring as rs

from .conftest import facts
from .scripted import story

TEXT = "Ada Lovelace was born in London."
RESULT = {
    "entities": [("Ada Lovelace", "person"), ("London", "place")],
    "facts": [("Ada Lovelace", "was born in", "London")],
}


async def extracted(text, result, **settings):
    model = rs.FunctionModel(lambda text, carryover: result)
    return await rs.build_graph(rs.Document(text), model=model, progress=False, **settings)


async def replied(text, reply, **settings):
    model = rs.ChatModel(lambda system, prompt: reply)
    return await rs.build_graph(rs.Document(text), model=model, progress=False, **settings)


def dropped(graph):
    return [why for call in graph.call_log for _, why in call.dropped]


def first_name(text, carryover):
    return {"entities": [(" ".join(text.split()[:2]), "person")], "facts": []}


async def test_a_plain_and_an_async_function_give_the_same_stored_graph(tmp_path):
    async def later(text, carryover):
        return RESULT

    for number, function in enumerate([later, lambda text, carryover: RESULT]):
        async with rs.open_store(tmp_path / f"{number}.db") as store:
            await rs.build_graph(rs.Document(TEXT), model=rs.FunctionModel(function, "mine"), store=store)
            graph = await store.read_graph()
        assert facts(graph) == {("Ada Lovelace", "born in", "London")} and graph.read_by == "mine"


async def test_a_function_is_told_the_names_of_earlier_batches():
    told = {}

    def extract(text, carryover):
        told[int(text.split()[-1][:-1])] = carryover
        return first_name(text, carryover)

    settings = {"chunk_size": 60, "overlap": 0, "concurrency": 2}
    await rs.build_graph(rs.Document(story(4)), model=rs.FunctionModel(extract), **settings)
    first_batch = [("Ada Orr", "person"), ("Ada Pym", "person")]
    assert told == {0: [], 1: [], 2: first_batch, 3: first_batch}


async def test_plain_functions_overlap_up_to_the_limiter():
    together, limiter = threading.Barrier(3, timeout=20), rs.CallLimiter(3)

    def extract(text, carryover):
        together.wait()
        return first_name(text, carryover)

    settings = {"chunk_size": 60, "overlap": 0, "concurrency": 6, "limiter": limiter}
    graph = await rs.build_graph(rs.Document(story(6)), model=rs.FunctionModel(extract), **settings)
    assert (len(graph.entities), limiter.peak) == (6, 3)


async def test_a_passing_fault_is_retried():
    faults = [ConnectionError("gone"), TimeoutError()]

    async def extract(text, carryover):
        await asyncio.sleep(0)
        if faults:
            raise faults.pop()
        return RESULT

    graph = await rs.build_graph(rs.Document(TEXT), model=rs.FunctionModel(extract))
    assert list(graph.calls["outcome"]) == ["retried", "retried", "ok"] and len(graph.triples) == 1


async def test_a_build_stops_when_its_first_chunks_all_fail_alike():
    asked = set()

    def extract(text, carryover):
        asked.add(text)
        raise KeyError(len(asked))

    with pytest.raises(rs.ModelError, match=r"first 4 chunks all failed.*KeyError"):
        await rs.build_graph(rs.Document(story(30)), model=rs.FunctionModel(extract), chunk_size=60)
    assert len(asked) == 4


@pytest.mark.parametrize("result", [None, "Ada", [("Ada", "person")], {"nodes": []}])
async def test_a_result_of_another_shape_says_what_is_wanted(result):
    with pytest.raises(rs.ModelError, match=r'must return \{"entities"'):
        await extracted(TEXT, result)


async def test_a_bare_function_is_pointed_to_its_wrapper():
    with pytest.raises(rs.InputError, match="wrap it in FunctionModel"):
        await rs.build_graph(rs.Document(TEXT), model=first_name)


async def test_another_function_is_never_taken_for_the_one_that_built_the_store(tmp_path):
    for name in ("Ada Lovelace", "London"):
        graph = await extracted(TEXT, {"entities": [(name, "other")]}, store=tmp_path / "graph.db")
        assert list(graph.entities["name"]) == [name]


async def test_functions_and_prompts_can_be_swept_and_planned():
    models = [rs.FunctionModel(first_name), rs.FunctionModel(lambda text, carryover: RESULT, "fixed")]
    study = await rs.sweep(rs.Document(TEXT), model=models, concurrency=[1, 2])
    assert study.summary.groupby("model")["entities"].mean().to_dict() == {"first_name": 1, "fixed": 2}
    assert (await rs.plan(rs.Document(story(3)), model=models[0], chunk_size=60, overlap=0)).calls == 3

    def complete(system, prompt):
        return "[1] names: London (place)" + "; Ada Lovelace (person)" * system.startswith("Everything")

    prompts = {"places": "Places only.", "all": "Everything."}
    study = await rs.sweep(rs.Document(TEXT), model=rs.ChatModel(complete), prompt=prompts)
    assert dict(study.summary[["prompt", "entities"]].values) == {"places": 1, "all": 2}


async def test_a_users_prompt_replaces_the_instructions_and_keeps_the_form():
    usual = (await replied(TEXT, "[1] names: London (place)")).call_log[0]
    own = (await replied(TEXT, "[1] names: London (place)", prompt="Find the {towns}.")).call_log[0]
    assert own.system.startswith("Find the {towns}.\n") and own.prompt == f"[1] {TEXT}"
    assert "pronoun by" in usual.system and "pronoun by" not in own.system
    assert "subject | predicate | object" in own.system


@pytest.mark.parametrize(
    ("text", "name", "written"),
    [
        ("Anna urodziła się w Krakowie.", "Kraków", "Krakowie"),
        ("Potem mieszkała w Warszawie.", "Warszawa", "Warszawie"),
        ("Она живёт в Москве.", "Москва", "Москве"),
        ("Он написал Ивану Петрову.", "Иван Петров", "Ивану Петрову"),
        ("Die Hauptstadt Deutschlands wächst.", "Deutschland", "Deutschlands"),
        ("The crosses of Gartner failed.", "Gärtner", "Gartner"),
        ("The crosses of Kölreuter failed.", "Kolreuter", "Kölreuter"),
        ("The mice were fed.", "mouse", "mice"),
        ("The larvae were fed.", "larva", "larvae"),
        ("One variety was sown.", "varieties", "variety"),
        ("She is a Canadian chemist.", "Canada", "Canadian"),
        ("She is a Chinese chemist.", "China", "Chinese"),
        ("She is a French chemist.", "France", "French"),
        ("It changed the pigmentation of the iris.", "iris pigmentation", "pigmentation of the iris"),
        ("It changed the iris pigmentation.", "pigmentation of the iris", "iris pigmentation"),
        ("It joins the Tigris and Euphrates Rivers.", "Tigris River", "Tigris and Euphrates Rivers"),
        ("The prize went to Anna Maria Holt.", "Anna Holt", "Anna Maria Holt"),
    ],
)
async def test_another_form_of_a_name_is_kept_with_its_span(text, name, written):
    graph = await extracted(text, {"entities": [(name, "other")]})
    assert graph.mentions[["name", "text"]].values.tolist() == [[name, written]]


@pytest.mark.parametrize(
    ("text", "name"),
    [
        ("She was born in Australia.", "Austria"),
        ("She was born in Slovenia.", "Slovakia"),
        ("She was born in Iraq.", "Iran"),
        ("She was born in Indiana.", "India"),
        ("The prize went to Maria.", "Mario"),
        ("The prize went to Johnson.", "John"),
        ("The parish was poor.", "Paris"),
        ("The level of IL-6 rose.", "IL-2"),
        ("Tom met Ines Carvalho in the town.", "Tom Carvalho"),
        ("Anna Holt and Peter Berg came.", "Anna Berg"),
        ("The iris was blue. Pigmentation was rare.", "iris pigmentation"),
        ("Она живёт в Москве.", "Минск"),
    ],
)
async def test_an_invented_name_is_dropped(text, name):
    graph = await extracted(text, {"entities": [(name, "other")]})
    assert graph.entities.empty and dropped(graph) == ["not in the text"]


@pytest.mark.parametrize("pronoun", ["I", "She", "we", "They"])
async def test_no_entity_is_a_pronoun(pronoun):
    text = f"Mira Tolland: {pronoun} founded Kestrel Labs."
    result = {"entities": [(pronoun, "person")], "facts": [(pronoun, "founded", "Kestrel Labs")]}
    graph = await extracted(text, result)
    assert pronoun not in set(graph.entities["name"]) and graph.triples.empty


@pytest.mark.parametrize(
    ("result", "example"),
    [
        (RESULT | {"entities": [*RESULT["entities"], ("Narnia", "place")]}, "Narnia"),
        (RESULT | {"facts": [{"subject": "Ada Lovelace", "object": "London"}]}, "subject"),
        ({"entities": RESULT["entities"], "relations": RESULT["facts"]}, "relations"),
    ],
)
async def test_many_dropped_records_are_a_warning_with_a_count_and_an_example(result, example, caplog):
    await extracted(TEXT, RESULT)
    assert not caplog.text
    await extracted(TEXT, result)
    assert "1 of " in caplog.text and "records were dropped" in caplog.text and example in caplog.text


@pytest.mark.parametrize(
    "reply",
    [
        "[1] names: Ada Lovelace (person); London (place)\nAda Lovelace -> born in -> London",
        '{"entities":[[1,"Ada Lovelace","person"],[2,"London","place"]],"facts":[{"from":1,"to":2}]}',
        '{"entities":[[1,"Ada Lovelace","person"],[2,"London","place"]],"relations":[[1,"born in",2]]}',
    ],
)
async def test_a_reply_whose_facts_come_in_another_shape_is_a_warning(reply, caplog):
    assert len((await replied(TEXT, reply)).entities) == 2
    assert "1 of 3 records were dropped" in caplog.text


async def test_a_language_models_facts_are_between_names():
    text = "Ada Lovelace wrote 1984 on 3 May 1843 in a small town in Kent, after 5-HT and B12 were found."
    reply = """[1] names: Ada Lovelace (person); 1984 (work); 3 May 1843 (event)
[1] names: 5-HT (concept); B12 (concept)
Ada Lovelace | wrote on | 3 May 1843
Ada Lovelace | wrote in | a small town
Ada Lovelace | wrote | 1984
Ada Lovelace | wrote in | Kent"""
    graph = await replied(text, reply)
    assert facts(graph) == {("Ada Lovelace", "wrote", "1984"), ("Ada Lovelace", "wrote in", "Kent")}
    assert set(graph.entities["name"]) == {"Ada Lovelace", "1984", "5-HT", "B12", "Kent"}
    dated = await replied(text, reply.replace("event", "date"), entity_types=["person", "date"])
    assert ("Ada Lovelace", "wrote on", "3 May 1843") in facts(dated)


async def test_a_name_loses_the_words_that_only_describe_it_and_a_passing_word_goes():
    text = "Ada Holt, an actor, left the village of Arvo for the 1979 movie Dusk, after a loss of PTEN."
    reply = """[1] names: Ada Holt (person); actor (concept); 1979 movie Dusk (work); loss of PTEN (concept)
Ada Holt | left | the village of Arvo
Ada Holt | left | for the 1979 movie Dusk
Ada Holt | left after | a loss of PTEN"""
    graph = await replied(text, reply)
    assert set(graph.triples["target_name"]) == {"Arvo", "Dusk", "loss of PTEN"}
    assert dropped(graph) == ["an everyday word"] and ("Ada Holt", "left for", "Dusk") in facts(graph)
    assert "actor" in set((await replied(text, reply, instructions="List trades.")).entities["name"])


@pytest.mark.parametrize(
    ("text", "predicate"),
    [
        ("There is no evidence that Mira Tolland founded Kestrel Labs.", "may not have founded"),
        ("It is false that Mira Tolland founded Kestrel Labs.", "did not found"),
        ("Mira Tolland allegedly founded Kestrel Labs.", "allegedly founded"),
        ("Mira Tolland may have founded Kestrel Labs.", "may have founded"),
    ],
)
async def test_what_a_sentence_doubts_is_no_plain_fact_but_keeps_its_hedge(text, predicate):
    reply = f"""[1] names: Mira Tolland (person); Kestrel Labs (organization)
Mira Tolland | founded | Kestrel Labs
Mira Tolland | {predicate} | Kestrel Labs"""
    assert facts(await replied(text, reply)) == {("Mira Tolland", predicate, "Kestrel Labs")}
