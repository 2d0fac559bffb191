"""The verdict on each claim, by the rules that bench/CONCURRENCY.md gives, and its evidence.

Each function takes a table with a row for each run. Figures in brackets are 95% intervals.
"""

import math

import pandas as pd

from . import timing
from .intervals import Estimate, correlation, difference, mean, ratio
from .measuring import SIZES, SLOTS

Verdict = tuple[str, str]
OPEN = "left open"
NOT_TESTABLE = "not testable here"
NOT_RUN = OPEN, "Its runs are missing."
NOT_LABELLED = OPEN, "Its runs or their labels are missing."

PUBLISHED_RISE = 0.21  # variant pairs an entity, from 3,000 to 1,500 characters
READABLE = 0.09  # the smallest step in drift that the publication read as an effect
NOISE = 0.12  # its spread of wall clock between repeats
LARGE = 8000  # the smallest chunk size at which it lost relations faster than entities
BY_SIZE = ["chunk_size", "concurrency"]
BY_K = ["concurrency", "chunk_size"]


def decided(confirmed: bool, contradicted: bool) -> str:
    if contradicted:
        return "contradicted"
    return "confirmed" if confirmed else OPEN


def ruled_out(change: Estimate) -> str:
    """What an interval that includes zero does say."""
    if change.low <= 0 <= change.high:
        rise, fall = (math.ceil(100 * abs(end)) / 100 for end in (change.high, change.low))
        return f" That rules out a rise of over {rise:.2f} and a fall of over {fall:.2f}."
    return ""


def at_equal_names(grid: pd.DataFrame) -> pd.DataFrame:
    """Drift as it would be, on average, in a random draw of as many names as the smallest run found.

    A pair survives the draw of n names from N with probability n(n - 1) / N(N - 1).
    """
    names = grid["names_extracted"]
    pairs_a_name = grid["variant_pairs_extracted"] * (names.min() - 1) / (names * (names - 1))
    return grid.assign(drift_extracted=pairs_a_name)


def rise_as_chunks_shrink(grid: pd.DataFrame, measure: str) -> Verdict:
    rise = difference(grid, measure, BY_SIZE, SIZES[0], SIZES[-1])
    if not rise.is_known:
        return NOT_RUN if measure == "drift_extracted" else NOT_LABELLED
    said = f"From {SIZES[-1]:,} to {SIZES[0]:,} characters: {rise:+.2f} an entity.{ruled_out(rise)}"
    return decided(rise.low > 0, rise.high < 0), said


def drift_by_size(grid: pd.DataFrame) -> Verdict:
    verdict, said = rise_as_chunks_shrink(grid, "drift_extracted")
    rise = difference(grid, "drift_extracted", BY_SIZE, SIZES[0], SIZES[-1])
    if rise.has_interval:
        where = "within" if rise.low <= PUBLISHED_RISE <= rise.high else "outside"
        said += f" The published {PUBLISHED_RISE:+.2f} is {where} the interval."
    return verdict, said


def drift_by_concurrency(grid: pd.DataFrame) -> Verdict:
    """No dependence is confirmed only by an interval that is too narrow to hide a readable one."""
    change = difference(grid, "drift_extracted", BY_K, SLOTS, 1)
    if not change.is_known:
        return NOT_RUN
    equal = difference(at_equal_names(grid), "drift_extracted", BY_K, SLOTS, 1)
    said = f"From K=1 to K={SLOTS}: {change:+.2f} an entity.{ruled_out(change)}"
    said += f" At equal name counts: {equal:+.2f}."
    is_small = change.low > -READABLE and change.high < READABLE
    return decided(is_small, change.low > 0 or change.high < 0), said


def above_the_chunk_count(runs: pd.DataFrame) -> Verdict:
    """If all of a run's calls start together, any larger K sends the same calls at the same time."""
    above = runs.query("concurrency > chunks > 1").dropna(subset="sent_at_once")
    if above.empty:
        return NOT_RUN
    together = above["sent_at_once"] == above["chunks"]
    said = f"Every call was sent at once in {together.sum()} of {len(above)} run(s) with K above the chunks."
    return "true by construction" if together.all() else OPEN, f"{said} No second K was timed."


def time_ratio(timed: pd.DataFrame, server: str, k: int, base: int) -> Estimate:
    """Wall clock at one K over that at another. The noise is that of all repeats, on both servers."""
    runs = timed.query("chunk_size == @timing.SIZES[0]")
    runs = runs.assign(setting=[f"{run.part} {run.concurrency:.0f}" for run in runs.itertuples()])
    return ratio(runs, "wall_seconds", ["setting"], f"{server} {k}", f"{server} {base}")


def eight_slots(timed: pd.DataFrame) -> Verdict:
    gain = time_ratio(timed, "eight slots", 1, SLOTS)
    if not gain.is_known:
        return NOT_RUN
    said = f"K={SLOTS} is {gain:.2f} times as fast as K=1, on {timed['chunks'].max():.0f} short chunks."
    if not timed["gpu"].eq(True).all():
        return NOT_TESTABLE, f"The claim is about a GPU. On this machine's processor, {said}"
    # The published ratio is one run over another, so it has the noise of two.
    low = 2 / (1 + NOISE) ** 2
    high = 2 * (1 + NOISE) ** 2
    return decided(low < gain.low and gain.high < high, gain.high < low or gain.low > high), said


