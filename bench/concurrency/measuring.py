"""The runs of the reproduction."""

import argparse
from contextlib import suppress
from functools import partial
from pathlib import Path

import httpx

import redstring as rs
from redstring.text.reading import read_documents

SIZES, SLOTS, TEMPERATURE = [1500, 2000, 3000], 8, 0.7
ARTICLE = Path("texts/philosophers_stone_wikipedia.txt")
WIKIPEDIA, TITLE = "https://en.wikipedia.org/w/api.php", "Harry Potter and the Philosopher's Stone"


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
        read_documents(saved if given in (None, "wikipedia") else given)[0].text, source="article"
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


async def on_one_slot(article: rs.Document, model, study) -> None:
    """A few chunks without carryover, so that both runs send the same prompts and differ in K alone."""
    settings = {"chunk_size": SIZES[0], "concurrency": [1, 4], "carryover": "none", "replies": "open"}
    await rs.sweep(opening_of(article), model=model, study=study, **settings)


async def measure(options: argparse.Namespace) -> rs.Study:
    study = rs.Study(options.out)
    article = read_article(options.article, options.data, options.out / "article.txt")
    sweep = partial(rs.sweep, article, study=study, replies="open")
    if options.model == "local":
        local = partial(rs.LocalModel, options.model_name, temperature=TEMPERATURE)
        model, one_slot = local(slots=SLOTS), local(slots=1)
    else:
        endpoint = partial(rs.Endpoint, name=options.model_name, temperature=TEMPERATURE)
        model, one_slot = endpoint(options.model), options.one_slot and endpoint(options.one_slot)

    await sweep(model=model, chunk_size=SIZES, concurrency=[1, SLOTS], repeats=options.repeats)
    size, chunks = await largest_chunks(article, model)
    await sweep(model=model, chunk_size=size, concurrency=max(SLOTS, chunks + 1))
    if one_slot:
        await on_one_slot(article, one_slot, study)
    await sweep(model=model, chunk_size=SIZES, concurrency=SLOTS, replies="guided")
    rules = {"model": rs.RuleModel(), "replies": "guided", "chunk_size": SIZES, "concurrency": [1, SLOTS]}
    await sweep(**rules)
    return await rs.sweep(rs.sample.document(), gold=rs.sample.key(), study=study, **rules)
