"""Tying a reply's records to the text. What cannot be traced to the passage is dropped, with the reason."""

from __future__ import annotations

import re
from collections import defaultdict
from collections.abc import Iterable
from dataclasses import dataclass, field

from ..records import UNTYPED, Entity, Mention, Triple, normalise
from ..rules.index import Name
from ..rules.predicates import plain_predicate
from ..rules.short_forms import could_stand_for, full_forms
from ..rules.words import FUNCTION_WORDS
from ..text.locating import Span
from .passage import Passage
from .reply import Records, dump
from .settings import Settings


@dataclass
class Findings:
    """What the calls for one chunk found. `error` says why that is not all of it."""

    entities: list[Entity] = field(default_factory=list)
    mentions: list[Mention] = field(default_factory=list)
    triples: list[Triple] = field(default_factory=list)
    error: str = ""

    def add(self, other: Findings) -> None:
        self.entities += other.entities
        self.mentions += other.mentions
        self.triples += other.triples


class Grounder:
    """Grounds one reply. `known` are the entities of earlier replies about the same chunk."""

    def __init__(self, passage: Passage, settings: Settings, guided: bool, known: Iterable[Entity]) -> None:
        self.passage, self.settings, self.guided = passage, settings, guided
        self.offered: dict[str, list[Span]] = defaultdict(list)
        for found in passage.offered if guided else ():
            self.offered[normalise(found.name)].append((found.start, found.end))
        self.types = {normalise(type): type for type in settings.types}
        self.vocabulary = {plain_predicate(relation): relation for relation in settings.relations}
        self.likely_types = passage.carried_types | {normalise(e.name): e.type for e in known}
        self.entities: dict[tuple[str, str], Entity] = {}
        self.spans: dict[str, list[Span]] = {}
        self.dropped: list[tuple[str, str]] = []

    def ground(self, records: Records) -> Findings:
        self.dropped += records.dropped
        for name, type in records.entities:
            if (key := (normalise(name), self._type(type))) in self.entities:
                self.dropped.append((dump([name, type]), "repeat"))
            elif self._entity((name, type)):
                self.likely_types[key[0]] = key[1]
            else:
                self.dropped.append((dump([name, type]), "not in the text"))
        facts: dict[tuple[str, str, str], None] = {}
        for source, predicate, target in records.facts:
            fact = self._fact(source, predicate, target)
            if isinstance(fact, str) or fact in facts:
                why = fact if isinstance(fact, str) else "repeat"
                self.dropped.append((dump([source[0], predicate, target[0]]), why))
            else:
                facts[fact] = None
        if not self.guided:
            self._add_unlisted_short_forms()
        self._leave_longer_names_whole()
        at, chunk = self.passage.start, self.passage.chunk.id
        mentions = [Mention(id, chunk, at + a, at + b) for id, spans in self.spans.items() for a, b in spans]
        sentences = {id: {self._sentence(start) for start, _ in spans} for id, spans in self.spans.items()}
        return Findings(list(self.entities.values()), mentions, [self._triple(*f, sentences) for f in facts])

    def _type(self, type: str) -> str:
        folded = normalise(type)
        return self.types.get(folded, UNTYPED if self.settings.entity_types else folded)

    def _entity(self, named: Name) -> Entity | None:
        name, folded = named[0], normalise(named[0])
        type = self._type(named[1] or self.likely_types.get(folded, UNTYPED))
        if (folded, type) not in self.entities:
            if not (spans := self._trace(name, folded, type)):
                return None
            entity = self.entities[folded, type] = self.passage.document.entity(name, type)
            self.spans[entity.id] = spans
        return self.entities[folded, type]

    def _trace(self, name: str, folded: str, type: str) -> list[Span]:
        """Where the passage has this name, or failing that a shorter form that stands for it."""
        passage = self.passage
        vouched = folded in passage.carried_types or folded in passage.index.glossary
        if name.islower() and not vouched and FUNCTION_WORDS.issuperset(re.findall(r"\w+", name)):
            return []  # a small model lists "and" and "of the"
        if self.guided and (folded in self.offered or not vouched):
            return self.offered.get(folded, [])
        if own := passage.locator.find(name):
            proper = type != "concept" and not name.islower()  # "US" is not "us", nor "Will" "will"
            return [(a, b) for a, b in own if not (proper and passage.text[a:b].islower())] or own
        spans = [
            span for short, spans in passage.runs.items() if could_stand_for(short, name) for span in spans
        ]
        return spans if spans and (vouched or folded in passage.index.folded) else []

    def _add_unlisted_short_forms(self) -> None:
        """A model that lists only "Ines Carvalho" means her by "Carvalho" too, if there is no rival."""
        runs, listed = self.passage.runs, {entity.name: entity for entity in self.entities.values()}
        names = (
            dict.fromkeys(runs, UNTYPED)
            | dict(self.passage.carryover)
            | {n: e.type for n, e in listed.items()}
        )
        taken = {*(name for name, _ in self.entities), *self.passage.index.apart}
        for short, (full, _) in full_forms(names, taken).items():
            if full in listed:
                self.spans[listed[full].id] += runs.get(short, ())

    def _leave_longer_names_whole(self) -> None:
        """The "York" in "New York" is no mention of York, unless York has no other."""
        nested, reach = set(), 0
        for span in sorted({s for spans in self.spans.values() for s in spans}, key=lambda s: (s[0], -s[1])):
            if span[1] <= reach:
                nested.add(span)
            reach = max(reach, span[1])
        for id, spans in self.spans.items():
            self.spans[id] = [span for span in spans if span not in nested] or spans

    def _fact(self, source: Name, predicate: str, target: Name) -> tuple[str, str, str] | str:
        """The fact's key, or why it is dropped."""
        predicate = plain_predicate(predicate)
        if self.vocabulary and predicate not in self.vocabulary:
            return "not in the relation vocabulary"
        if not self.vocabulary and (not predicate or normalise(predicate) in self.types):
            return "no predicate, or a type as one"
        if not ((a := self._entity(source)) and (b := self._entity(target))):
            return "not in the text"
        return "self-link" if a.id == b.id else (a.id, self.vocabulary.get(predicate, predicate), b.id)

    def _sentence(self, position: int) -> Span:
        chunk = self.passage.chunk
        start, end = self.passage.index.sentence_at(self.passage.start + position)
        return max(start, chunk.start), min(end, chunk.end)

    def _triple(self, source: str, predicate: str, target: str, sentences: dict[str, set[Span]]) -> Triple:
        """The fact with the sentence that best shows it: both names, then the predicate, then the target."""
        text, a, b = self.passage.document.text, sentences[source], sentences[target]

        def support(span: Span) -> tuple[bool, bool, int]:
            return predicate in text[span[0] : span[1]], span in b, -span[0]

        start, end = max(a & b or a | b, key=support)
        return Triple(source, predicate, target, self.passage.chunk.id, start, end, text[start:end])
