"""Each request that a tool really sends, as a file that a model can be shown."""

import json

from redstring.errors import InputError, RedstringError

from . import tools
from .costs import Profile
from .formats import minimal_reply
from .server import SimulatedServer
from .workloads import CHUNK_SIZE, Answer, chunks_of

INSTANT = Profile("instant", 1e9, 1e9)
SHAPING_FIELDS = ("response_format", "tools", "tool_choice", "functions", "function_call")


def render(body):
    """All of a request that tells a model what to write. Sampling settings and grammars are left out."""
    sections = [(f"message: {message['role']}", message["content"]) for message in body["messages"]]
    for field in SHAPING_FIELDS:
        if body.get(field):
            sections.append((field, json.dumps(body[field], indent=2, ensure_ascii=False)))
    return "\n".join(f"===== {title} =====\n{content}\n" for title, content in sections)


async def capture(arm, documents, folder, *, tokens=None):
    """Write `folder/<arm code>/NN.txt` for each document, in place of any that are there."""
    for document in documents:
        if len(chunks_of(document, CHUNK_SIZE)) != 1:
            raise InputError(f"{document.source} is not one chunk")
    async with tools.start(arm.tool) as tool:
        requests = [await _first_request(tool, arm, document, tokens) for document in documents]
    target = folder / arm.code
    target.mkdir(parents=True, exist_ok=True)
    for old in numbered_files(target):
        old.unlink()
    for number, request in enumerate(requests, 1):
        (target / f"{number:02}.txt").write_bytes(request.encode())


def numbered_files(folder):
    return sorted(folder.glob("[0-9][0-9].txt"))


async def _first_request(tool, arm, document, tokens):
    """The reply is empty, so a tool may well ask again."""
    requests = []

    def record(body):
        requests.append(render(body))
        return "nothing"

    nothing = minimal_reply(arm.tool, Answer([], [], sentences=(1,)))
    server = SimulatedServer({"nothing": nothing}, INSTANT, 1, find=record, tokens=tokens)
    async with server.running() as url:
        await tool.build([document], url, 1, **arm.options)
    if not requests:
        raise RedstringError(f"{arm.name} sent no request for {document.source}")
    return requests[0]
