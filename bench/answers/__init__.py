"""Whether an answer's material holds a supporting sentence, beside plain chunk search.

See docs/benchmarks/answers.md.
"""

import argparse
import asyncio
import json
from pathlib import Path

import numpy as np
import pandas as pd

import redstring as rs
from redstring.answers.material import bm25, word_counts
from redstring.records import make_id
from redstring.rules import question_words
from redstring.sample.replay import Replay
from redstring.text.chunking import cut

from .speed import seconds

HERE = Path(__file__).parent
CHUNK_SIZES = (3000, 1000, 500)
type Place = tuple[str, int, int]  # a document's source, and a span of it


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--set", default="test", choices=["test", "development"], help="which questions")
    parser.add_argument("--url", help="ask this server, in place of the recorded replies")
    parser.add_argument("--vectors", action="store_true", help="also use the default embedding model")
    parser.add_argument("--speed", action="store_true", help="instead, time `about` and `ask`")


def run(options: argparse.Namespace) -> dict:
    book = (options.data / "texts" / "darwin_origin_of_species.txt").read_text(encoding="utf-8")
    if options.speed:
        sizes = {"10,000 entities": (10_000, 0), "100,000": (100_000, 0)}
        if options.vectors:
            sizes["100,000 with vectors"] = (100_000, 384)
        times = {name: seconds(book, *size) for name, size in sizes.items()}
        print(f"Measured, in seconds of processor time\n{pd.DataFrame(times).round(2).to_string()}")
        return times
    questions = [row for row in read_lines(HERE / "questions.jsonl") if row["set"] == options.set]
    replies = read_lines(HERE / "replies.jsonl")
    recorded = Replay("model-written", replies) if options.set == "test" else None
    model = rs.Endpoint(options.url) if options.url else recorded
    embedder = rs.EmbeddingModel() if options.vectors else None
    return asyncio.run(measure(texts_of(book, options.data), questions, model, embedder))


def read_lines(file: Path) -> list[dict]:
    return [json.loads(line) for line in file.read_bytes().splitlines()]


def texts_of(book: str, data: Path) -> dict[str, str]:
    chapter = book[book.rindex("\n8. HYBRIDISM.") + 1 : book.rindex("\n9. ON THE IMPERFECTION") + 1]
    return {"darwin": chapter} | {row["id"]: row["text"] for row in read_lines(data / "abstrct.jsonl")}


async def measure(texts: dict[str, str], questions: list[dict], model, embedder) -> dict:
    documents = [rs.Document(text, source) for source, text in texts.items()]
    graph = await rs.build_graph(documents, model=rs.RuleModel(), progress=False)
    answerable = [row for row in questions if row["support"]]
    unanswerable = [row for row in questions if not row["support"]]

    async def answers(graph: rs.Graph, model, **more) -> dict[str, rs.Answer]:
        return {
            row["question"]: await rs.ask(row["question"], graph, model=model, **more) for row in questions
        }

    by_rules = await answers(graph, rs.RuleModel())
    by_model = await answers(graph, model) if model else {}
    tables = {
        "material": {question: answer.material for question, answer in by_rules.items()},
        "cited by rules": {question: answer.citations for question, answer in by_rules.items()},
    }
    if model:
        tables["cited by the model"] = {question: answer.citations for question, answer in by_model.items()}
    for most in (3000, 1500):
        found = await answers(graph, rs.RuleModel(), max_characters=most)
        tables[f"material of {most}"] = {question: answer.material for question, answer in found.items()}
    if embedder:
        with_vectors = await rs.build_graph(
            documents, model=rs.RuleModel(), embedder=embedder, progress=False
        )
        found = await answers(with_vectors, rs.RuleModel())
        tables["material, with vectors"] = {question: answer.material for question, answer in found.items()}

    searches = await chunk_searches(texts, [row["question"] for row in answerable], embedder)
    rows = []
    for name, table in tables.items():
        for row in answerable:
            places = table[row["question"]][["document", "start", "end"]]
            ours = set(places.itertuples(index=False, name=None))
            theirs = {by: at_least(size(ours), ranked[row["question"]]) for by, ranked in searches.items()}
            for by, given in ({"redstring": ours} | theirs).items():
                rows.append((name, by, holds(given, row["support"], texts), size(given)))
    results = pd.DataFrame(rows, columns=["what", "by", "held", "characters"])
    shares = results.pivot_table("held", "what", "by", sort=False)
    sizes = results.pivot_table("characters", "what", "by", sort=False).round()

    quoted = pd.concat([frame for table in tables.values() for frame in table.values()])
    absent = [row for row in quoted.itertuples() if texts[row.document][row.start : row.end] != row.quotation]
    counts = {
        "quotations": len(quoted),
        "quotations absent from their documents": len(absent),
        "statements": sum(len(answer.statements) for answer in by_model.values()),
        "statements dropped": sum(len(answer.dropped) for answer in by_model.values()),
    }
    for name, found in [("rules", by_rules), ("the model", by_model)][: 2 if model else 1]:
        for kind, rows in {"unanswerable": unanswerable, "answerable": answerable}.items():
            declined = sum(not found[row["question"]].known for row in rows)
            counts[f"of {len(rows)} {kind}, declined by {name}"] = declined
    if isinstance(model, Replay):
        recorded = {reply["prompt"] for reply in model.replies}
        calls = [call for answer in by_model.values() for call in answer.call_log]
        counts["prompts that differ from those recorded"] = sum(
            make_id(c.prompt) not in recorded for c in calls
        )
    print(f"The share of {len(answerable)} questions with a supporting sentence")
    print(f"{shares.to_string()}\n\nCharacters, on average\n{sizes.to_string()}\n")
    print(pd.Series(counts).to_string())
    return {"shares": shares.to_dict("index"), "characters": sizes.to_dict("index"), "counts": counts}


async def chunk_searches(texts: dict[str, str], questions: list[str], embedder) -> dict:
    """For each search and question, all chunks in order. BM25 has our stems, spellings and stop words."""
    searches = {}
    for length in CHUNK_SIZES:
        places = [(source, *span) for source, text in texts.items() for span in cut(text, length, 0)]
        chunks = [texts[source][start:end] for source, start, end in places]
        scores = {f"BM25 {length}": [bm25(word_counts(question_words(q), chunks), chunks) for q in questions]}
        if embedder and length == 1000:
            asked = np.array(await embedder.aget_text_embedding_batch(questions))
            scores[f"vectors {length}"] = asked @ np.array(await embedder.aget_text_embedding_batch(chunks)).T
        for name, rows in scores.items():
            ranked = ([places[index] for index in np.argsort(-row, kind="stable")] for row in rows)
            searches[name] = dict(zip(questions, ranked, strict=True))
    return searches


def size(places) -> int:
    return sum(end - start for _, start, end in places)


def at_least(characters: int, ranked: list[Place]) -> list[Place]:
    """Whole chunks, one at least, until they have as much text as we gave."""
    taken = []
    for source, start, end in ranked:
        taken.append((source, start, end))
        characters -= end - start
        if characters <= 0:
            break
    return taken


def holds(given, support: list[Place], texts: dict[str, str]) -> bool:
    """Whether these places have the whole of one supporting sentence."""
    have = {(source, at) for source, start, end in given for at in range(start, end)}
    return any(
        all((source, at) in have for at in range(start, end) if texts[source][at].isalnum())
        for source, start, end in support
    )
