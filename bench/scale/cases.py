"""The inputs and the work of each case. `size` is a percentage of the largest input."""

import asyncio
import inspect
import json
import random
import re
import sys
import textwrap
from html import escape
from pathlib import Path
from time import perf_counter

import redstring as rs
from redstring.graph import DocumentGraph
from redstring.records import Relation, Theory, TheoryAtom, Triple
from redstring.text.reading import read_documents
from redstring.text.words import words

RULES = {"model": rs.RuleModel(), "progress": False}
FACTS = "MATCH (a:Entity)-[r:RELATES]->(b:Entity) RETURN a.name, r.predicate, b.name"
CLI = {
    "cli plan": "plan book.txt --model rules",
    "cli build": "build book.txt --model rules --store book.db",
    "cli six phases, export": "build book.txt --model rules --store six.db --phases 6 --export six.json",
    "cli build corpus": "build corpus.jsonl --model rules --store corpus.db",
    "cli build corpus, unchanged": "build corpus.jsonl --model rules --store corpus.db",
    "cli query": f"query '{FACTS}' --store corpus.db",
    "cli sweep": "sweep book.txt --model rules --chunk-size 1500,3000 --concurrency 8 --out sweep",
}
QUICK = ["read", "build_graph", "theory", "fuse", "weigh", "cli build corpus"]


def write_inputs(folder: Path, size: int, book: str, articles: list) -> None:
    """The book's opening in four formats, and short documents whose names differ from round to round."""
    import docx

    paragraphs = book[: len(book) * size // 100].split("\n\n")
    (folder / "book.txt").write_text("\n\n".join(paragraphs), encoding="utf-8")
    (folder / "formats").mkdir()
    wrapped = "\n\n".join(textwrap.fill(paragraph, 72) for paragraph in paragraphs)
    for name, text in {
        "a.txt": wrapped,
        "a.md": wrapped,
        "a.html": "<p>".join(map(escape, paragraphs)),
    }.items():
        (folder / "formats" / name).write_text(text, encoding="utf-8")
    document = docx.Document()
    for paragraph in paragraphs:
        document.add_paragraph(paragraph)
    document.save(str(folder / "formats" / "a.docx"))
    common = words("American British English French German United States January March April August October")
    with (folder / "corpus.jsonl").open("w", encoding="utf-8") as file:
        for n in range(100 * size):
            turn, article = divmod(n, len(articles))
            ending = "".join("aeioulmnrs"[int(digit)] for digit in str(turn))
            text = re.sub(
                r"(?<=\w )[A-Z][a-z]{5,}",
                lambda m, e=ending: m[0] + e * (m[0] not in common),
                articles[article]["text"],
            )
            print(
                json.dumps({"id": n, "text": text[: text.rfind(". ", 0, 600) + 1] or text[:600]}), file=file
            )


def made_up(size: int) -> rs.Graph:
    """Entities in loose clusters with three facts each, and atoms with three links each, in cycles."""
    count, document, draw = 1000 * size, rs.Document("made up"), random.Random(0).randrange
    entities = [document.entity(f"Name {n}", "person") for n in range(count)]
    pairs = [
        (n, (n + 1 + draw(30 if draw(10) else count - 1)) % count) for n in range(count) for _ in range(3)
    ]
    triples = [Triple(entities[a].id, "knows", entities[b].id) for a, b in pairs]
    atoms = [TheoryAtom(str(n), document.id, "evidence", "", 0, 0) for n in range(count)]
    links = [Relation(str(a), "SUPPORTS" if draw(3) else "ATTACKS", str(b)) for a, b in pairs]
    return rs.Graph(
        [DocumentGraph(document, [], entities, [], triples)], theory=Theory(atoms=atoms, links=links)
    )


async def book(size: int) -> rs.Graph:
    return await rs.build_graph("book.txt", **RULES)


async def study(size: int) -> rs.Study:
    return await rs.sweep("book.txt", chunk_size=[1500, 3000], concurrency=8, **RULES)


def names(size: int) -> list[tuple[str, str]]:
    draw = random.Random(0).choice
    parts = ["".join(draw("bdklmnrst") + draw("aeiou") for _ in range(3)).title() for _ in range(300 * size)]
    return [(name, "person") for name in {*parts[::3], *(f"{draw(parts)} {draw(parts)}" for _ in parts)}]


async def theory(graph: rs.Graph) -> None:
    rs.theory.candidates(graph)
    for phase in (rs.theory.infer_relations, rs.theory.describe_entities, rs.theory.mine_arguments):
        graph = await phase(graph, **RULES)
    graph = await rs.theory.weigh(await rs.theory.fuse(graph))
    rs.theory.contested(graph), rs.theory.unsupported(graph), rs.plot.arguments(graph)


async def read_back(graph: rs.Graph) -> None:
    async with rs.open_store("copy.db") as store:
        await store.write_graph(graph)
        (await store.read_graph()).export("copy.graphml")


def lab(study: rs.Study) -> None:
    graph = rs.Study.load(study.save("study")).graphs[0]
    study.recommend(floor=0), rs.plot.explore(graph), rs.plot.chunk(graph, 0), rs.Tuner(study)
    for ax in (rs.plot.drift(study), rs.plot.timeline(graph), rs.plot.spellings(graph), rs.plot.graph(graph)):
        ax.figure.canvas.draw()


# Each case is what prepares its input, which is not timed, and what is done with that.
API = {
    "read": (int, lambda _: read_documents("formats")),
    "plan": (int, lambda _: rs.plan("book.txt", model=RULES["model"])),
    "build_graph": (int, lambda _: rs.build_graph("book.txt", store="graph.db", **RULES)),
    "write, read back, export": (book, read_back),
    "theory": (book, theory),
    "fuse": (made_up, rs.theory.fuse),
    "weigh": (made_up, rs.theory.weigh),
    "group_names": (names, lambda given: rs.group_names(given, "")),
    "variant_pairs": (names, lambda given: rs.variant_pairs(name for name, _ in given)),
    "study, plots, Tuner": (study, lab),
}


async def main(name: str, size: str) -> None:
    async def done(result):
        return await result if inspect.isawaitable(result) else result

    prepare, work = API[name]
    given = await done(prepare(int(size)))
    began = perf_counter()
    await done(work(given))
    print(perf_counter() - began)


if __name__ == "__main__":
    asyncio.run(main(*sys.argv[1:]))
