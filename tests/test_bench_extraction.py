"""The simulated server of `python -m bench extraction`: what it charges, answers and replays."""

import asyncio
import json
import re
import sys
from dataclasses import replace
from types import SimpleNamespace

import httpx
import pytest

import redstring as rs
from bench.excerpts import with_excerpts, without_excerpts
from bench.extraction import tools, written
from bench.extraction.arms import ARMS, DEFAULT
from bench.extraction.capture import capture, render
from bench.extraction.costs import GPU, LOCAL, Job, Profile, Slots
from bench.extraction.facts import fates_of, write_facts
from bench.extraction.formats import minimal_reply
from bench.extraction.replies import file_of, import_replies, read_replies, request_hash
from bench.extraction.runners.ours import neutral
from bench.extraction.server import SimulatedServer, chunk_finder
from bench.extraction.simulated import speed_ups
from bench.extraction.texts import LONGEST, SHORTEST, Text, first_passage
from bench.extraction.workloads import Workload, concatenate, paragraphs
from bench.quality.extraction import counts
from redstring.lab.grading import Gold

INSTANT = Profile("instant", 1e9, 1e9)


def words(text):
    return re.findall(r"\w+|\W", text)


def seconds_for(profile, jobs, count=8):
    slots, elapsed = Slots(profile, count), 0
    for job in jobs:
        slots.submit(job)
    while slots.running:
        elapsed += (step := slots.until_change())
        slots.advance(step)
    return elapsed


def test_the_local_profile_has_the_measured_speeds():
    assert seconds_for(LOCAL, [Job(list(range(73)), 35)]) == pytest.approx(2)
    assert seconds_for(LOCAL, [Job([], 6) for _ in range(8)]) == pytest.approx(48 / 48)
    readers = [Job([number] * 73, 6) for number in range(8)]
    assert seconds_for(LOCAL, readers) == pytest.approx(8 + 1)


def test_each_further_call_slows_the_gpu_and_extra_calls_queue():
    alone = seconds_for(GPU, [Job([], 100)])
    assert seconds_for(GPU, [Job([], 100) for _ in range(3)]) == pytest.approx(alone * 1.48)
    assert seconds_for(GPU, [Job([], 100) for _ in range(3)], count=2) == pytest.approx(alone * (1.24 + 1))


def test_only_a_shared_prefix_is_free():
    slots = Slots(Profile("slow", 1, 1), 2)
    for prompt in ("abcd", "abxd"):
        slots.submit(Job(list(prompt), 1))
    slots.advance(100)
    assert (slots.read, slots.written, slots.work, slots.busy) == (6, 2, 8, 8)


async def test_streamed_and_whole_replies_agree_and_unknown_text_is_refused():
    server = SimulatedServer({"Ada": "one", "Ada wrote": "two and three"}, INSTANT, 2, tokens=words)
    async with server.running() as url, httpx.AsyncClient(trust_env=False) as client:

        async def ask(text, **fields):
            body = {"messages": [{"role": "user", "content": text}], **fields}
            return await client.post(f"{url}/chat/completions", json=body)

        whole = (await ask("Read this: Ada wrote.")).json()
        lines = (await ask("Read this: Ada wrote.", stream=True)).text.split("\n\n")
        assert (await ask("Charles")).status_code == 400
    *tokens, _, last = (json.loads(line.removeprefix("data: ")) for line in lines[:-2])
    assert whole["choices"][0]["message"]["content"] == "two and three"
    assert [event["choices"][0]["delta"]["content"] for event in tokens] == words("two and three")
    assert last["usage"]["completion_tokens"] == whole["usage"]["completion_tokens"] == 5
    assert last["usage"]["prompt_tokens_details"]["cached_tokens"] == whole["usage"]["prompt_tokens"]


CLIENT = """
import json, urllib.request as http
url, body = input(), json.dumps({"messages": [{"role": "user", "content": "Ada"}]}).encode()
for _ in range(2):
    http.build_opener(http.ProxyHandler({})).open(url + "/chat/completions", body, timeout=30).read()
"""


async def test_the_clock_skips_what_a_client_would_wait():
    client = await asyncio.create_subprocess_exec(sys.executable, "-c", CLIENT, stdin=asyncio.subprocess.PIPE)
    server = SimulatedServer({"Ada": "one"}, GPU, 1, client=client.pid, seconds={"Ada": 5000}, tokens=words)
    async with server.running() as url:
        await client.communicate(url.encode())
    assert (client.returncode, server.slots.busy) == (0, pytest.approx(10_000))
    assert server.skipped == pytest.approx(10_000, abs=60)


