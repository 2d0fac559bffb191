"""The processor time of `about` and `ask` on large made-up graphs, each at its first call."""

import asyncio
import random
from dataclasses import replace
from time import process_time

import redstring as rs
from redstring.records import Chunk, Mention, Merge, Theory, TheoryAtom
from redstring.text.locating import words_of
from redstring.text.sentences import sentence_spans

EACH = 10  # entities, sentences and facts in a document
TOPICS = ("hybrid sterility", "pigeon", "species")  # the last is in a third of the book's sentences


def made_up(book: str, entities: int, dimensions: int = 0) -> rs.Graph:
    """Documents of the book's sentences, with names of its words. A tenth of the entities are linked."""
    draw = random.Random(0)
    sentences = [book[start:end] for start, end in sentence_spans(book)]
    words = sorted({word for word in words_of(book) if len(word) > 3})
    parts = []
    atoms = []
    for number in range(entities // EACH):
        chosen = draw.sample(sentences, EACH)
        document = rs.Document(" ".join(chosen), source=str(number))
        chunk = Chunk(document.id, document.id, 0, 0, len(document.text), document.text)
        names = [document.entity(" ".join(draw.sample(words, 2)), "concept") for _ in chosen]
        if dimensions:
            vectors = ([draw.gauss(0, dimensions**-0.5) for _ in range(dimensions)] for _ in names)
            names = [replace(name, embedding=vector) for name, vector in zip(names, vectors, strict=True)]
        mentions = []
        facts = []
        start = 0
        for at, sentence in enumerate(chosen):
            end = start + len(sentence)
            mentions.append(Mention(names[at].id, chunk.id, start, start + 1))
            facts.append(
                rs.Triple(names[at].id, "bears on", names[at - 1].id, chunk.id, start, end, sentence)
            )
            if at % 5 == 0:
                place = (start, end, None, chunk.id, (names[at].id,))
                atoms.append(TheoryAtom(f"{number} {at}", document.id, "hypothesis", sentence, *place))
            start = end + 1
        embedder = "made up" if dimensions else ""
        parts.append(rs.DocumentGraph(document, [chunk], names, mentions, facts, embedder=embedder))
    links = [Merge(part.entities[0].id, draw.choice(parts[:100]).entities[1].id, "") for part in parts]
    return rs.Graph(parts, links, theory=Theory(atoms=atoms))


def seconds(book: str, entities: int, dimensions: int = 0) -> dict[str, float]:
    graph = made_up(book, entities, dimensions)
    times = {}
    for topic in TOPICS:
        began = process_time()
        replace(graph).about(topic)  # a copy has nothing cached
        times[f"about {topic}"] = process_time() - began
    if not dimensions:
        began = process_time()
        asyncio.run(rs.ask("Why are hybrids of two species sterile?", replace(graph), model=rs.RuleModel()))
        times["ask"] = process_time() - began
    return times
