"""Record the real model's replies that `rs.sample.model()` replays in the lessons.

    python -m bench.replies http://localhost:8080/v1

It writes redstring/sample/replies.json. The reply cache is on, so a stopped recording goes on where it was.
"""

import asyncio
import json
import sys
from pathlib import Path

import redstring as rs

FILE = Path(rs.sample.__file__).with_name("replies.json")
OPENING = rs.sample.document(3400)
REPORT = rs.Document("""Marit Ellery concluded that silt on the spawning gravel killed the char eggs.
Only 4% of char eggs survived in silt, compared with 61% in clean water.
Dead char eggs had increased by 300% since 1950.
However, Conrad Thackray found that silt on the spawning gravel did not kill the char eggs in his trays.

The board should therefore wash the silt from the spawning gravel every autumn.
Washing by the board last autumn increased the hatch by 40%.

Some fishermen believe that herons are to blame.""")


async def record(model: rs.Endpoint) -> None:
    """No call waits for another under these carryovers, so the replies hold for any concurrency."""
    report = await rs.build_graph(REPORT, model=rs.RuleModel(), progress=False)
    jobs = [rs.theory.mine_arguments(report, model=model, progress=False)]
    for carryover in ("none", "indexed"):
        settings = {"chunk_size": 800, "carryover": carryover, "concurrency": 6, "progress": False}
        jobs.append(rs.build_graph(OPENING, model=model, **settings))
    replies = [
        {"kind": c.kind, "prompt": c.prompt, "told": c.carryover, "reply": c.reply, "outcome": c.outcome}
        for graph in await asyncio.gather(*jobs)
        for c in sorted(graph.call_log, key=lambda call: call.chunk)
        if c.system and not c.error  # the rules' own calls have no prompt
    ]
    recording = {"model": (await model.describe()).name, "replies": replies}
    FILE.write_text(json.dumps(recording, indent=1, ensure_ascii=False) + "\n", encoding="utf-8")


if __name__ == "__main__":
    asyncio.run(record(rs.Endpoint(sys.argv[1], timeout=86400)))