@pytest.mark.parametrize("form", ["compact", "open"])
async def test_a_build_ends_with_the_answers_and_a_lost_fact_shows(form):
    load = Workload("opening", [concatenate(paragraphs(rs.sample.key()), 5000)], chunk_size=1000)
    replies = {text: minimal_reply("ours", a, form) for text, a in load.answers.items()}
    server = SimulatedServer(replies, INSTANT, 4, tokens=words)
    async with server.running() as url:
        pipeline = rs.ExtractionPipeline(
            rs.Endpoint(url), chunk_size=1000, concurrency="auto", cache=False, replies=form
        )
        graph = await pipeline.extract(load.documents, progress=False)
    stored = neutral(graph.parts[0])
    scores = tools.score([stored], load.golds)
    assert (scores["entity_f1"], scores["pair_f1"], graph.settings["concurrency"]) == (1, 1, 4)
    assert server.slots.calls == len(replies) > 4
    assert tools.score([stored | {"facts": stored["facts"][:3]}], load.golds)["pair_f1"] < 1


def test_the_speed_up_is_against_the_fastest_peer_of_the_same_case():
    def row(tool, seconds, work, profile="GPU"):
        costs = {"seconds": seconds, "work_seconds": work}
        return {
            "workload": "w",
            "profile": profile,
            "tool": tool,
            "replies": "open",
            "schedule": "rolling",
        } | costs

    (found,) = speed_ups(
        [row("a", 90, 100), row("b", 60, 200), row("c", 1, 1, "local"), row("ours", 20, 100)]
    )
    assert [found[key] for key in ("best_peer", "speed_up", "format", "scheduling")] == ["b", 3, 2, 1.5]


def asking(text, **fields):
    return {"messages": [{"role": "user", "content": text}], **fields}


def test_a_chunk_is_found_among_numbered_sentences():
    chunk = "Ada wrote.[4]  She\nalso read.\n\nCharles built."
    find = chunk_finder(["Ada wrote.", chunk])
    assert find(asking("Read:\n[1] Ada wrote.[4]\n[2] She also read.\n[3] Charles built.")) == chunk
    assert find(asking("[1] Ada wrote.")) == "Ada wrote."
    assert find(asking("[1] Charles built.")) is None


@pytest.mark.parametrize("field", ["max_tokens", "max_completion_tokens"])
@pytest.mark.parametrize(("cap", "reply", "finish"), [(3, "two and", "length"), (5, "two and three", "stop")])
async def test_a_reply_is_cut_off_at_the_cap(field, cap, reply, finish):
    server = SimulatedServer({"Ada": "two and three"}, INSTANT, 2, tokens=words)
    async with server.running() as url, httpx.AsyncClient(base_url=url, trust_env=False) as client:
        whole = await client.post("chat/completions", json=asking("Ada", **{field: cap}))
        streamed = await client.post("chat/completions", json=asking("Ada", stream=True, **{field: cap}))
    (choice,) = whole.json()["choices"]
    assert (choice["message"]["content"], choice["finish_reason"]) == (reply, finish)
    assert f'"finish_reason":"{finish}"' in streamed.text
    assert server.slots.written == 2 * cap


def test_a_request_is_shown_and_hashed_with_its_schema_but_not_its_grammar():
    plain = asking("Ada wrote.")
    shaped = asking("Ada wrote.", response_format={"type": "json_object"})
    assert render(plain) == "===== message: user =====\nAda wrote.\n"
    assert '"type": "json_object"' in render(shaped)
    assert request_hash(plain) == request_hash(plain | {"grammar": "root ::= x", "seed": 7})
    assert request_hash(plain) != request_hash(shaped)


