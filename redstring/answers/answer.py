"""An answer with its citations, as tables, as text and as a notebook shows it."""

from __future__ import annotations

import re
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from html import escape
from typing import TYPE_CHECKING, Any

from ..calls import Call
from ..graph import table
from .material import Quote
from .statements import Statement

if TYPE_CHECKING:
    import pandas as pd

UNKNOWN = "The graph does not know: nothing that was found in its documents answers this."
UNSUPPORTED = "The graph does not know: nothing that the model wrote was borne out by what it cited."
PLACE = "document section page quotation start end"
_CONTROLS = re.compile(r"[\x00-\x09\x0b-\x1f\x7f-\x9f]")  # with which a text could command a terminal


@dataclass(frozen=True, repr=False)
class Answer:
    """What `ask` gives. Print it, or end a notebook's cell with it, to see `text` with its sources.

    `statements` are all that a model wrote, and `quotes` what it was given. Without a language model
    there are no statements, and `evidence` has the quotes if they are to the point.
    `absent` are then the words of the question that no document has.
    """

    question: str
    quotes: Sequence[Quote] = ()
    statements: Sequence[Statement] = ()
    evidence: Sequence[Quote] = ()
    absent: Sequence[str] = ()
    call_log: Sequence[Call] = ()

    @cached_property
    def _standing(self) -> list[Statement]:
        return [statement for statement in self.statements if not statement.fault]

    @cached_property
    def _numbers(self) -> dict[Quote, int]:
        cited = [*self.evidence, *(quote for statement in self._standing for quote in statement.quotes)]
        return {quote: number for number, quote in enumerate(dict.fromkeys(cited), 1)}

    @property
    def known(self) -> bool:
        """False if the answer is only that the graph does not know."""
        return bool(self._numbers)

    @property
    def text(self) -> str:
        """A statement a line, with the numbers of its citations. Without a language model, the quotations."""
        if not self.known:
            return UNSUPPORTED if self.statements else UNKNOWN
        lines = [f"“{_one_line(quote.text)}” [{self._numbers[quote]}]" for quote in self.evidence]
        for statement in self._standing:
            marks = "".join(f"[{n}]" for n in sorted(self._numbers[quote] for quote in statement.quotes))
            lines.append(f"{statement.text} {marks}")
        return "\n".join(lines)

    @cached_property
    def citations(self) -> pd.DataFrame:
        """A row for each quotation that each statement cites. It is its document's `text[start:end]`."""
        cited = [("", quote) for quote in self.evidence]
        cited += ((statement.text, quote) for statement in self._standing for quote in statement.quotes)
        rows = ((self._numbers[quote], statement, *_place(quote)) for statement, quote in cited)
        return table(rows, f"number statement {PLACE}").astype({"page": "Int64"})

    @cached_property
    def material(self) -> pd.DataFrame:
        """A row for each sentence that was found for the question, the best first, whether cited or not."""
        return table(map(_place, self.quotes), PLACE).astype({"page": "Int64"})

    @cached_property
    def dropped(self) -> pd.DataFrame:
        """A row for each statement of the model's that was left out, with the reason."""
        return table(((s.text, s.fault) for s in self.statements if s.fault), "statement reason")

    def _paragraphs(self) -> tuple[str, list[tuple[str, str]], str]:
        """The answer, each source's place and quotation, and a closing note."""
        opening = "No language model was asked. These passages match the question, the best first."
        sources = [(f"[{n}] {_where(quote)}", _one_line(quote.text)) for quote, n in self._numbers.items()]
        if self.evidence and self.absent:
            opening += f" They may not answer it: no document has {', '.join(map(repr, self.absent))}."
        note = ""
        if left_out := len(self.statements) - len(self._standing):
            note = f"{left_out} statement(s) were left out, because no citation bore them out."
        return opening if self.evidence else self.text, sources, note

    def __repr__(self) -> str:
        text, sources, note = self._paragraphs()
        quoted = (f"{place}\n    “{quotation}”" for place, quotation in sources)
        return _CONTROLS.sub(" ", "\n\n".join([text, *quoted, note]).rstrip())

    def _repr_html_(self) -> str:
        text, sources, note = self._paragraphs()
        html = f'<p><b>{escape(self.question)}</b></p><p style="white-space:pre-wrap">{escape(text)}</p>'
        for place, quotation in sources:
            html += f"<blockquote><small>{escape(place)}</small><br>{escape(quotation)}</blockquote>"
        # JupyterLab typesets what is between dollar signs, unless it is in an element of these classes.
        return f'<div class="mathjax_ignore tex2jax_ignore">{html}<p><i>{note}</i></p></div>'


def _place(quote: Quote) -> tuple[Any, ...]:
    """The values of `PLACE`."""
    document = quote.document
    section = document.section_at(quote.start)
    return document.source, section, document.page_at(quote.start), quote.text, quote.start, quote.end


def _where(quote: Quote) -> str:
    page = quote.document.page_at(quote.start)
    return f"{quote.heading}; page {page}" if page else quote.heading


def _one_line(text: str) -> str:
    return " ".join(text.split())
