"""Every tool on the real local model. A run takes minutes, so each is saved in the user's cache folder."""

import asyncio
import json
import sys
import tempfile
import time
from pathlib import Path

import aiohttp
from aiohttp import web
from platformdirs import user_cache_path

import redstring as rs
from bench.peers import PEERS
from redstring.models.local import DEFAULT_MODEL
from redstring.records import make_id

from . import tools
from .runners.ours import neutral
from .server import listen
from .tools import OURS

SLOTS, CONTEXT, CAP = 4, 4096, 1200
# Our client sends this itself. Without it, a peer's cap would be spent on thinking.
NO_THINKING = {"chat_template_kwargs": {"enable_thinking": False}}
SETUPS = {
    "redstring": {"concurrency": SLOTS},
    # Its structured mode replies at the same length, and loses all of a reply that is cut off.
    "neo4j-graphrag": {"concurrency": SLOTS, "use_structured_output": False},
    # Each slot would read its long instructions again, which costs more than writing together saves.
    "lightrag": {"concurrency": 1},
    OURS: {"concurrency": SLOTS},
}


def measure(tool, golds, *, again=False):
    """Time, tokens and `grade`'s scores for "redstring" (PyPI's), "neo4j-graphrag", "lightrag" or "ours".

    `failed` is true if the tool stored no entity. A saved run is used unless `again` is set; ours is saved
    for one version of the library's source. Run nothing else meanwhile: a shared core slows the model badly.
    """
    setup, documents = SETUPS[tool], [gold.document for gold in golds]
    version = PEERS.get(tool) or [
        file.read_bytes() for file in sorted(Path(rs.__file__).parent.rglob("*.py"))
    ]
    server = DEFAULT_MODEL, SLOTS, CONTEXT, CAP, NO_THINKING
    key = make_id(version, setup, *server, *(document.text for document in documents))
    saved = user_cache_path("redstring") / "measured" / f"{tool}-{key}.json"
    if again or not saved.exists():
        print(f"Running {tool} on the local model, with {setup}", file=sys.stderr)
        run = asyncio.run(_run(tool, setup, documents))
        saved.parent.mkdir(parents=True, exist_ok=True)
        saved.with_suffix(".part").write_text(json.dumps(run))
        saved.with_suffix(".part").replace(saved)
    run = json.loads(saved.read_text())
    scores = {
        name: value if value == value else None for name, value in tools.score(run["graphs"], golds).items()
    }
    gold_pairs = sum(len({frozenset((a, b)) for a, _, b in gold.relations if a != b}) for gold in golds)
    entities = round((scores["entity_recall"] or 0) * sum(len(gold.entities) for gold in golds))
    pairs = round((scores["pair_recall"] or 0) * gold_pairs)
    return {
        "tool": tool,
        "source": "measured",
        "setup": setup,
        "documents": len(golds),
        "failed": not any(graph["entities"] for graph in run["graphs"]),
        "seconds": run["seconds"],
        "calls": len(run["calls"]),
        **{
            name: sum(c[name] or 0 for c in run["calls"])
            for name in ("cut_off", "prompt_tokens", "reply_tokens")
        },
        **{name: value for name, value in scores.items() if name.startswith(("entity_", "pair_"))},
        "correct_entities": entities,
        "correct_pairs": pairs,
        "entities_per_minute": entities * 60 / run["seconds"],
        "pairs_per_minute": pairs * 60 / run["seconds"],
    }


async def _run(tool, setup, documents):
    """A server of its own for each run, so that no prompt cache is warm."""
    with rs.LocalModel(slots=SLOTS, context=CONTEXT, max_tokens=CAP) as model:
        address = (await model.start()).address
        await _load_weights(address)
        await model.clear_prompt_cache()
        if tool == OURS:
            return await _ours(model, setup, documents)
        return await _peer(tool, address, setup, documents)


def _client(address):
    headers = {"Authorization": f"Bearer {address.key}"}
    return aiohttp.ClientSession(f"{address}/", headers=headers, timeout=aiohttp.ClientTimeout())


async def _load_weights(address):
    """The first call pages the weights in, which no tool should pay for."""
    body = {"messages": [{"role": "user", "content": "Hello"}], "max_tokens": 1}
    async with _client(address) as client, client.post("chat/completions", json=body) as response:
        response.raise_for_status()


async def _ours(model, setup, documents):
    await rs.build_graph(rs.sample.document(1000), model=rs.RuleModel(), progress=False)  # the late imports
    with tempfile.TemporaryDirectory() as folder:
        async with rs.open_store(Path(folder, "graph.db")) as store:
            start = time.perf_counter()
            graph = await rs.build_graph(
                documents, model=model, store=store, cache=False, progress=False, allow_partial=True, **setup
            )
            seconds = time.perf_counter() - start
    calls = [_call(c.prompt_tokens, c.reply_tokens, c.outcome == "cut off", c.reply) for c in graph.call_log]
    return {"seconds": seconds, "graphs": [neutral(part) for part in graph.parts], "calls": calls}


async def _peer(name, address, setup, documents):
    """The peer reaches the model through a relay, which counts its tokens and turns thinking off."""
    calls = []

    async def relay(request):
        async with client.post("chat/completions", json=await request.json() | NO_THINKING) as response:
            if not response.ok:
                refusals.append(await response.text())
                return web.Response(status=response.status, text=refusals[-1])
            body = await response.json()
        usage, choice = body["usage"], body["choices"][0]
        tokens = usage["prompt_tokens"], usage["completion_tokens"]
        calls.append(_call(*tokens, choice["finish_reason"] == "length", choice["message"]["content"]))
        return web.json_response(body)

    refusals, routes = [], [web.post("/v1/chat/completions", relay)]
    async with _client(address) as client, listen(routes) as url, tools.start(name) as tool:
        result = await tool.build(documents, url, cap=CAP, **setup)
    if refusals:  # that would be our setup's fault, not the peer's
        raise rs.RedstringError(f"the local server refused a call from {name}: {refusals[0][:300]}")
    return result | {"calls": calls}


def _call(prompt_tokens, reply_tokens, cut_off, reply):
    return {"prompt_tokens": prompt_tokens, "reply_tokens": reply_tokens, "cut_off": cut_off, "reply": reply}
