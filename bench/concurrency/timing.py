"""The reproduction's timing study: short runs on the article's opening, for an idle machine.

At temperature 0 and without carryover, the runs of one chunk size do the same work and differ in K alone.
"""

import argparse
import re
from functools import partial
from itertools import product

import redstring as rs

from . import keeping
from .measuring import SLOTS, PortableModel, model_at, read_article, record

OPENING = 1250  # characters, which the smallest size cuts into enough chunks to fill the slots
SIZES = [200, 400, 700]
ONE_SLOT_OPENING = 500
ONE_SLOT_K = 3


class WarmModel(PortableModel):
    """A local model that keeps its instructions between runs, as a server does."""

    async def clear_prompt_cache(self) -> bool:
        return False


def opening(article: rs.Document, characters: int) -> rs.Document:
    """The whole sentences within so many characters."""
    ends = [stop.start() + 1 for stop in re.finditer(r"\.\s", article.text[: characters + 1])]
    return rs.Document(article.text[: max(ends, default=characters)], source="opening")


async def warm_up(model, slots: int) -> None:
    """Leave each slot knowing the instructions, and not the chunks of the run before."""
    lines = "\n\n".join(f"Ada left on day {day}." for day in range(slots))
    settings = {"chunk_size": 20, "overlap": 0, "concurrency": slots, "carryover": "none"}
    await rs.build_graph(rs.Document(lines), model=model, cache=None, progress=False, **settings)


async def measure(options: argparse.Namespace) -> None:
    """The pairs that decide a claim come first, and are repeated so that they have an interval."""
    study = rs.Study()
    keeping.exchange(study, options.timing)
    study.records = [run for run in study.records if not run.row["disturbed"]]  # those are made again
    article = read_article(options.article, options.data, options.out / "article.txt")
    on_run = partial(record, folder=options.timing, disturbed=options.disturbed, gpu=options.gpu)

    async def time(address: str, slots: int, characters: int, runs: list[tuple[int, int, int]]) -> None:
        model = model_at(address, options.model_name, 0.0, slots, WarmModel)
        text = opening(article, characters)
        for repeats, size, k in runs:
            await warm_up(model, slots)
            settings = {"chunk_size": size, "overlap": 0, "concurrency": k, "carryover": "none"}
            await rs.sweep(text, model=model, repeats=repeats, study=study, on_run=on_run, **settings)
        if isinstance(model, rs.LocalModel):
            model.close()

    repeats = range(1, options.repeats + 1)
    await time(options.model, SLOTS, OPENING, [*product(repeats, SIZES[:1], [1, SLOTS])])
    if one_slot := "local" if options.model == "local" else options.one_slot:
        await time(one_slot, 1, ONE_SLOT_OPENING, [*product(repeats, SIZES[:1], [1, ONE_SLOT_K])])
    await time(options.model, SLOTS, OPENING, [*product([1], SIZES[1:], [1, SLOTS])])
