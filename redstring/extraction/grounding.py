"""From a reply to findings: each name and fact is tied to the text, or is dropped with the reason.

A reply is read into records (replies.py), and a language model's are held to its prompt (screening.py).
`ground` then finds each name's spans (passage.py) and each fact's sentence (citing.py).
"""

from collections.abc import Collection, Mapping, Sequence

from .. import rules
from ..records import UNTYPED, Entity, Mention, Triple, normalise
from ..settings import Settings
from ..text.locating import Span
from .citing import Traced, cite
from .findings import Findings, Listed, Malformed, Record, Stated, refused
from .passage import Passage

REPEAT = "repeat"  # the one reason for dropping a record that loses nothing

Dropped = list[tuple[str, str]]  # each record as text, and why


def ground(
    records: Sequence[Record],
    passage: Passage,
    settings: Settings,
    known: Sequence[Entity] = (),
    spans: Mapping[str, list[Span]] | None = None,
) -> tuple[Findings, Dropped]:
    """The findings that the text bears out, and the records that it does not.

    `known` are the entities of earlier calls about the chunk.
    An extractor that knows where each normalised name stands gives those `spans`, and is believed.
    """
    listed = [record for record in records if isinstance(record, Listed)]
    names = _Names(passage, settings, [*known, *listed], spans)
    vocabulary = {rules.plain_predicate(relation): relation for relation in settings.relations}
    dropped: Dropped = []

    def drop(record: Listed | Stated, why: str) -> None:
        entry = refused(record, why).text, why
        if isinstance(record, Stated) or entry not in dropped:  # a name is listed under each of its sentences
            dropped.append(entry)

    # Each name must be in the text, and each fact must join two such names.
    facts = []
    for record in records:
        if isinstance(record, Malformed):
            dropped.append((record.text, record.why))
        elif isinstance(record, Listed):
            if not names.trace(record.name, record.type):
                drop(record, "a small word" if names.is_small_word(record.name) else "not in the text")
        elif why := _unusable(record.predicate, vocabulary, names.types):
            drop(record, why)
        else:
            source = names.trace(record.source, record.source_type)
            target = source and names.trace(record.target, record.target_type)
            if not (source and target):
                drop(record, "not in the text")
            elif source is target:
                drop(record, "self-link")
            else:
                facts.append((record, source, target))

    # Each span goes to the name that it stands for.
    found = list(filter(None, names.traced.values()))
    if spans is None:
        _add_short_forms(found, passage)
    _leave_longer_names_whole(found)
    mentions = [
        Mention(name.entity.id, passage.chunk.id, passage.start + start, passage.start + end)
        for name in found
        for start, end in name.spans
    ]

    # Each fact gives a triple for each sentence that states it.
    triples: dict[Triple, None] = {}
    for fact, source, target in facts:
        predicate = rules.plain_predicate(fact.predicate)
        numbers, guessed = cite(predicate, fact.sentence or fact.quote, source, target)
        key = source.entity.id, vocabulary.get(predicate, predicate), target.entity.id
        before = len(triples)
        for number in numbers:
            triples[Triple(*key, passage.chunk.id, *passage.citation(number), guessed=guessed)] = None
        if len(triples) == before:
            drop(fact, REPEAT if numbers else "no sentence states it")
    return Findings([name.entity for name in found], mentions, list(triples)), dropped


def _unusable(said: str, vocabulary: Collection[str], types: Collection[str]) -> str:
    """Why a predicate is refused, or "" if it is not."""
    predicate = rules.plain_predicate(said)
    if vocabulary:
        return "" if predicate in vocabulary else "not in the relation vocabulary"
    is_worded = any(map(str.isalnum, predicate)) and predicate not in types
    return "" if is_worded else "no predicate, or a type as one"


class _Names:
    """The entities that a reply's names stand for. `typed` tell the type of a name that a fact gives bare."""

    def __init__(
        self,
        passage: Passage,
        settings: Settings,
        typed: Sequence[Entity | Listed],
        spans: Mapping[str, list[Span]] | None,
    ) -> None:
        self.traced: dict[tuple[str, str], Traced | None] = {}
        self.types = {normalise(type): type for type in settings.types}
        self._passage = passage
        self._given_spans = spans
        self._only_these_types = settings.entity_types
        self._last_types = passage.carried_types | {normalise(each.name): each.type for each in typed}

    def trace(self, name: str, type: str) -> Traced | None:
        """A name's entity, if the text has it. Without a type, it means what it was last listed as."""
        folded = normalise(name)
        type = normalise(type or self._last_types.get(folded, UNTYPED))
        type = self.types.get(type, UNTYPED if self._only_these_types else type)
        self._last_types[folded] = type
        if (folded, type) not in self.traced:
            spans = self._spans(name, type)
            entity = self._passage.document.entity(name, type)
            self.traced[folded, type] = Traced(entity, spans, self._passage) if spans else None
        return self.traced[folded, type]

    def is_small_word(self, name: str) -> bool:
        return rules.is_small_word(name, self._passage.text) and not self._passage.vouches_for(name)

    def _spans(self, name: str, type: str) -> list[Span]:
        if self._given_spans is not None:
            return self._given_spans[normalise(name)]
        spans = [] if self.is_small_word(name) else self._passage.trace(name)
        if type == "concept" or name.islower():
            return spans
        # A name with capitals prefers spans that have them: "US" is not "us".
        return [(start, end) for start, end in spans if not self._passage.text[start:end].islower()] or spans


def _add_short_forms(found: Sequence[Traced], passage: Passage) -> None:
    """A model that lists only "Ines Carvalho" means her by "Carvalho" too, if there is no rival."""
    listed = {name.entity.name: name for name in found}
    types = dict(passage.carryover) | {name.entity.name: name.entity.type for name in found}
    taken = passage.index.glossary.union(map(normalise, listed))
    for full, spans in rules.shortened_in(passage.text, types, taken):
        if full in listed:
            listed[full].spans += spans


def _leave_longer_names_whole(found: Sequence[Traced]) -> None:
    """The "York" in "New York" is no mention of York, unless York has no other."""
    outermost = set()
    reach = 0
    spans = [span for name in found for span in name.spans]
    for start, end in sorted(spans, key=lambda span: (span[0], -span[1])):
        if end > reach:
            outermost.add((start, end))
            reach = end
    for name in found:
        name.spans = sorted(outermost.intersection(name.spans) or name.spans)
