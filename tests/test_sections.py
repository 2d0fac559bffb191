"""Which sections a build reads, and what cites them."""

import json
import random
from dataclasses import replace

import pytest
from click.testing import CliRunner

import redstring as rs
from redstring.cli import main
from redstring.text.sections import Heading, outline

PARTS = [
    (1, "1. Methods", "Anna Holt founded Kestrel Labs."),
    (2, "1.1 Sites", "Peter Berg visited Oslo."),
    (1, "2. Results", "Mira Tolland married Owen Pryce. We conclude that nets are harmful."),
    (2, "References", "Nora Quill founded Heron Press. We conclude that books are useful."),
    (1, "Appendix", "Ida Lund visited Porto."),
]
BODY = {"Anna Holt", "Peter Berg", "Mira Tolland", "Ida Lund"}


def paper(parts=PARTS, source="paper"):
    text = ""
    headings = []
    for level, title, prose in parts:
        headings.append(Heading(len(text), title, level))
        text += f"{title}\n\n{prose}\n\n"
    return rs.Document(text, source, sections=outline(headings, len(text)))


async def built(sources=None, **settings):
    return await rs.build_graph(sources or paper(), model=rs.RuleModel(), progress=False, **settings)


def subjects(graph):
    return set(graph.triples["source_name"])


async def test_references_are_left_out_and_the_build_says_so(caplog):
    graph = await built(phases=4)
    assert subjects(graph) == BODY
    assert list(graph.atoms["section"]) == ["2. Results"]
    assert "Left out references" in caplog.text
    assert list(graph.sections.query("not read")["title"]) == ["References"]
    assert dict(graph.evidence[["source_name", "section"]].values)["Peter Berg"] == "1.1 Sites"
    assert set(graph.mentions.query("name == 'Porto'")["section"]) == {"Appendix"}


@pytest.mark.parametrize(
    ("settings", "expected"),
    [
        ({"sections": "all"}, BODY | {"Nora Quill"}),
        ({"sections": ["body", "references"]}, BODY | {"Nora Quill"}),
        ({"sections": "methods"}, {"Anna Holt", "Peter Berg"}),
        ({"sections": ["Results", "Sites"]}, {"Mira Tolland", "Peter Berg"}),
        ({"skip_sections": ["Methods"]}, {"Mira Tolland", "Ida Lund"}),
        ({"sections": ["Methods"], "skip_sections": ["Sites"]}, {"Anna Holt"}),
        ({"chunker": lambda text: [(0, len(text))]}, BODY),
    ],
)
async def test_sections_are_chosen_by_heading_or_kind(settings, expected):
    graph = await built(**settings)
    assert subjects(graph) == expected
    assert (await rs.plan(paper(), model=rs.RuleModel(), **settings)).chunks == len(graph.chunks)


async def test_a_name_that_only_the_references_give_is_not_carried():
    parts = [(1, "Results", "They thanked Quill for the nets."), PARTS[3]]
    graph = await built(paper(parts), carryover="indexed")
    assert "Nora Quill" not in set(graph.entities["name"]) and not any(graph.calls["carryover"])


async def test_a_bibliography_by_itself_is_read():
    assert subjects(await built(paper(PARTS[3:4]))) == {"Nora Quill"}


async def test_a_heading_that_matches_nothing_is_reported(caplog):
    with pytest.raises(rs.InputError, match=r"nothing to read.*1\. Methods"):
        await built(sections=["Metods"])
    await built(skip_sections=["Apendix"])
    assert "no section is called 'Apendix'" in caplog.text
    graph = await built([paper(), paper(PARTS[2:], "other")], sections="Methods")
    assert graph.skipped == ["other has none of the sections that were asked for"]


async def test_a_stored_record_without_the_section_is_not_removed(tmp_path):
    file = tmp_path / "papers.jsonl"
    texts = ["# Methods\n\nAnna Holt founded Kestrel Labs.", "Peter Berg visited Oslo."]
    file.write_text("\n".join(json.dumps({"text": text}) for text in texts))
    async with rs.open_store(tmp_path / "g.db") as store:
        await built(file, store=store)
        await built(file, store=store, sections="Methods")
        assert subjects(await store.read_graph()) == {"Anna Holt", "Peter Berg"}


async def test_a_stored_document_is_read_again_only_if_other_text_is_asked_for(tmp_path):
    async with rs.open_store(tmp_path / "g.db") as store:
        first = await built(store=store)
        assert (await store.read_graph()).sections.equals(first.sections)
        assert (await built(store=store, skip_sections=["references"])).calls.empty
        graph = await built(store=store, sections="all")
        assert [change.reason for change in graph.changes] == ["sections changed"]
        assert "Nora Quill" in subjects(await store.read_graph())
        assert subjects(await built(store=store)) == BODY
        as_body = tuple(replace(section, kind="body") for section in paper().sections)
        assert "Nora Quill" in subjects(await built(replace(paper(), sections=as_body), store=store))


def test_the_command_takes_sections(tmp_path):
    (tmp_path / "a.md").write_text("# Methods\n\nAnna Holt met Ida Lund.\n\n# Other\n\nOwen Pryce left Oslo.")
    given = ["build", tmp_path / "a.md", "--model", "rules", "--store", tmp_path / "g.db"]
    assert "2 entities" in CliRunner().invoke(main, [*map(str, given), "--sections", "Methods"]).output


@pytest.mark.parametrize("seed", range(20))
def test_chunks_cover_the_body_and_prefer_to_end_with_a_section(seed):
    chance = random.Random(seed)
    sentence = "The nets came up empty again. "
    titles = chance.choices(["Part", "Part", "Part", "References"], k=12)
    document = paper([(1, "Start", sentence), *((1, t, sentence * chance.randint(1, 20)) for t in titles)])
    chunks = rs.plan_chunks([document], rs.Settings(chunk_size=400))
    spans = [(chunk.start, chunk.start + chunk.characters) for chunk in chunks]
    body = [(section.start, section.end) for section in document.sections if section.kind == "body"]
    assert document.only(spans).split() == document.only(body).split()
    for start, end in spans:
        assert end - start <= 400
        ran_into = [s for s in document.sections if start + 270 < s.start < end]
        assert not ran_into or not document.text[end : ran_into[-1].end].strip()


@pytest.mark.parametrize(
    ("text", "is_warned"),
    [
        (
            "Marie Curie est née à Varsovie. Elle a étudié la physique et les mathématiques à Paris.",
            True,
        ),
        (
            "Marie Curie was born in Warsaw. She studied physics and mathematics in the schools of Paris.",
            False,
        ),
        ("Anna Holt\nPeter Berg\nMira Tolland\nOwen Pryce\nNora Quill\nIda Lund\nTobias Renwick", False),
    ],
)
async def test_the_rules_say_that_they_know_only_english(caplog, text, is_warned):
    await built(rs.Document(f"{text}\n\n{text}"))
    assert ("the rules know only English" in caplog.text) == is_warned