def test_a_passage_is_the_first_run_of_paragraphs_that_fits():
    half = "b" * (SHORTEST // 2)
    assert first_passage(["a" * (LONGEST + 1), half, half, "c"]) == f"{half}\n\n{half}"


@pytest.fixture
def opening():
    """Three paragraphs of the sample as texts, the last without labels, and a reply for each."""
    load = Workload("opening", [record for record in paragraphs(rs.sample.key()) if record["relations"]][:3])
    texts = [Text("articles", gold.document, gold) for gold in load.golds[:2]]
    texts.append(Text("darwin", load.documents[2]))
    replies = [minimal_reply("ours", answer) for answer in load.answers.values()]
    return SimpleNamespace(texts=texts, replies=replies, golds=load.golds, documents=load.documents)


@pytest.fixture
async def imported(opening, tmp_path):
    await capture(DEFAULT, [text.document for text in opening.texts], tmp_path / "requests", tokens=words)
    folder = tmp_path / "replies" / DEFAULT.code
    folder.mkdir(parents=True)
    for number, reply in enumerate(opening.replies, 1):
        (folder / f"{number:02}.txt").write_text(reply, encoding="utf-8")
    import_replies(DEFAULT, opening.documents, tmp_path / "requests", tmp_path / "replies", tmp_path)
    return read_replies(DEFAULT, tmp_path, opening.documents)


async def replay(replies, texts, arm=DEFAULT):
    async with tools.start(arm.tool) as tool:
        return await written.replay(tool, arm, replies, texts, INSTANT, 2, skip=False, tokens=words)


async def test_captured_requests_are_answered_with_the_imported_replies(opening, imported, tmp_path):
    records = [json.loads(line) for line in file_of(DEFAULT, tmp_path).read_bytes().splitlines()]
    assert [record["source"] for record in records] == ["model-written"] * 3
    assert all(record.keys() == {"source", "request", "text", "reply"} for record in records)
    row = await replay(imported, opening.texts)
    assert (row["calls"], row["cut_off"], row["entity_precision"], row["pair_precision"]) == (3, 0, 1, 1)
    assert row["darwin_entities"] == len(opening.golds[2].entities)
    assert row["reply_tokens"] == sum(len(words(reply.strip())) for reply in opening.replies)


async def test_replies_to_another_prompt_or_other_texts_give_no_figures(opening, imported):
    instructed = replace(DEFAULT, options=DEFAULT.options | {"entity_types": ["ship"]})
    edited = Text("darwin", rs.Document("Ada wrote to Charles."))
    with pytest.raises(written.CannotReplay, match="written for other requests"):
        await replay(imported, opening.texts, instructed)
    with pytest.raises(written.CannotReplay, match="written for other requests"):
        await replay(imported, [*opening.texts[:2], edited])
    with pytest.raises(written.CannotReplay, match="further request"):
        await replay(imported, [*opening.texts, edited])


def test_case_and_spacing_cost_no_tool_a_match():
    entities = [{"id": "1", "names": ["B & Q"]}, {"id": "2", "names": ["Ada"]}]
    relations = [{"source": "1", "target": "2"}]
    gold = Gold.from_dict(
        {"id": "a", "text": "B & Q paid Ada.", "entities": entities, "relations": relations}
    )
    graph = {"entities": {"x": ["B&Q", "firm"], "y": ["ADA", "person"]}, "facts": [["y", "paid by", "x"]]}
    scores = written.scores([graph], [Text("articles", gold.document, gold)])
    assert (scores["entity_f1"], scores["pair_f1"]) == (1, 1)


def test_an_import_needs_every_reply(tmp_path):
    folder = tmp_path / "requests" / DEFAULT.code
    folder.mkdir(parents=True)
    (folder / "01.txt").write_text("Ada wrote.")
    with pytest.raises(rs.InputError, match="no reply"):
        import_replies(DEFAULT, [], tmp_path / "requests", tmp_path / "replies", tmp_path)
    assert not file_of(DEFAULT, tmp_path).exists()


async def test_an_arm_without_replies_is_left_out(opening, tmp_path):
    options = SimpleNamespace(replies=tmp_path)
    rows, left_out = await written.compare([DEFAULT], opening.texts, [GPU], [8], options)
    assert rows == []
    assert "no replies" in left_out[DEFAULT.name]


def test_the_default_figure_needs_every_peer_and_our_defaults():
    def row(code, seconds, profile="GPU", **schedule):
        arm = ARMS[code]
        return {"arm": arm.name, "tool": arm.tool, "profile": profile, "seconds": seconds} | schedule

    peers = [row("a", 90), row("b", 60), row("c", 80), row("c", 1, "local")]
    others = [row("d", 10, schedule="rolling"), row("e", 5, schedule="wavefront")]
    default = row("d", 20, schedule="wavefront")
    assert written.default_over_best_peer([*peers, default, *others]) == 3
    assert written.default_over_best_peer([*peers[1:], default, *others]) is None
    assert written.default_over_best_peer([*peers, *others]) is None


TEXT = "Ada wrote a long note about the engine, in “1843”. Charles read a long note about the weather."


@pytest.mark.parametrize(
    ("reply", "stored"),
    [
        ("x|wrote a long note about the engine, in “1843”|y", "x|{{4:48}}”|y"),
        ("read a long note about the weather", "{{59:93}}"),
        ("a long note about the engine", "a long note about the engine"),
        ("{{0:3}} Ada wrote a long note about the moon", "{{{{0:0}}0:3}} {{0:31}} moon"),
        ("", ""),
    ],
)
def test_seven_copied_words_become_offsets_and_come_back(reply, stored):
    assert without_excerpts(reply, TEXT) == stored
    assert with_excerpts(stored, TEXT) == reply


def test_an_imported_reply_holds_no_excerpt_and_is_read_back_as_written(tmp_path):
    reply = json.dumps({"description": TEXT, "quote": f'"{TEXT[:40]}"'}, ensure_ascii=False, indent=1)
    for name, content in {"requests": f"Read this: {TEXT}", "replies": reply}.items():
        (tmp_path / name / DEFAULT.code).mkdir(parents=True)
        (tmp_path / name / DEFAULT.code / "01.txt").write_bytes(content.encode())
    documents = [rs.Document(TEXT)]
    import_replies(DEFAULT, documents, tmp_path / "requests", tmp_path / "replies", tmp_path)
    assert "long note" not in file_of(DEFAULT, tmp_path).read_text("utf-8")
    assert list(read_replies(DEFAULT, tmp_path, documents).values()) == [reply]
    with pytest.raises(written.CannotReplay, match="other texts"):
        read_replies(DEFAULT, tmp_path, [rs.Document("Another text.")])


def test_a_minimal_fact_cites_the_first_sentence_with_both_ends_or_else_with_its_object():
    text = "Bath is old. Ada left York. Ada saw Bath. It rained."
    entities = [
        {"id": n, "type": "x", "names": [n], "mentions": [found.span() for found in re.finditer(n, text)]}
        for n in ("Bath", "Ada", "York")
    ]
    facts = [("Ada", "saw", "Bath"), ("York", "near", "Bath"), ("Ada", "left", "York")]
    relations = [{"source": a, "type": predicate, "target": b} for a, predicate, b in facts]
    load = Workload("one", [{"id": "a", "text": text, "entities": entities, "relations": relations}])
    compact = json.loads(minimal_reply("ours", load.answers[text], "compact"))
    assert compact["facts"] == [[1, 3, "near", 1], [2, 2, "left", 3], [3, 2, "saw", 1]]
    assert minimal_reply("ours", load.answers[text], "open").split("\n") == [
        "[1] names: Bath (x)",
        "York | near | Bath",
        "[2] names: Ada (x); York (x)",
        "Ada | left | York",
        "[3] names:",
        "Ada | saw | Bath",
        "[4] names:",
    ]


TRIP = rs.Document("Ada Orr left York. Ben Pym saw Bath.")
TRIP_REPLY = """[1] names: Ada Orr (person); York (place)
Ada Orr | left | York
Ada Orr | left | York
Ben Pym | saw | Bath
Ada Orr | left | in a hurry
[2] names: Ben Pym (person); Bath (place); York (place)
Ben Pym | saw | Rome
Ben Pym | slept"""


async def test_each_fact_of_a_reply_is_listed_with_its_fate():
    rows = await fates_of(TRIP_REPLY, TRIP)
    reasons = ["", "repeat", "", "an end is no name", "not in the text", "not subject | predicate | object"]
    assert [row["why_not"] for row in rows] == reasons
    assert [row["kept"] for row in rows] == [not reason for reason in reasons]
    assert rows[2]["given_sentence"] == "Ada Orr left York."
    assert rows[2]["cited_sentence"] == "Ben Pym saw Bath."


async def test_the_facts_file_numbers_the_texts(opening, imported, tmp_path):
    table = await write_facts([DEFAULT], opening.texts, tmp_path, tmp_path / "facts.csv")
    assert list(table.groupby("text").size()) == [len(gold.relations) for gold in opening.golds]
    assert (tmp_path / "facts.csv").read_text("utf-8").startswith("arm,text,subject,predicate,object,")


async def test_quality_counts_drops_apart_from_repeats():
    graph = await rs.build_graph(TRIP, model=rs.ChatModel(lambda system, prompt: TRIP_REPLY), progress=False)
    found = counts(graph)
    assert [found[name] for name in ("facts", "records", "stopped")] == [2, 10, 0]
    assert [found["dropped"], found["repeated"]] == [0.3, 0.1]