def overlap_under_k(timed: pd.DataFrame) -> Verdict:
    full = timed.query("part == 'eight slots' and concurrency == @SLOTS and chunks >= @SLOTS")
    if full.empty:
        return NOT_RUN
    overlap = mean(full["overlap"])
    return decided(
        overlap.high < SLOTS, False
    ), f"With every slot filled, overlap is {overlap:.1f} of {SLOTS}."


def one_slot(timed: pd.DataFrame) -> Verdict:
    change = time_ratio(timed, "one slot", timing.ONE_SLOT_K, 1)
    if not change.is_known:
        return NOT_RUN
    rise = difference(timed.query("part == 'one slot'"), "overlap", ["concurrency"], timing.ONE_SLOT_K, 1)
    said = f"From K=1 to K={timing.ONE_SLOT_K}, overlap changes by {rise:+.2f}"
    said += f" and wall clock by {change.mapped(lambda times: times - 1):+.0%}."
    is_alone = change.low > 1 - NOISE and change.high < 1 + NOISE
    is_moved = change.high < 1 - NOISE or change.low > 1 + NOISE
    return decided(rise.low > 0 and is_alone, rise.high < 0 or is_moved), said


def large_chunks(runs: pd.DataFrame) -> Verdict:
    size = runs["chunk_size"].max()
    if not size > SIZES[-1]:
        return NOT_RUN
    runs = runs.assign(
        density=runs["facts"] / runs["entities"], concurrency=runs["concurrency"].clip(1, SLOTS)
    )
    entities, facts, density = (
        ratio(runs, measure, BY_SIZE, size, SIZES[-1]) for measure in ("entities", "facts", "density")
    )
    if not density.is_known:
        return NOT_RUN
    said = (
        f"{size:,.0f} characters keep {entities.value:.0%} of the entities and {facts.value:.0%} of the facts"
    )
    said += f" found at {SIZES[-1]:,}: {density:.2f} times the facts an entity."
    if size < LARGE:
        return NOT_TESTABLE, f"The published loss begins at {LARGE:,}, which the context cannot hold. {said}"
    return decided(density.high < 1, density.low > 1), said


def most(share: Estimate, said: str) -> Verdict:
    if not share.is_known:
        return NOT_LABELLED
    share = share.mapped(lambda part: min(max(part, 0.0), 1.0))
    return decided(share.low > 0.5, share.high < 0.5), said.format(share)


def proxy_follows(runs: pd.DataFrame) -> Verdict:
    found = correlation(runs, "drift_extracted", "duplicates_extracted")
    if not found.is_known:
        return OPEN, "It needs four labelled runs that differ."
    said = f"Over {runs['duplicates_extracted'].count()} runs, the correlation is {found:+.2f}."
    return decided(found.low > 0, found.high < 0), said


def fewer_duplicates(runs: pd.DataFrame, factors: list[str], level: object, base: object) -> Verdict:
    before, after, proxy = (
        difference(runs, measure, factors, level, base)
        for measure in ("duplicates_extracted", "duplicates", "drift_extracted")
    )
    if not before.is_known:
        return NOT_LABELLED
    said = f"It changes duplicates by {before:+.2f} an entity.{ruled_out(before)}"
    said += f" After consolidation: {after:+.2f}. Variant pairs: {proxy:+.2f}."
    return decided(before.high < 0, before.low > 0), said


def published(runs: pd.DataFrame, timed: pd.DataFrame) -> dict[str, Verdict]:
    carried = runs.query("carryover == 'recent'")
    grid = carried.query("chunk_size in @SIZES")
    return {
        "1a. Variant pairs per entity rise as chunks shrink": drift_by_size(grid),
        "1b. They do so at equal name counts too": rise_as_chunks_shrink(
            at_equal_names(grid), "drift_extracted"
        ),
        "2. Drift shows no readable dependence on concurrency": drift_by_concurrency(grid),
        "3. K above the chunk count changes nothing": above_the_chunk_count(pd.concat([runs, timed])),
        "4a. Eight slots are worth about 2×": eight_slots(timed),
        "4b. Overlap never reaches K": overlap_under_k(timed),
        "5. One slot with K above 1 raises overlap and leaves wall clock alone": one_slot(timed),
        "6. Very large chunks lose relations faster than entities": large_chunks(carried),
    }


def labelled(runs: pd.DataFrame) -> dict[str, Verdict]:
    """Does the proxy tell the truth, and does carryover help?"""
    runs = runs.query("chunk_size in @SIZES")
    grid = runs.query("carryover == 'recent'")
    true_pairs = most(mean(grid["true_pairs"]), "{:.0%} of a run's variant pairs name one entity.")
    seen_pairs = most(mean(grid["seen_pairs"]), "{:.0%} of the pairs of spellings of one entity are counted.")
    return {
        "Proxy: most variant pairs are true duplicates": true_pairs,
        "Proxy: most true duplicates are variant pairs": seen_pairs,
        "Proxy: runs with more variant pairs have more duplicates": proxy_follows(grid),
        "Proxy: true duplicates rise as chunks shrink": rise_as_chunks_shrink(grid, "duplicates_extracted"),
        "Carryover leaves fewer duplicates than none": fewer_duplicates(
            runs, ["carryover", *BY_SIZE], "recent", "none"
        ),
        f"Carryover after every chunk (K=1) leaves fewer than at K={SLOTS}": fewer_duplicates(
            grid, BY_K, 1, SLOTS
        ),
    }
