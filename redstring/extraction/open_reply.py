"""The open reply: sentence by sentence, with every name spelled out. It needs no constrained decoding.

[2] names: calculus (concept); Augustus De Morgan (person)
Ada Lovelace | studied under | Augustus De Morgan
"""

import re
from collections import defaultdict
from collections.abc import Iterable, Mapping
from functools import lru_cache
from itertools import dropwhile

from ..models.base import BadReply, Reply
from ..records import UNTYPED
from .findings import Listed, Malformed, Record, Stated

FORMAT = """\
Under each sentence's number write one line "names:" with its names and their types, \
then a line for each of its facts: subject | predicate | object."""

# How many names, and how many facts, a grammar lets a sentence have.
CHARACTERS_A_RECORD = 10
MOST_RECORDS = 200
LONGEST_FACT = 400  # characters; a small model may never end the line
SPARE_NUMBERS = 2  # a small model may give one sentence two numbers, and must still reach the last

_DECORATION = re.compile(r"^(?:\s|(?:[>*•-]|#+)\s)+|\*\*")  # Markdown, which models add of their own accord
_NUMBER = re.compile(r"\[(\d{1,6})\]:?\s*")
_HEADING = re.compile(r"(names|facts):\s*", re.IGNORECASE)
_IN_FORM = re.compile(rf"{_NUMBER.pattern}|{_HEADING.pattern}|[^|]*\|[^|]*\|[^|]*$", re.IGNORECASE)
_BETWEEN_NAMES = re.compile(r";(?=\s|$)|(?<=\))[;,]")
_TYPED = re.compile(r"(.*?)\s*\(([^()]*)\)\.?")
_NOTHING = re.compile(r"[\W_]*(?:(?:none|no facts?|no names?)[\W_]*)?|```\w*", re.IGNORECASE)


def write_reply(names: Iterable[Listed], facts: Iterable[Stated], sentences: Iterable[int] = ()) -> str:
    """The reply that gives these records. Each of `sentences` is in it, even if it has none."""
    listed: dict[int, dict[str, None]] = defaultdict(dict)
    stated: dict[int, list[str]] = defaultdict(list)
    for name, type, number in names:
        listed[number or 1][f"{name} ({type})"] = None
    for fact in facts:
        stated[fact.sentence or 1].append(" | ".join(fact[:3]))
    lines = []
    for number in sorted({*listed, *stated, *sentences}):
        lines += [f"[{number}] names: {'; '.join(listed[number])}".rstrip(), *stated[number]]
    return "\n".join(lines)


def read_reply(reply: Reply) -> list[Record]:
    """The whole records of a reply, in order. A reply in no such form is refused."""
    text = reply.answer
    if reply.outcome != "ok":
        text = text[: max(0, text.rfind("\n"), text.rfind(");") + 1)]  # what follows was left unfinished
    lines = list(dropwhile(lambda line: not _IN_FORM.match(_DECORATION.sub("", line)), text.split("\n")))
    records: list[Record] = []
    sentence = None
    for line in lines:
        sentence, more = _read_line(line, sentence)
        records += more
    if reply.outcome == "ok":
        is_prose = records and all(isinstance(r, Malformed) for r in records) and not _HEADING.search(text)
        if not lines or is_prose:
            raise BadReply(f'the reply has no line like "[1] names: ...": {text.strip()[:60]!r}')
    return records


@lru_cache(maxsize=2**14)  # a reply is read again and again while it grows
def _read_line(line: str, sentence: int | None) -> tuple[int | None, list[Record]]:
    """The number of the sentence that a line is about, given the last line's, and its records."""
    line = _DECORATION.sub("", line).strip()
    if number := _NUMBER.match(line):
        sentence = int(number[1])
        line = line[number.end() :]
    if heading := _HEADING.match(line):
        line = line[heading.end() :]
    if _NOTHING.fullmatch(line):
        return sentence, []
    if heading and heading[1].lower() == "names":
        entries = map(str.strip, _BETWEEN_NAMES.split(line))
        return sentence, [_name(entry, sentence) for entry in entries if entry]
    return sentence, [_fact(line, sentence)]


def _name(entry: str, sentence: int | None) -> Record:
    typed = _TYPED.fullmatch(entry)
    name, type = typed.groups() if typed else (entry, "")
    return Listed(name, type.strip() or UNTYPED, sentence) if name else Malformed(entry, "no name")


def _fact(line: str, sentence: int | None) -> Record:
    match [part.strip() for part in line.strip("|").split("|")]:
        case [source, predicate, target] if source and target:
            return Stated(source, predicate, target, sentence)
    return Malformed(line, "not subject | predicate | object")


def grammar(sentences: Mapping[int, str], settings: object) -> str:
    """A GBNF grammar that steps through the sentences, so that a small model skips none.

    It only bounds how much each has. Held to more, as to the form of a fact, a small model writes more
    and worse.
    """

    def step(number: int, length: int) -> str:
        most = min(MOST_RECORDS, max(3, length // CHARACTERS_A_RECORD))
        return rf'"[{number}] names:" (name (";" name){{0,{most}}})? ("\n" fact){{0,{most}}}'

    steps = r' "\n"{1,2} '.join(step(number, len(text)) for number, text in sentences.items())
    longest = max(map(len, sentences.values()))
    spare = "".join(rf' ("\n" {step(len(sentences) + n, longest)})?' for n in range(1, SPARE_NUMBERS + 1))
    rules = [
        rf'root ::= {steps}{spare} "\n"?',
        r"name ::= [^;\n]+",
        rf"fact ::= [^\[\n] [^\n]{{0,{LONGEST_FACT}}}",
    ]
    return "\n".join(rules)
