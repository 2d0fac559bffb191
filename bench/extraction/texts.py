"""The texts that a strong model wrote replies for. Fixed rules choose them, and each is one chunk."""

import json
from dataclasses import dataclass

from redstring.lab.grading import Gold, read_gold
from redstring.records import Document

ARTICLES = 12
PASSAGES = 4
ABSTRACTS = 4
SHORTEST = 2000  # characters of a passage
LONGEST = 2900
UNSEEN = 2  # the third of the articles that nothing was tuned on
FILES = ("redocred.jsonl", "texts/darwin_origin_of_species.txt", "abstrct.jsonl")


@dataclass(frozen=True)
class Text:
    """`kind` is "articles", "darwin" or "abstracts". Only an article has labels."""

    kind: str
    document: Document
    gold: Gold | None = None


def read_texts(data, third=UNSEEN):
    """The articles, the passages and the abstracts. `third` (0, 1 or 2) chooses among the articles."""
    labels, book, trials = (data / file for file in FILES)
    return [*articles(labels, third), *passages(book), *abstracts(trials)]


def articles(path, third):
    """The first of every third article, by sorted id."""
    golds = sorted(read_gold(path), key=lambda gold: gold.id)
    return [Text("articles", gold.document, gold) for gold in golds[third::3][:ARTICLES]]


def passages(path):
    """The first passage after the middle of each of the book's equal parts, counted in paragraphs."""
    paragraphs = path.read_text(encoding="utf-8").split("\n\n")
    texts = []
    for part in range(PASSAGES):
        middle = int(len(paragraphs) * (part + 0.5) / PASSAGES)
        texts.append(Text("darwin", Document(first_passage(paragraphs[middle:]), f"passage {part + 1}")))
    return texts


def first_passage(paragraphs):
    """The earliest run of whole paragraphs that is neither too short nor too long."""
    run = []
    for paragraph in paragraphs:
        run.append(paragraph.strip())
        while len("\n\n".join(run)) > LONGEST:
            del run[0]
        if len(passage := "\n\n".join(run)) >= SHORTEST:
            return passage
    raise ValueError(f"no run of paragraphs has {SHORTEST} to {LONGEST} characters")


def abstracts(path):
    """Evenly spaced, by sorted id, among those that are short enough."""
    records = [json.loads(line) for line in path.read_bytes().splitlines() if line.strip()]
    short = sorted((record["id"], record["text"]) for record in records if len(record["text"]) <= LONGEST)
    chosen = [short[len(short) * part // ABSTRACTS] for part in range(ABSTRACTS)]
    return [Text("abstracts", Document(text, id)) for id, text in chosen]
