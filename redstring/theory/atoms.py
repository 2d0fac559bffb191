"""Phase 4, argument mining: the hypotheses and evidence that a chunk states, as quoted spans."""

from __future__ import annotations

import asyncio
from bisect import bisect_left, bisect_right
from functools import partial

from ..calls import Call
from ..graph import DocumentGraph, Graph
from ..models.base import BadReply, CallFailed, Reply, Request, Session
from ..models.questions import object_schema
from ..records import Chunk, Relation, TheoryAtom, make_id
from ..text.locating import Locator, Span
from ..text.sentences import sentence_spans
from .asking import Asker
from .statements import EVIDENCE, HYPOTHESIS, possible_roles

STANCES = {"supports": "SUPPORTS", "attacks": "ATTACKS"}
ROLES = (
    "A hypothesis is a claim or conclusion that could be disputed. Evidence is an observation, result or "
    "reason that is given for or against a claim. Background, aims, methods and narrative are neither."
)
INSTRUCTIONS = (
    f"Find the arguments in the user's text. {ROLES} Quote each sentence or clause word for word, "
    'and say which supports or attacks which. Reply with compact JSON: {"atoms":[[1,"hypothesis","its quote"]'
    ',[2,"evidence","its quote"]],"links":[[2,"supports",1]]}. Either list may be empty.'
)
_RECORDS = {
    "type": "array",
    "items": {"type": "array", "items": {"anyOf": [{"type": "integer"}, {"type": "string"}]}},
}
Found = tuple[
    list[tuple[Span, str]], list[tuple[Span, str, Span]]
]  # spans with roles, and links between spans


async def find_atoms(graph: Graph, asker: Asker) -> tuple[list[list[TheoryAtom]], list[Relation]]:
    """Each document's atoms, and the links that the model saw within chunks."""
    if session := asker.run.session:
        found = await _asked(graph, asker, session)
    else:
        found = await asyncio.to_thread(lambda: [_by_wording(part.document.text) for part in graph.parts])
    joined = await asyncio.to_thread(lambda: list(map(_joined, graph.parts, found)))
    return [atoms for atoms, _ in joined], [link for _, links in joined for link in links]


def _by_wording(text: str) -> Found:
    """Each sentence in the role that its wording makes likeliest."""
    spans = sentence_spans(text)
    last = ["\n\n" in text[end : end + 4] or n == len(spans) for n, (_, end) in enumerate(spans, 1)]
    roles = possible_roles([text[start:end] for start, end in spans], last)
    return [(span, possible[0]) for span, possible in zip(spans, roles, strict=True)], []


async def _asked(graph: Graph, asker: Asker, session: Session) -> list[Found]:
    run, schema = asker.run, object_schema({"atoms": _RECORDS, "links": _RECORDS})

    async def ask(part: DocumentGraph, chunk: Chunk) -> Found:
        size, about = 1024 + len(chunk.text) // 2, Call(part.document.source, chunk.index, asker.phase)
        grammar = _grammar(chunk.text) if session.server.takes_grammar else ""
        request = Request(INSTRUCTIONS, chunk.text, schema, size, grammar, repeat=run.settings.repeat)
        return await run.caller.ask(session, request, about, partial(_read, chunk))

    results = iter(
        await asker.each([partial(ask, part, chunk) for part in graph.parts for chunk in part.chunks])
    )
    by_document = ([next(results) or ([], []) for _ in part.chunks] for part in graph.parts)
    return [([a for atoms, _ in r for a in atoms], [x for _, links in r for x in links]) for r in by_document]


def _grammar(text: str) -> str:
    """The form, with at most two atoms and two links a sentence, so that a small model comes to an end."""
    lengths = [end - start for start, end in sentence_spans(text)]
    more = min(2 * len(lengths), 200) - 1
    rules = [
        rf'root ::= "{{\"atoms\":[" (atom ("," atom){{0,{more}}})? "],\"links\":[" links "]}}"',
        f'links ::= (link ("," link){{0,{more}}})?',
        r'atom ::= "[" number ",\"" ("hypothesis" | "evidence") "\",\"" quote "\"]"',
        r'link ::= "[" number ",\"" ("supports" | "attacks") "\"," number "]"',
        rf'quote ::= ([^"\\\x00-\x1f] | "\\" ["n]){{1,{min(max(lengths), 1500)}}}',
        "number ::= [1-9] [0-9]? [0-9]?",
    ]
    return "\n".join(rules)


def _read(chunk: Chunk, reply: Reply, call: Call) -> Found:
    """The atoms whose quotes are in the chunk, and the links between those. The rest are dropped."""
    if reply.outcome != "ok":
        raise CallFailed("the reply was cut off; raise max_tokens or lower chunk_size")
    said, locator = reply.json(), Locator(chunk.text)
    if not isinstance(said.get("atoms"), list) or not isinstance(said.get("links") or [], list):
        raise BadReply('the reply is not an object with lists of "atoms" and "links"')
    spans: dict[str, Span] = {}
    found: Found = [], []
    call.dropped = []
    for record in said["atoms"]:
        match record:
            case [number, "hypothesis" | "evidence" as role, str(quote)] if at := locator.find(
                quote
            ) or locator.find(quote.strip(' .,;…"“”')):
                span = spans[str(number)] = chunk.start + at[0][0], chunk.start + at[0][1]
                found[0].append((span, role))
            case _:
                call.dropped.append((str(record), "not in the text, or malformed"))
    for record in said.get("links") or ():
        match record:
            case [a, "supports" | "attacks" as stance, b] if {str(a), str(b)} <= spans.keys():
                found[1].append((spans[str(a)], STANCES[stance], spans[str(b)]))
            case _:
                call.dropped.append((str(record), "an end is missing, or malformed"))
    return found


def _joined(part: DocumentGraph, found: Found) -> tuple[list[TheoryAtom], list[Relation]]:
    """Quotes that mostly overlap, as when two chunks share a sentence, are one atom."""
    atoms: list[TheoryAtom] = []
    ids: dict[Span, str] = {}
    ends, starts = [chunk.end for chunk in part.chunks], [mention.start for mention in part.mentions]
    roles = {(span, role) for span, role in found[0] if role in (HYPOTHESIS, EVIDENCE)}
    for (start, end), role in sorted(roles, key=lambda atom: (atom[0][0], -atom[0][1], atom[1])):
        last = atoms[-1] if atoms else None
        if not last or 2 * (min(end, last.end) - start) <= max(end, last.end) - last.start:
            mentions = part.mentions[bisect_left(starts, start) : bisect_left(starts, end)]
            entities = {part.heads.get(m.entity_id, m.entity_id) for m in mentions if m.end <= end}
            quote, chunk = part.document.text[start:end], part.chunks[bisect_right(ends, start)]
            id = make_id(part.document.id, "atom", start, end, quote)
            named = tuple(sorted(entities))
            atoms.append(TheoryAtom(id, part.document.id, role, quote, start, end, None, chunk.id, named))
        ids[start, end] = atoms[-1].id
    return atoms, [Relation(ids[a], type, ids[b]) for a, type, b in found[1] if ids[a] != ids[b]]
