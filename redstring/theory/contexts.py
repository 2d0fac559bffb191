"""Where a document speaks of each of its entities."""

from collections import defaultdict

from ..graph import DocumentGraph
from ..records import Mention
from ..rules import TextIndex
from ..text.locating import Span


def sentences_of(part: DocumentGraph) -> dict[str, dict[Span, Mention]]:
    """For each joined entity, the sentences that mention it, in order, with its first mention in each."""
    index = TextIndex(part.document.text, {})
    found: dict[str, dict[Span, Mention]] = defaultdict(dict)
    for mention in part.mentions:
        sentence = index.sentence_at(mention.start)
        found[part.heads.get(mention.entity_id, mention.entity_id)].setdefault(sentence, mention)
    return found


def excerpt(text: str, sentence: Span, mention: Mention, reach: int = 150) -> str:
    """The part of a sentence that is near a mention."""
    start, end = max(sentence[0], mention.start - reach), min(sentence[1], mention.end + reach)
    return "…" * (start > sentence[0]) + " ".join(text[start:end].split()) + "…" * (end < sentence[1])
