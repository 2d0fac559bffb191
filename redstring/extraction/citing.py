"""Which sentence states a fact. An extractor's own word for it is checked, and a guess is marked as one."""

from dataclasses import dataclass
from functools import cached_property
from itertools import islice

from ..records import Entity
from ..rules import wording
from ..text.locating import Span
from .passage import Passage

MISCOUNT = 2  # a model that loses count is out by this many sentences at most
BY_A_WORD = 2  # see `Traced.presence`


@dataclass
class Traced:
    """An entity and the spans that mention it. Its properties hold the numbers of sentences."""

    entity: Entity
    spans: list[Span]
    passage: Passage

    @cached_property
    def named(self) -> dict[int, int]:
        """The sentences that mention it, each with where it first does."""
        return {self.passage.number_at(start): start for start, _ in sorted(self.spans, reverse=True)}

    @cached_property
    def touched(self) -> set[int]:
        """Those, and the sentences that have a word of it, as "Royals" is of "Kansas City Royals"."""
        stems = wording(self.entity.name).stems
        worded = {n for n, sentence in self.passage.wordings.items() if not stems.isdisjoint(sentence.stems)}
        return worded.union(self.named)

    @cached_property
    def reached(self) -> set[int]:
        """Those, and the later sentences with a pronoun that could stand for it."""
        later = islice(self.passage.wordings.items(), min(self.named), None)
        return self.touched.union(n for n, sentence in later if sentence.pronouns_for(self.entity.type))

    def presence(self, number: int) -> int:
        """3 for a sentence that names it, 2 for a word of it, 1 for a pronoun, and else 0."""
        return (number in self.named) + (number in self.touched) + (number in self.reached)

    def comes_after(self, number: int) -> bool:
        """Whether the text has not brought it up by this sentence."""
        is_known = number in self.touched or self.passage.vouches_for(self.entity.name)
        return number < min(self.named) and not is_known


def cite(said: str, hint: int | str, source: Traced, target: Traced) -> tuple[list[int], bool]:
    """The sentences that state a fact, and whether that is a guess.

    `said` is its predicate, and `hint` the extractor's sentence number or quotation, if any. There are none
    if the sentence that it points to has no trace of the fact, and no other has both ends.
    """
    predicate = wording(said)
    sentences = source.passage.wordings

    def worded(number: int) -> float:
        """The share of the predicate's words that a sentence has."""
        return len(predicate.stems & sentences[number].stems) / max(1, len(predicate.stems))

    def agrees(number: int) -> bool:
        return predicate.denies == sentences[number].denies

    def in_order(number: int) -> bool:
        return number in both_named and source.named[number] < target.named[number]

    def likelihood(number: int) -> tuple[float, bool, bool]:
        presence = source.presence(number) + target.presence(number)
        return 2 * worded(number) + presence, agrees(number), in_order(number)

    # A sentence that the extractor points to stands if it has both ends and a word of the predicate.
    both_named = source.named.keys() & target.named.keys()
    told = hint if isinstance(hint, int) else max(_quoted(hint, source.passage), key=likelihood, default=0)
    if told in both_named and worded(told):
        return [told], False
    together = sorted(n for n in source.reached & target.reached if _has_room_for_both(n, source, target))
    if told in together and worded(told):
        return [told], False

    # These have both ends and all the predicate's words. The literal ones have both ends by name.
    full = [number for number in together if worded(number) == 1 and agrees(number)]
    literal = list(filter(in_order, full)) or [number for number in full if number in both_named]

    if told not in sentences:  # a search, which is a guess unless only one sentence could state the fact
        if literal:
            return literal, False
        likely = [number for number in together if worded(number) >= 0.5 and agrees(number)]
        best = max(likely or sentences, key=likelihood)
        is_alone = likely == [best] or (together == [best] and best in both_named)
        return [best], not is_alone or max(map(worded, sentences)) > worded(best)

    # The extractor may have lost count. A mere word of a name is too weak a sign to overrule it.
    for number in sorted(full, key=lambda number: abs(number - told)):
        presences = [source.presence(number), target.presence(number)]
        if abs(number - told) <= MISCOUNT and BY_A_WORD not in presences:
            return [number], False
    has_a_trace = told in source.touched or told in target.touched or told in together
    too_early = source.comes_after(told) or target.comes_after(told)
    if has_a_trace and not too_early and (worded(told) or not literal):
        return [told], False
    if literal:
        return literal, False
    if together and (too_early or not worded(told)):
        best = max(together, key=likelihood)
        return [best], worded(best) < 1 or not too_early
    return [told] if has_a_trace or worded(told) else [], True


def _has_room_for_both(number: int, source: Traced, target: Traced) -> bool:
    """One pronoun cannot stand for both ends."""
    if number in source.touched or number in target.touched:
        return True
    sentence = source.passage.wordings[number]
    return len(sentence.pronouns_for(source.entity.type) | sentence.pronouns_for(target.entity.type)) > 1


def _quoted(quote: str, passage: Passage) -> list[int]:
    numbers: list[int] = []
    for start, end in passage.locator.find(quote.strip(' \n.,;…"“”')):
        numbers += range(passage.number_at(start), passage.number_at(end - 1) + 1)
    return numbers
