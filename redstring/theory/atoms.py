"""Phase 4, argument mining: the hypotheses and evidence that a text states, as quoted spans."""

import asyncio
from functools import partial

from ..calls import Call
from ..extraction.compact_reply import schema
from ..graph import DocumentGraph, Graph
from ..models.base import BadReply, CallFailed, Reply, Request
from ..records import AUTHOR, OTHERS, Chunk, Relation, TheoryAtom, make_id
from ..rules import holder_of, sentence_roles
from ..text.locating import Locator
from ..text.sentences import sentence_spans
from .asker import Asker

STANCES = {"supports": "SUPPORTS", "attacks": "ATTACKS"}
INSTRUCTIONS = """Find the arguments in the user's text. A hypothesis is a claim or conclusion that could be \
disputed. Evidence is an observation, result or reason that is given for or against a claim. Background, \
aims, methods and narrative are neither. Quote each sentence or clause word for word, and say whose it is: \
"author" if the text asserts it, and if the text only reports it as someone else's, their name or "others". \
Then say which supports or attacks which. Reply with compact JSON, with the text's words for each "...": \
{"atoms":[[1,"hypothesis","...","author"],[2,"evidence","...","author"]],"links":[[2,"supports",1]]}. \
Either list may be empty."""
_SCHEMA = schema("atoms", "links")
_GRAMMAR = r"""root ::= "{{\"atoms\":[" (atom ("," atom){{0,{more}}})? "],\"links\":[" links "]}}"
links ::= (link ("," link){{0,{more}}})?
atom ::= "[" number ",\"" ("hypothesis" | "evidence") "\",\"" quote "\",\"" holder "\"]"
link ::= "[" number ",\"" ("supports" | "attacks") "\"," number "]"
quote ::= ([^ .…"\\\x00-\x1f] | "\\\"") ([^"\\\x00-\x1f] | "\\" ["n]){{1,{longest}}}
holder ::= "author" | "others" | [A-Z] [^"\\\x00-\x1f]{{1,40}}
number ::= [1-9] [0-9]? [0-9]?"""
Found = tuple[list[TheoryAtom], list[Relation]]


async def find_atoms(graph: Graph, asker: Asker) -> Found:
    """The atoms, each document's in order, and the links that the model saw within chunks."""
    if asker.by_rules:
        found = (
            _atom(part, *span, role) for part in graph.parts for span, role in sentence_roles(part.text_read)
        )
        return await asyncio.to_thread(list, found), []
    calls = [partial(_ask, asker, part, chunk) for part in graph.parts for chunk in part.chunks]
    atoms = []
    links = []
    for its_atoms, its_links in filter(None, await asker.each(calls)):
        atoms += its_atoms
        links += its_links
    return _joined(atoms, links)


def _atom(part: DocumentGraph, start: int, end: int, role: str, holder: str = "") -> TheoryAtom:
    """Without a holder, the wording decides: a small model calls every claim the author's."""
    document = part.document
    quote = document.text[start:end]
    id = make_id(document.id, "atom", start, end, quote)
    entities = part.named_in(start, end)
    chunk = part.chunk_at(start)
    return TheoryAtom(
        id, document.id, role, quote, start, end, None, chunk, entities, holder or holder_of(quote)
    )


def _holder(said: str, locator: Locator) -> str:
    """Whose view a model says that an atom reports, or "" if nobody's. A name must be in the chunk."""
    said = said.strip()
    if said.lower().removeprefix("the ").removesuffix("s") in (AUTHOR, "we", "i", ""):
        return ""
    return said if said[0].isupper() and locator.find(said) else OTHERS


async def _ask(asker: Asker, part: DocumentGraph, chunk: Chunk) -> Found:
    run = asker.run
    assert run.session
    max_tokens = 1024 + len(chunk.text) // 2
    grammar = _grammar(chunk.text) if run.server.takes_grammar else ""
    request = Request(INSTRUCTIONS, chunk.text, _SCHEMA, max_tokens, grammar, repeat=run.settings.repeat)
    call = Call(part.document.source, chunk.index, asker.phase)
    return await run.caller.ask(run.session, request, call, partial(_read, part, chunk))


def _grammar(text: str) -> str:
    """The form, with at most two atoms and two links a sentence, so that a small model comes to an end.

    A quote cannot open with a dot, or that model would copy the instructions' "...".
    """
    lengths = [end - start for start, end in sentence_spans(text)]
    return _GRAMMAR.format(more=min(2 * len(lengths), 200) - 1, longest=min(max(lengths), 1500))


def _read(part: DocumentGraph, chunk: Chunk, reply: Reply, call: Call) -> Found:
    """The atoms whose quotes are in the chunk, and the links between those. The rest are dropped."""
    if reply.outcome != "ok":
        raise CallFailed("the reply was cut off; raise max_tokens or lower chunk_size")
    said = reply.json()
    said_links = said.get("links") or []
    if not isinstance(said.get("atoms"), list) or not isinstance(said_links, list):
        raise BadReply('the reply is not an object with lists of "atoms" and "links"')
    locator = Locator(chunk.text)
    atoms = []
    ids = {}  # by the model's numbers
    links = []
    call.dropped = []
    for record in said["atoms"]:
        match record:
            case [number, "hypothesis" | "evidence" as role, str(quote), *rest]:
                if spans := locator.find(quote) or locator.find(quote.strip(' .,;…"“”')):
                    start, end = spans[0]
                    holder = _holder(str(rest[0] or ""), locator) if rest else ""
                    atoms.append(_atom(part, chunk.start + start, chunk.start + end, role, holder))
                    ids[str(number)] = atoms[-1].id
                    continue
        call.dropped.append((str(record), "not in the text, or malformed"))
    for record in said_links:
        match record:
            case [source, "supports" | "attacks" as stance, target] if ids.keys() >= {
                str(source),
                str(target),
            }:
                links.append(Relation(ids[str(source)], STANCES[stance], ids[str(target)]))
            case _:
                call.dropped.append((str(record), "an end is missing, or malformed"))
    return atoms, links


def _joined(atoms: list[TheoryAtom], links: list[Relation]) -> Found:
    """Quotes that mostly overlap, as when two chunks share a sentence, are one atom."""
    kept: list[TheoryAtom] = []
    ids = {}
    for atom in sorted(atoms, key=lambda atom: (atom.document_id, atom.start, -atom.end, atom.role)):
        if not kept or not _mostly_overlap(kept[-1], atom):
            kept.append(atom)
        ids[atom.id] = kept[-1].id
    moved = [Relation(ids[link.source], link.type, ids[link.target]) for link in links]
    return kept, [link for link in moved if link.source != link.target]


def _mostly_overlap(first: TheoryAtom, second: TheoryAtom) -> bool:
    shared = min(first.end, second.end) - second.start
    covered = max(first.end, second.end) - first.start
    return first.document_id == second.document_id and shared > covered / 2
