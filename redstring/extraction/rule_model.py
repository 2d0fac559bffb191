"""The control arm: extraction with no model."""

import asyncio
from collections import defaultdict
from collections.abc import AsyncIterator

from ..calls import Call
from ..models.base import Server
from ..records import normalise
from ..rules import link
from ..settings import Settings
from .extractor import Extractor, Run
from .findings import Findings, Listed, Stated
from .grounding import ground
from .open_reply import write_reply
from .passage import Passage


class RuleModel(Extractor):
    """English rules in place of a model: instant, offline, and the control for any comparison.

    It finds most proper names, and only the facts that a simple clause plainly asserts between two of them.

    >>> letter = rs.Document("Ada Lovelace was born in London.")
    >>> graph = await rs.build_graph(letter, model=rs.RuleModel(), progress=False)
    >>> graph.triples[["source_name", "predicate", "target_name"]].values.tolist()
    [['Ada Lovelace', 'born in', 'London']]
    """

    uses_spots = True
    uses_cache = False

    def describe(self) -> Server:
        return Server("rules (no model)", "rules", identity="rules")

    async def extract(self, passage: Passage, run: Run) -> AsyncIterator[Findings]:
        async def read(call: Call) -> Findings:
            return await asyncio.to_thread(_read, passage, run.settings, call)

        yield await run.caller.attempt(passage.call("extract"), read)

    def __repr__(self) -> str:
        return "RuleModel()"


def _read(passage: Passage, settings: Settings, call: Call) -> Findings:
    index = passage.index
    spots = index.spots_in(passage.start, passage.end)
    known = passage.carried_types.keys() | {normalise(spot.name) for spot in spots}
    names = []
    spans = defaultdict(list)
    placed = []  # with the document's own offsets, so that a sentence that the chunk cuts is read whole
    for spot in spots:
        # A short form is spelled in full only if the passage or its carryover has the full name.
        name, type = index.full_forms.get(spot.name, (spot.name, spot.type))
        if normalise(name) in known:
            spot = spot._replace(name=name, type=type)
        names.append(Listed(spot.name, spot.type, passage.number_at(spot.start)))
        spans[normalise(spot.name)].append((spot.start, spot.end))
        placed.append(spot._replace(start=passage.start + spot.start, end=passage.start + spot.end))
    links = link(index.text, passage.whole_sentences, placed)
    facts = [Stated(*fact[:3], passage.number_at(fact.at - passage.start)) for fact in links]
    findings, call.dropped = ground([*names, *facts], passage, settings, spans=spans)
    call.prompt = passage.text
    call.reply = write_reply(names, facts)
    call.outcome = "ok"
    return findings
