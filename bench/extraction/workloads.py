"""Labelled documents, and the right answer for each of their chunks."""

import json
import re
from collections import defaultdict
from dataclasses import dataclass
from functools import cached_property
from itertools import accumulate

from redstring import sample
from redstring.extraction.findings import Listed, Stated
from redstring.extraction.passage import Passage
from redstring.labels import Gold, GoldEntity
from redstring.records import Document, normalise
from redstring.rules import shared_index
from redstring.settings import Settings
from redstring.text.chunking import chunked

CHUNK_SIZE = Settings().chunk_size
DEFAULT_SCHEDULE = Settings().schedule
DEFAULT_REPLIES = Settings().replies
DOCUMENT_CHARACTERS, CORPUS_DOCUMENTS = 33_000, 50


def chunks_of(document, size):
    """The chunks that a build cuts at this size."""
    return chunked(document, Settings(chunk_size=size).resolved(1)).chunks


def passages_of(document, size):
    """Each chunk with its sentences, numbered as in our prompt."""
    index = shared_index(document, Settings())
    return [Passage(document, index, c, c.start, c.end, ()) for c in chunks_of(document, size)]


@dataclass(frozen=True)
class Answer:
    """A chunk's names and facts, each with the number of its sentence, and the numbers of all sentences."""

    listed: list[Listed]
    stated: list[Stated]
    sentences: tuple[int, ...] = ()

    @property
    def entities(self):
        return [(entity.name, entity.type) for entity in self.listed]

    @property
    def facts(self):
        return [(fact.source, fact.predicate, fact.target) for fact in self.stated]


@dataclass
class Workload:
    """Records of a label file, to be read in chunks of `chunk_size`."""

    name: str
    records: list
    chunk_size: int = CHUNK_SIZE

    @cached_property
    def documents(self):
        return [Document(record["text"], record["id"]) for record in self.records]

    @cached_property
    def _answered(self):
        named = {}
        return [
            dict(_answers(record, passages_of(document, self.chunk_size), named))
            for record, document in zip(self.records, self.documents, strict=True)
        ]

    @cached_property
    def answers(self):
        """The answer for each chunk's text."""
        return {text: answer for answers in self._answered for text, answer in answers.items()}

    @cached_property
    def golds(self):
        """For each document, the graph that its answers add up to."""
        golds = []
        for document, answers in zip(self.documents, self._answered, strict=True):
            types = dict(entity for answer in answers.values() for entity in answer.entities)
            entities = tuple(GoldEntity(name, type, (name,)) for name, type in types.items())
            golds.append(Gold(document, entities, tuple(f for a in answers.values() for f in a.facts)))
        return golds


def _answers(record, passages, named):
    """Each entity under a name that the chunk has, and each fact in the first chunk with both its ends.

    `named` holds one spelling and one type for each name, as a consistent model would.
    A name's sentence is the first that mentions it. A fact's is the first that mentions both its ends,
    else the first that mentions its object.
    """
    facts = record["relations"]
    for passage in passages:
        here = {}
        sentences = defaultdict(set)
        for entity in record["entities"]:
            spans = [(a, b) for a, b in entity["mentions"] if passage.start <= a and b <= passage.end]
            said = {record["text"][a:b] for a, b in spans}
            if name := next((name for name in entity["names"] if name in said), None):
                name, type = named.setdefault(normalise(name), (name, entity["type"]))
                here[entity["id"]] = name, type
                sentences[name].update(passage.number_at(a - passage.start) for a, _ in spans)
        listed = [Listed(name, type, min(sentences[name])) for name, type in dict.fromkeys(here.values())]
        relations, facts = _partition(facts, here)
        triples = ((here[fact["source"]][0], fact["type"], here[fact["target"]][0]) for fact in relations)
        stated = []
        for source, predicate, target in dict.fromkeys(triples):
            if source != target:
                both = sentences[source] & sentences[target]
                stated.append(Stated(source, predicate, target, min(both or sentences[target])))
        yield passage.chunk.text, Answer(listed, stated, tuple(passage.sentences))


def _partition(facts, ids):
    """The facts with both ends among `ids`, and the others."""
    parts = [], []
    for fact in facts:
        parts[not (fact["source"] in ids and fact["target"] in ids)].append(fact)
    return parts


def concatenate(records, characters):
    """One record of this many characters, with the labels moved along."""
    text, entities, relations = "", [], []
    for number, record in enumerate(records):
        if len(text) >= characters:
            break
        for entity in record["entities"]:
            mentions = [(a + len(text), b + len(text)) for a, b in entity["mentions"]]
            entities.append(entity | {"id": (number, entity["id"]), "mentions": mentions})
        relations += [
            r | {end: (number, r[end]) for end in ("source", "target")} for r in record["relations"]
        ]
        text += record["text"] + "\n\n"
    return {
        "id": "document",
        "text": text[:characters].rstrip(),
        "entities": entities,
        "relations": relations,
    }


def paragraphs(record):
    """A record for each paragraph. A fact goes to the first one that has both its ends."""
    texts = re.split(r"(?<=\n\n)", record["text"])
    facts, records = record["relations"], []
    for start, text in zip(accumulate(map(len, texts), initial=0), texts, strict=False):
        entities = [
            entity | {"mentions": inside}
            for entity in record["entities"]
            if (
                inside := [
                    (a - start, b - start) for a, b in entity["mentions"] if 0 <= a - start < len(text)
                ]
            )
        ]
        stated, facts = _partition(facts, {entity["id"] for entity in entities})
        records.append(
            {"id": f"at {start}", "text": text.rstrip(), "entities": entities, "relations": stated}
        )
    return records


def short_documents(data):
    """The short labelled documents of each source that is here, the one with the most facts first."""
    sources = {}
    if (path := data / "redocred.jsonl").exists():
        sources["Re-DocRED"] = [json.loads(line) for line in path.read_bytes().splitlines() if line.strip()]
    return sources | {"sample": paragraphs(sample.key())}


def by_source(data):
    """For each source, one long document and a corpus of short ones."""
    found = {}
    for source, records in short_documents(data).items():
        long = sample.key() if source == "sample" else concatenate(records, DOCUMENT_CHARACTERS)
        found[source] = [
            Workload(f"{source} document", [long]),
            Workload(f"{source} corpus", records[:CORPUS_DOCUMENTS]),
        ]
    return found
