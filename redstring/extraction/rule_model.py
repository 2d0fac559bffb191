"""The control arm: extraction with no model."""

import asyncio
from collections import defaultdict
from collections.abc import AsyncIterator

from ..calls import Call
from ..models.base import Server
from ..records import normalise
from ..rules.linking import link
from ..rules.spotting import Spot
from ..settings import Settings
from .extractor import Extractor, Run
from .findings import Findings, Listed, Stated
from .grounding import Grounder
from .open_reply import write_reply
from .passage import Passage


class RuleModel(Extractor):
    """Spotted names, linked by the words between them and spelled as the carryover says. It needs nothing.

    >>> graph = await build_graph("paper.txt", model=RuleModel())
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
    spots = _spelled_in_full(passage)
    spans = defaultdict(list)
    for found in spots:
        spans[normalise(found.name)].append((found.start, found.end))
    names = [Listed(found.name, found.type, passage.number_at(found.start)) for found in spots]
    facts = [Stated(*fact[:3], passage.number_at(fact.sentence[0])) for fact in link(passage.text, spots)]
    grounder = Grounder(passage, settings, spans=spans)
    call.prompt = passage.text
    call.reply = write_reply(names, facts)
    call.dropped = grounder.dropped
    call.outcome = "ok"
    return grounder.ground([*names, *facts])


def _spelled_in_full(passage: Passage) -> list[Spot]:
    """The spots, with a short form spelled in full if the passage or its carryover has the full name."""
    spots = passage.index.spots_in(passage.start, passage.end)
    known = passage.carried_types.keys() | {normalise(found.name) for found in spots}
    spelled = []
    for found in spots:
        full = passage.index.full_forms.get(found.name)
        if full and normalise(full[0]) in known:
            found = Spot(found.start, found.end, *full)
        spelled.append(found)
    return spelled
