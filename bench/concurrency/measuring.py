"""The runs of the reproduction."""

import argparse
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager, suppress
from dataclasses import replace
from functools import partial
from itertools import product
from pathlib import Path

import httpx

import redstring as rs
from redstring.extraction.prompt import system_prompt
from redstring.models.base import Session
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
    return rs.Document(
        rs.read_documents(saved if given in (None, "wikipedia") else given)[0].text, source="article"
    )


async def largest_chunks(article: rs.Document, model) -> tuple[int, int]:
    """The largest size, in thousands, that fits the context and gives several chunks, and their number."""
    for size in range(24_000, 0, -1000):
        with suppress(rs.InputError):
            if (chunks := (await rs.plan(article, model=model, chunk_size=size)).chunks) > 1:
                return size, chunks
    raise rs.InputError("the article is too short, or the server's context too small")


def opening_of(article: rs.Document) -> rs.Document:
    return rs.Document(article.text[: article.text.rfind("\n", 0, 5000)], source="opening")


def record(options: argparse.Namespace, study: rs.Study) -> None:
    """Mark the runs that have just ended, and keep them. `prompt_id` shows any change of prompt."""
    prompt_id = make_id(system_prompt(rs.Settings()))[:8]
    for run in [run for run in study.records if "prompt_id" not in run.row]:
        run = replace(run, row=run.row | {"disturbed": options.disturbed, "prompt_id": prompt_id})
        study.add(run)
        if options.keep:
            keeping.keep(run, options.keep)


def models(options: argparse.Namespace) -> tuple:
    """The model on eight slots, and on one if there is such a server."""
    if options.model == "local":
        local = partial(PortableModel, options.model_name, temperature=TEMPERATURE)
        return local(slots=SLOTS), local(slots=1)
    endpoint = partial(rs.Endpoint, name=options.model_name, temperature=TEMPERATURE, timeout=86400)
    return endpoint(options.model), options.one_slot and endpoint(options.one_slot)


async def measure(options: argparse.Namespace) -> rs.Study:
    """The control, which takes seconds, and then the model's runs, the most telling first."""
    study = rs.Study(options.out)
    if options.keep:
        if options.out.resolve().is_relative_to(options.keep.resolve()):
            raise rs.InputError("--out gets the article's text, so it must lie outside --keep")
        keeping.exchange(study, options.keep)
    article = read_article(options.article, options.data, options.out / "article.txt")
    model, one_slot = models(options)
    sweep = partial(rs.sweep, study=study, on_run=partial(record, options))
    grid = {"chunk_size": SIZES, "concurrency": [1, SLOTS]}

    await sweep(article, model=rs.RuleModel(), **grid)
    await sweep(rs.sample.document(), model=rs.RuleModel(), gold=rs.sample.key(), **grid)
    if options.disturbed:
        # Their times will not count, so the runs may share the server, which keeps its slots full.
        for seeds in range(1, options.repeats + 1):
            await together(
                sweep(article, model=model, repeats=seeds, chunk_size=size, concurrency=k)
                for size, k in product(*grid.values())
            )
    # A sweep ends the whole grid for one seed before it begins the next.
    await sweep(article, model=model, repeats=options.repeats, **grid)
    await sweep(article, model=model, chunk_size=SIZES[1], concurrency=SLOTS, carryover="none")
    size, chunks = await largest_chunks(article, model)
    await sweep(article, model=model, chunk_size=size, concurrency=max(SLOTS, chunks + 1))
    if isinstance(model, rs.LocalModel):
        model.close()
    if one_slot:
        # Without carryover, both runs send the same prompts and differ in K alone.
        opening = opening_of(article)
        await sweep(opening, model=one_slot, chunk_size=SIZES[0], concurrency=[1, 4], carryover="none")
    return study
