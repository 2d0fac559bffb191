"""Where a document speaks of each of its entities."""

from bisect import bisect_left
from collections import defaultdict

from ..graph import DocumentGraph
from ..records import Mention
from ..text.locating import Span
from ..text.sentences import sentence_spans

REACH = 150  # characters on each side of a mention


def sentences_of(part: DocumentGraph) -> dict[str, dict[Span, Mention]]:
    """For each joined entity, the sentences that mention it, in order, with its first mention in each."""
    sentences = sentence_spans(part.document.text)
    found: dict[str, dict[Span, Mention]] = defaultdict(dict)
    for mention in part.mentions:
        sentence = sentences[max(0, bisect_left(sentences, (mention.start + 1,)) - 1)]
        found[part.heads.get(mention.entity_id, mention.entity_id)].setdefault(sentence, mention)
    return found


def excerpt(text: str, sentence: Span, mention: Mention) -> str:
    """The part of a sentence that is near a mention."""
    start = max(sentence[0], mention.start - REACH)
    end = min(sentence[1], mention.end + REACH)
    before = "…" if start > sentence[0] else ""
    after = "…" if end < sentence[1] else ""
    return before + " ".join(text[start:end].split()) + after
