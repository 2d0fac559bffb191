"""A user's own chunker and carryover, and the settings that every build shares."""

import inspect
import re

import numpy as np
import pandas as pd
import pytest

import redstring as rs

from .conftest import same_graph
from .scripted import story

TEXT = "Anna Holt left Porto.\n\nPeter Berg met Anna Holt.\n\nMira Tolland wrote from Oslo."
RULES = {"model": rs.RuleModel(), "progress": False}


def paragraphs(text):
    return [match.span() for match in re.finditer(r"[^\n]+", text)]


async def test_a_chunker_decides_what_each_call_reads(server, build):
    graph = await build(TEXT, chunker=paragraphs)
    assert list(graph.chunks["text"]) == TEXT.split("\n\n")
    assert [call.prompt for call in server.calls] == [f"[1] {text}" for text in TEXT.split("\n\n")]
    assert graph.settings["chunker"] == "paragraphs"
    assert (await rs.plan(rs.Document(TEXT), model=rs.RuleModel(), chunker=paragraphs)).chunks == 3


async def test_a_chunker_may_be_a_generator_that_runs_past_the_end_or_gives_blanks():
    def windows(text):
        yield from [(0, 21), (21, 23), (23, 500), (500, 1000)]

    graph = await rs.build_graph(rs.Document(TEXT), chunker=windows, **RULES)
    assert graph.chunks[["start", "end"]].values.tolist() == [[0, 21], [23, len(TEXT)]]


@pytest.mark.parametrize(
    ("spans", "advice"),
    [
        (TEXT.split("\n\n"), "pairs of offsets"),
        (None, "pairs of offsets"),
        ([(0.0, 5.0)], "pairs of offsets"),
        ([], "no text"),
        ([(23, 40), (0, 21)], "in order"),
        ([(0, 40), (5, 21)], "in order"),
        ([(-5, 21)], "in order"),
        ([(21, 5)], "in order"),
    ],
)
async def test_spans_that_cannot_be_chunks_are_refused_before_any_call(server, build, spans, advice):
    with pytest.raises(rs.InputError, match=advice):
        await build(TEXT, chunker=lambda text: spans)
    assert not server.calls


async def test_a_stored_document_is_read_again_only_if_its_chunks_differ(tmp_path):
    async def calls(**settings):
        graph = await rs.build_graph(rs.Document(TEXT), store=tmp_path / "graph.db", **RULES, **settings)
        return len(graph.calls)

    assert await calls() == 1
    assert await calls(chunker=lambda text: [(0, len(text))]) == 0
    assert await calls(chunker=paragraphs) == 3
    assert await calls(chunker=paragraphs) == 0
    assert await calls(chunker=lambda text: paragraphs(text)[:2]) == 2
    assert await calls() == 1


async def test_a_carryover_function_gets_the_chunk_and_all_names_that_it_waited_for(build):
    given = []

    def people(text, known):
        given.append((text, known))
        return [[name, type] for name, type in known if type == "person"]

    graph = await build(4, carryover=people, concurrency=2)
    assert [text for text, _ in given] == story(4).split("\n\n")
    assert [len(known) for _, known in given] == [0, 0, 3, 3]
    told = graph.calls.sort_values("chunk")["carryover"]
    assert [list(names) for names in told] == [[n for n in known if n[1] == "person"] for _, known in given]


async def test_the_reference_carryover_can_be_written_as_a_function(build):
    ours = await build(6, carryover_size=3)
    theirs = await build(6, carryover=lambda text, known: known[-3:])
    assert list(ours.calls["system"]) == list(theirs.calls["system"])
    assert same_graph(ours, theirs)


@pytest.mark.parametrize("names", [None, ["Anna Holt"], [("Anna Holt", 1)], "Al"])
async def test_a_carryover_that_is_not_pairs_is_refused(build, names):
    with pytest.raises(rs.InputError, match="name, type"):
        await build(1, carryover=lambda text, known: names)


@pytest.mark.parametrize("function", [rs.build_graph, rs.build_corpus, rs.plan, rs.ExtractionPipeline])
def test_each_function_has_the_defaults_of_settings(function):
    defaults = {name: given.default for name, given in inspect.signature(function).parameters.items()}
    assert rs.Settings.from_arguments(defaults) == rs.Settings()
    assert rs.Settings().of_extraction.keys() <= defaults.keys()


@pytest.mark.parametrize("table", [np.array, pd.Series, pd.DataFrame])
async def test_an_extractor_is_asked_afresh_when_a_table_that_it_reads_is_edited(table):
    async def was_cached(names):
        gazetteer = table(names)

        def extract(text, carryover):
            return {"entities": [(str(name), "place") for name in np.ravel(gazetteer)]}

        graph = await rs.build_graph(
            rs.Document(TEXT), model=rs.FunctionModel(extract, "ner"), progress=False
        )
        return graph.calls["cached"].all()

    assert [await was_cached(names) for names in (["Porto"], ["Porto"], ["Oslo"])] == [False, True, False]
