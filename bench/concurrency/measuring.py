"""The reproduction's drift study: whole runs on the article, whose times do not count."""

import argparse
import asyncio
from collections.abc import AsyncIterator, Callable
from contextlib import asynccontextmanager, suppress
from dataclasses import replace
from functools import partial
from itertools import product
from pathlib import Path

import httpx

import redstring as rs
from redstring.extraction.prompt import system_prompt
from redstring.models.base import Model, Reply, Request, Server, Session
from redstring.records import make_id
from redstring.tasks import together

from . import keeping

SIZES = [1500, 2000, 3000]
SLOTS = 8
TEMPERATURE = 0.7
ARTICLE = Path("texts/philosophers_stone_wikipedia.txt")
WIKIPEDIA = "https://en.wikipedia.org/w/api.php"
TITLE = "Harry Potter and the Philosopher's Stone"


class PortableModel(rs.LocalModel):
    """A local model that is known by its name, and not by where and when its weights were saved.

    A study can then go on with another copy of the weights. Use it only in sweeps, which cache no reply.
    """

    @asynccontextmanager
    async def session(self) -> AsyncIterator[Session]:
        async with super().session() as session:
            server = session.server
            identity = make_id(server.name, server.context, server.temperature)
            yield replace(session, server=replace(server, identity=identity))


class OneCallAtATime(Model):
    """Sends a build's calls in turn. K still decides which names each prompt carries, and so the drift."""

    def __init__(self, model: Model) -> None:
        self.model = model

    async def describe(self) -> Server:
        return await self.model.describe()

    @asynccontextmanager
    async def session(self) -> AsyncIterator[Session]:
        turn = asyncio.Lock()
        async with self.model.session() as session:

            async def complete(request: Request) -> Reply:
                async with turn:
                    return await session.complete(request)

            yield replace(session, complete=complete)


def read_article(given: str | None, data: Path, saved: Path) -> rs.Document:
    """The article. Wikipedia's is kept in `saved`, so that an edit there cannot split a study in two."""
    if given is None and (data / ARTICLE).exists():
        given = str(data / ARTICLE)
    if given in (None, "wikipedia") and not saved.exists():
        query = {
            "action": "query",
            "prop": "extracts",
            "explaintext": 1,
            "format": "json",
            "formatversion": 2,
        }
        try:
            answer = httpx.get(
                WIKIPEDIA, params=query | {"titles": TITLE}, headers={"User-Agent": "redstring-lab"}
            )
            text = answer.raise_for_status().json()["query"]["pages"][0]["extract"]
        except (httpx.HTTPError, LookupError, ValueError) as error:
            raise rs.InputError(f"cannot fetch the article ({error}): save it, and give --article") from error
        saved.parent.mkdir(parents=True, exist_ok=True)
        saved.write_text(text, encoding="utf-8")
    text = rs.read_documents(saved if given in (None, "wikipedia") else given)[0].text
    whole = rs.Section("", 0, len(text))  # so that all of it is read, as it was in the publication
    return rs.Document(text, source="article", sections=(whole,))


async def largest_chunks(article: rs.Document, model) -> tuple[int, int]:
    """The largest size, in thousands, that fits the context and gives several chunks, and their number."""
    for size in range(24_000, 0, -1000):
        with suppress(rs.InputError):
            if (chunks := (await rs.plan(article, model=model, chunk_size=size)).chunks) > 1:
                return size, chunks
    raise rs.InputError("the article is too short, or the server's context too small")


def record(study: rs.Study, folder: Path | None, **marks: bool) -> None:
    """Mark the runs that have just ended, and keep them. `prompt_id` shows any change of prompt."""
    prompt_id = make_id(system_prompt(rs.Settings()))[:8]
    for run in [run for run in study.records if "prompt_id" not in run.row]:
        # A run that the sweep itself found to be disturbed stays so.
        marked = {name: mark or run.row.get(name) is True for name, mark in marks.items()}
        run = replace(run, row=run.row | marked | {"prompt_id": prompt_id})
        study.add(run)
        if folder:
            keeping.keep(run, folder)


def model_at(address: str, name: str | None, temperature: float, slots: int = SLOTS, local=PortableModel):
    if address == "local":
        return local(name, temperature=temperature, slots=slots)
    return rs.Endpoint(address, name, temperature=temperature, timeout=86400)


async def side_by_side(sweep: Callable, model: Model, runs: list[tuple[int, dict]]) -> None:
    """Make as many runs at once as there are slots, in order. Each is a seed and a setting.

    The server is then always busy, and no run with K=1 waits behind the batches of one with K=8.
    """
    places = asyncio.Semaphore(SLOTS)

    async def make(seed: int, setting: dict) -> None:
        async with places:
            await sweep(model=OneCallAtATime(model), repeats=range(seed, seed + 1), **setting)

    await together(make(*run) for run in runs)


async def measure(options: argparse.Namespace) -> rs.Study:
    """The control, which takes seconds, and then the model's runs, the most telling first."""
    study = rs.Study(options.out)
    if options.keep:
        if options.out.resolve().is_relative_to(options.keep.resolve()):
            raise rs.InputError("--out gets the article's text, so it must lie outside --keep")
        keeping.exchange(study, options.keep)
    article = read_article(options.article, options.data, options.out / "article.txt")
    model = model_at(options.model, options.model_name, TEMPERATURE)
    on_run = partial(record, folder=options.keep, disturbed=options.disturbed)
    sweep = partial(rs.sweep, study=study, on_run=on_run)
    grid = {"chunk_size": SIZES, "concurrency": [1, SLOTS]}

    await sweep(article, model=rs.RuleModel(), **grid)
    await sweep(rs.sample.document(), model=rs.RuleModel(), gold=rs.sample.key(), **grid)
    size, chunks = await largest_chunks(article, model)
    further = [
        {"chunk_size": SIZES[1], "concurrency": SLOTS, "carryover": "none"},
        {"chunk_size": size, "concurrency": max(SLOTS, chunks + 1)},
    ]
    if options.disturbed:
        settings = [{"chunk_size": size, "concurrency": k} for k, size in product([SLOTS, 1], SIZES)]
        runs = [(0, setting) for setting in settings + further]
        runs += product(range(1, options.repeats), settings)
        await side_by_side(partial(sweep, article), model, runs)
    else:
        await sweep(article, model=model, repeats=options.repeats, **grid)
        for setting in further:
            await sweep(article, model=model, **setting)
    if isinstance(model, rs.LocalModel):
        model.close()
    return study
