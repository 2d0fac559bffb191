"""Which claims are worth comparing. Each looks at a bounded number of others, so the work grows linearly."""

import heapq
import math
from bisect import bisect_left, bisect_right
from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from itertools import combinations

from more_itertools import run_length

from ..graph import Graph
from ..records import TheoryAtom, normalise
from ..rules import wording

REACH = 15  # of the atoms that share a name or a word with a claim, it looks at so many on each side
ENOUGH = 60  # when it has seen so many, it follows no further name or word
PARTNERS = 4  # the most pairs that a hypothesis proposes
# The cosine of their words from which two atoms are paired though they share no entity.
ALIKE = 0.3
# That which two pieces of evidence need in any case, and two hypotheses of one document.
VERY_ALIKE = 0.5


def tf_idf(texts: Sequence[Sequence[str]]) -> list[dict[str, float]]:
    """A vector of length 1 for each text's distinct words, in which rarer words weigh more."""
    counts = Counter(word for words in texts for word in words)
    vectors = []
    for words in texts:
        weights = {word: math.log(1 + len(texts) / counts[word]) for word in words}
        length = math.hypot(*weights.values())
        vectors.append({word: weight / length for word, weight in weights.items()})
    return vectors


def document_ranges(atoms: Sequence[TheoryAtom]) -> list[range]:
    """For each atom, the numbers of its document's atoms, which stand together."""
    ranges: list[range] = []
    for _, count in run_length.encode(atom.document_id for atom in atoms):
        ranges += [range(len(ranges), len(ranges) + count)] * count
    return ranges


def nearby(numbers: list[int], document: range) -> list[int]:
    """Of these atoms' numbers, those that come just before and just after a document's."""
    start = bisect_left(numbers, document.start)
    end = bisect_left(numbers, document.stop)
    return numbers[max(0, start - REACH) : start] + numbers[end : end + REACH]


def likely_pairs(graph: Graph, atoms: Sequence[TheoryAtom]) -> Iterator[tuple[float, int, int]]:
    """A score and two numbers for each atom's likeliest partners. A document's atoms stand together."""
    name_of = {entity.id: f"<{normalise(entity.name)}>" for entity in graph.joined_entities}
    names = [{name_of[graph.heads.get(id, id)] for id in atom.entities} for atom in atoms]
    words = [{word for word in wording(atom.text).stems if not word.isdigit()} for atom in atoms]
    vectors = tf_idf(
        [sorted(its_names | its_words) for its_names, its_words in zip(names, words, strict=True)]
    )

    # What leads from an atom to others, the surest first: two shared entities, one, and then a word.
    leads = []
    index = defaultdict(list)
    for n, vector in enumerate(vectors):
        rarest_first = sorted(vector, key=vector.__getitem__, reverse=True)
        entities = [term for term in rarest_first if term in names[n]]
        twos = ("".join(sorted(two)) for two in combinations(entities[:4], 2))
        leads.append(list(dict.fromkeys([*twos, *entities, *rarest_first])))
        for lead in leads[n]:
            index[atoms[n].role, lead].append(n)

    documents = document_ranges(atoms)

    def best(n: int, role: str, count: int, is_own_document: bool = False) -> list[tuple[float, int, int]]:
        seen: set[int] = set()
        for lead in leads[n]:
            numbers = index[role, lead]
            if is_own_document:
                later = bisect_right(numbers, n)
                seen.update(m for m in numbers[later : later + REACH] if m in documents[n])
            else:
                seen.update(nearby(numbers, documents[n]))
            if len(seen) >= ENOUGH:
                break
        found = []
        for other in seen:
            shared = vectors[n].keys() & vectors[other].keys()
            cosine = math.fsum(vectors[n][term] * vectors[other][term] for term in shared)
            is_related = cosine >= ALIKE or not names[n].isdisjoint(shared)
            if cosine >= VERY_ALIKE or (is_related and role == "hypothesis" and not is_own_document):
                found.append((cosine, n, other))
        return heapq.nlargest(count, found)

    for n, atom in enumerate(atoms):
        if atom.role == "hypothesis":
            yield from best(n, "hypothesis", PARTNERS)
            yield from best(n, "hypothesis", 2, is_own_document=True)
        else:  # these come later, if the cap is reached
            found = best(n, "hypothesis", 1) + best(n, "evidence", 1)
            yield from ((cosine / 2, n, other) for cosine, _, other in found)
