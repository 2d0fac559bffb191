"""Tying an extractor's records to the text. What cannot be traced to it is dropped, with the reason."""

from __future__ import annotations

from collections.abc import Iterable, Mapping

from ..records import UNTYPED, Entity, Mention, Triple, normalise
from ..rules.predicates import plain_predicate
from ..rules.short_forms import full_forms
from ..rules.words import FUNCTION_WORDS
from ..settings import Settings
from ..text.locating import Span, words_of
from .citing import Citation, Citer, End
from .findings import Findings, Listed, Malformed, Record, Stated, refused
from .passage import Passage
from .tracing import runs_in, trace

REPEAT = "repeat"  # the one reason for dropping a record that loses nothing
LONGEST_SENTENCE = 2000  # characters; a longer one is cited only as far as its chunk goes


class Grounder:
    """Grounds the records of one call, and keeps in `dropped` each that it refuses and why.

    `known` are the entities of earlier calls about the same chunk. `spans` are where each normalised name
    stands in the passage, from an extractor that knows; otherwise they are looked for.
    """

    def __init__(
        self,
        passage: Passage,
        settings: Settings,
        known: Iterable[Entity] = (),
        spans: Mapping[str, list[Span]] | None = None,
    ) -> None:
        self.passage = passage
        self.settings = settings
        self.dropped: list[tuple[str, str]] = []
        self._given_spans = spans
        self._types = {normalise(type): type for type in settings.types}
        self._vocabulary = {plain_predicate(relation): relation for relation in settings.relations}
        self._likely_types = passage.carried_types | {normalise(e.name): e.type for e in known}
        self._entities: dict[tuple[str, str], Entity] = {}
        self._spans: dict[str, list[Span]] = {}

    def ground(self, records: Iterable[Record]) -> Findings:
        records = list(records)
        self.dropped += [(record.text, record.why) for record in records if isinstance(record, Malformed)]
        self._add_names(record for record in records if isinstance(record, Listed))
        facts = self._add_facts(records)
        if self._given_spans is None:
            self._add_unlisted_short_forms()
        self._leave_longer_names_whole()
        at = self.passage.start
        mentions = [
            Mention(id, self.passage.chunk.id, at + start, at + end)
            for id, spans in self._spans.items()
            for start, end in spans
        ]
        return Findings(list(self._entities.values()), mentions, self._cited(facts))

    def _drop(self, record: Listed | Stated, why: str) -> None:
        self.dropped.append((refused(record, why).text, why))

    def _add_names(self, names: Iterable[Listed]) -> None:
        for record in dict.fromkeys(record._replace(sentence=None) for record in names):
            if entity := self._entity(record.name, record.type):
                self._likely_types[normalise(record.name)] = entity.type
            else:
                self._drop(record, "a small word" if self._is_small_word(record.name) else "not in the text")

    def _entity(self, name: str, type: str) -> Entity | None:
        folded = normalise(name)
        type = normalise(type or self._likely_types.get(folded, UNTYPED))
        type = self._types.get(type, UNTYPED if self.settings.entity_types else type)
        if (folded, type) not in self._entities:
            if self._given_spans is not None:
                spans = self._given_spans.get(folded, [])
            else:
                spans = [] if self._is_small_word(name) else trace(name, self.passage, type == "concept")
            if not spans:
                return None
            entity = self._entities[folded, type] = self.passage.document.entity(name, type)
            self._spans[entity.id] = list(spans)
        return self._entities[folded, type]

    def _is_small_word(self, name: str) -> bool:
        """Whether a name is a pronoun or the like. "US" is none, nor is the "It" of "She read It"."""
        passage = self.passage
        small = FUNCTION_WORDS.issuperset(word.text.lower() for word in words_of(name))
        if not small or normalise(name) in passage.index.glossary or (name.isupper() and len(name) > 1):
            return False
        as_written = (start for start, end in passage.locator.find(name) if passage.text[start:end] == name)
        within_a_sentence = any(passage.text[:start].rstrip(' "“')[-1:].isalpha() for start in as_written)
        return name == "I" or name.islower() or not (within_a_sentence or passage.vouches_for(name))

    def _add_facts(self, records: Iterable[Record]) -> list[tuple[Stated, Entity, Entity]]:
        """The facts that hold, with their ends. A name of two types means what it was last listed as."""
        facts = []
        for record in records:
            if isinstance(record, Listed) and (normalise(record.name), record.type) in self._entities:
                self._likely_types[normalise(record.name)] = record.type
            if not isinstance(record, Stated):
                continue
            predicate = plain_predicate(record.predicate)
            if self._vocabulary and predicate not in self._vocabulary:
                self._drop(record, "not in the relation vocabulary")
            elif not self._vocabulary and (not words_of(predicate) or normalise(predicate) in self._types):
                self._drop(record, "no predicate, or a type as one")
            elif not (
                (source := self._entity(record.source, record.source_type))
                and (target := self._entity(record.target, record.target_type))
            ):
                self._drop(record, "not in the text")
            elif source.id == target.id:
                self._drop(record, "self-link")
            else:
                facts.append((record._replace(predicate=predicate), source, target))
        return facts

    def _cited(self, facts: Iterable[tuple[Stated, Entity, Entity]]) -> list[Triple]:
        """A triple for each sentence that states each fact."""
        citer = Citer(self.passage)
        triples: dict[Triple, None] = {}
        for fact, source, target in facts:
            if self._given_spans is not None and fact.sentence:
                citations = [Citation(fact.sentence)]
            else:
                ends = (End(entity.name, entity.type, self._spans[entity.id]) for entity in (source, target))
                citations = citer.cite(fact, *ends)
            predicate = self._vocabulary.get(fact.predicate, fact.predicate)
            found = dict.fromkeys(self._triple(source, predicate, target, cited) for cited in citations)
            if not found.keys() - triples.keys():
                self._drop(fact, REPEAT if found else "no sentence states it")
            triples |= found
        return list(triples)

    def _triple(self, source: Entity, predicate: str, target: Entity, citation: Citation) -> Triple:
        passage, chunk = self.passage, self.passage.chunk
        start, end = passage.index.sentence_at(passage.start + passage.sentences[citation.sentence][0])
        if end - start > LONGEST_SENTENCE:
            start, end = max(start, chunk.start), min(end, chunk.end)
        sentence = passage.document.text[start:end]
        return Triple(source.id, predicate, target.id, chunk.id, start, end, sentence, (), citation.guessed)

    def _add_unlisted_short_forms(self) -> None:
        """A model that lists only "Ines Carvalho" means her by "Carvalho" too, if there is no rival."""
        runs = runs_in(self.passage.text)
        listed = {entity.name: entity for entity in self._entities.values()}
        types = {name: entity.type for name, entity in listed.items()}
        names = dict.fromkeys(runs, UNTYPED) | dict(self.passage.carryover) | types
        taken = {*(name for name, _ in self._entities), *self.passage.index.apart}
        for short, (full, _) in full_forms(names, taken).items():
            if full in listed:
                self._spans[listed[full].id] += runs.get(short, ())

    def _leave_longer_names_whole(self) -> None:
        """The "York" in "New York" is no mention of York, unless York has no other."""
        everything = {span for spans in self._spans.values() for span in spans}
        nested = set()
        reach = 0
        for start, end in sorted(everything, key=lambda span: (span[0], -span[1])):
            if end <= reach:
                nested.add((start, end))
            reach = max(reach, end)
        for id, spans in self._spans.items():
            self._spans[id] = [span for span in spans if span not in nested] or spans
