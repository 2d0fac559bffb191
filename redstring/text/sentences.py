"""Sentence boundaries."""

import re


def sentence_spans(text: str) -> list[tuple[int, int]]:
    """The `(start, end)` of each sentence, in order, without the space between them."""
    return [m.span() for m in re.finditer(r"\S.*?(?:[.!?](?=\s)|[。！？]|$)", text, re.MULTILINE)]
