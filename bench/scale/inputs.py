"""What the cases work on. `size` is a percentage of the largest input."""

import json
import random
import re
import textwrap
from html import escape
from pathlib import Path

from redstring.graph import DocumentGraph, Graph
from redstring.records import Document, Relation, Theory, TheoryAtom, Triple
from redstring.rules.words import words
from redstring.text.formats import MAX_BYTES

COMMON = words("American British English French German United States January March April August October")


def write_book(folder: Path, size: int, book: str) -> None:
    """The book's opening in each format."""
    import docx
    from reportlab.lib.styles import ParagraphStyle
    from reportlab.platypus import Paragraph, SimpleDocTemplate

    paragraphs = book[: len(book) * size // 100].split("\n\n")
    wrapped = "\n\n".join(textwrap.fill(paragraph, 72) for paragraph in paragraphs)
    texts = {"txt": wrapped, "md": wrapped, "html": "<p>".join(map(escape, paragraphs))}
    for suffix, text in texts.items():
        (folder / f"book.{suffix}").write_text(text, encoding="utf-8")
    document, style = docx.Document(), ParagraphStyle("body", firstLineIndent=15)
    for paragraph in paragraphs:
        document.add_paragraph(paragraph)
    document.save(str(folder / "book.docx"))
    SimpleDocTemplate(str(folder / "book.pdf")).build([Paragraph(escape(p), style) for p in paragraphs])


def varied(text: str, turn: int) -> str:
    """The text with an ending on its longer names that differs from turn to turn."""
    ending = "".join("aeioulmnrs"[int(digit)] for digit in str(turn))
    return re.sub(r"(?<=\w )[A-Z][a-z]{5,}", lambda m: m[0] if m[0] in COMMON else m[0] + ending, text)


def write_largest(path: Path, text: str) -> None:
    """One document as large as we take: the text over and over, with other names each time."""
    turns = (varied(text, turn) for turn in range(MAX_BYTES // len(text) + 1))
    content = "\n\n".join(turns).encode()[:MAX_BYTES]
    path.write_bytes(content[: content.rfind(b"\n")])


def write_corpus(folder: Path, size: int, articles: list[dict]) -> None:
    """Short documents whose names differ from round to round. The first tenth also stand as labelled ones."""
    with (folder / "corpus.jsonl").open("w") as corpus, (folder / "gold.jsonl").open("w") as gold:
        for n in range(100 * size):
            turn, number = divmod(n, len(articles))
            text = varied(articles[number]["text"], turn)
            record = {"id": n, "text": text[: text.rfind(". ", 0, 600) + 1] or text[:600]}
            print(json.dumps(record), file=corpus)
            if n < 10 * size:
                print(json.dumps(articles[number] | record), file=gold)


def made_up(size: int) -> Graph:
    """Entities in loose clusters with three facts each, and atoms with three links each, in cycles."""
    count, document, draw = 1000 * size, Document("made up"), random.Random(0).randrange
    entities = [document.entity(f"Name {n}", "person") for n in range(count)]
    pairs = [
        (n, (n + 1 + draw(30 if draw(10) else count - 1)) % count) for n in range(count) for _ in range(3)
    ]
    triples = [Triple(entities[a].id, "knows", entities[b].id) for a, b in pairs]
    atoms = [TheoryAtom(str(n), document.id, "evidence", "", 0, 0) for n in range(count)]
    links = [Relation(str(a), "SUPPORTS" if draw(3) else "ATTACKS", str(b)) for a, b in pairs]
    return Graph(
        [DocumentGraph(document, [], entities, [], triples)], theory=Theory(atoms=atoms, links=links)
    )


def names(size: int) -> list[tuple[str, str]]:
    draw = random.Random(0).choice
    parts = ["".join(draw("bdklmnrst") + draw("aeiou") for _ in range(3)).title() for _ in range(300 * size)]
    return [(name, "person") for name in {*parts[::3], *(f"{draw(parts)} {draw(parts)}" for _ in parts)}]
