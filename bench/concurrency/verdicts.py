"""The evidence on each of the six published claims, and a verdict by a fixed rule."""

import math
from collections.abc import Callable
from dataclasses import replace

import pandas as pd

import redstring as rs
from redstring.lab.analysis import TIMES

from .measuring import SIZES, SLOTS

NOISE = 0.12  # the published spread of wall clock between repeats
NOT_RUN = "left open", "its runs are not made yet, failed or were disturbed"
COLUMNS = (
    "chunk_size concurrency runs wall_seconds overlap entities_extracted facts coverage drift_extracted drift"
)


def show(title: str, table: pd.DataFrame) -> None:
    if not table.empty:
        print(f"{title}\n{table.round(3).to_string(index=False)}\n")


def without_disturbed_times(study: rs.Study) -> rs.Study:
    """A run that shared the cores keeps its counts, and loses its times."""
    cleared = rs.Study()
    for run in study.records:
        unknown = dict.fromkeys(TIMES, math.nan) if run.row.get("disturbed") is True else {}
        cleared.add(replace(run, row=run.row | unknown))
    return cleared


def timed(study: rs.Study) -> list[dict]:
    return [row for row in study.rows if not math.isnan(row["wall_seconds"])]


def at_equal_names(study: rs.Study) -> rs.Study:
    """Drift as it would be, on average, in a random draw of as many names as the smallest run found.

    A pair survives the draw of n names from N with probability n(n - 1) / N(N - 1).
    """
    n, scaled = min(row["names_extracted"] for row in study.rows), rs.Study()
    for run in study.records:
        pairs, names = run.row["variant_pairs_extracted"], run.row["names_extracted"]
        drift = pairs * (n - 1) / (names * (names - 1)) if names > 1 else math.nan
        scaled.add(replace(run, row=run.row | {"drift_extracted": drift}))
    return scaled


def effect(study: rs.Study, setting: str) -> dict:
    found = study.effects.query("setting == @setting and measure == 'drift_extracted'").to_dict("records")
    return found[0] if found else {"verdict": "not measured", "p": math.nan, "difference": math.nan}


def drift_by_size(grid: rs.Study) -> tuple[str, str]:
    if not grid.rows:
        return NOT_RUN
    equal = at_equal_names(grid)
    said = []
    for name, study in {"per entity": grid, "at equal name counts": equal}.items():
        means, found = study.runs.groupby("chunk_size")["drift_extracted"].mean(), effect(study, "chunk_size")
        said.append(
            f"{name} {', '.join(f'{means[s]:.2f} at {s}' for s in means.index)} (p = {found['p']:.2g})"
        )
    means = grid.runs.groupby("chunk_size")["drift_extracted"].mean()
    if effect(grid, "chunk_size")["verdict"] != "stands out":
        return "left open", "; ".join(said)
    ordered = "confirmed" if means.is_monotonic_decreasing else "left open"
    return "contradicted" if means.iloc[0] < means.iloc[-1] else ordered, "; ".join(said)


def drift_by_concurrency(grid: rs.Study) -> tuple[str, str]:
    if not grid.rows:
        return NOT_RUN
    means = grid.runs.groupby("concurrency")["drift_extracted"].mean()
    found = effect(grid, "concurrency")
    said = ", ".join(f"{mean:.2f} at K={k}" for k, mean in means.items())
    equal = effect(at_equal_names(grid), "concurrency")
    verdict = {"stands out": "contradicted", "within noise": "confirmed"}.get(found["verdict"], "left open")
    return verdict, f"{said} (p = {found['p']:.2g}; at equal name counts p = {equal['p']:.2g})"


def above_the_chunk_count(large: rs.Study) -> tuple[str, str]:
    """If all of a run's calls start together, K had no say in it."""
    if not (above := [run for run in large.records if run.row["concurrency"] > run.row["chunks"]]):
        return NOT_RUN
    row, calls = above[0].row, above[0].calls
    together = sum(call.start < min(c.end for c in calls if c.reply) for call in calls if call.reply)
    said = f"K={row['concurrency']} on {row['chunks']} chunks made {together} calls at once"
    times = [f"{r['wall_seconds']:.0f} s at K={r['concurrency']}" for r in timed(large)]
    return "confirmed" if together == row["chunks"] else "left open", "; ".join([said, *times])


def eight_slots(grid: rs.Study) -> tuple[str, str]:
    if not timed(grid):
        return NOT_RUN
    times = grid.runs.pivot(
        index=["chunk_size", "repeat"], columns="concurrency", values="wall_seconds"
    ).dropna()
    if times.empty or SLOTS not in times or 1 not in times:
        return NOT_RUN
    gains, overlap = times[1] / times[SLOTS], grid.runs.query("concurrency > 1")["overlap"].max()
    said = f"a median of {gains.median():.2f}x, from {', '.join(f'{gain:.2f}' for gain in sorted(gains))}"
    said += f"; overlap at most {overlap:.1f} of {SLOTS}"
    return "confirmed" if abs(gains.median() / 2 - 1) <= NOISE else "contradicted on this server", said


def one_slot(single: rs.Study) -> tuple[str, str]:
    if len(timed(single)) != 2:
        return "left open", "no two undisturbed runs on one slot"
    serial, queued = sorted(timed(single), key=lambda row: row["concurrency"])
    said = [
        f"K={r['concurrency']}: overlap {r['overlap']:.1f}, {r['wall_seconds']:.0f} s"
        for r in (serial, queued)
    ]
    holds = queued["overlap"] > 1.5 and abs(queued["wall_seconds"] / serial["wall_seconds"] - 1) <= NOISE
    return "confirmed" if holds else "left open", "; ".join(said)


def large_chunks(large: rs.Study, grid: rs.Study) -> tuple[str, str]:
    usual = grid.select(chunk_size=SIZES[-1], concurrency=SLOTS).runs
    if not large.rows or usual.empty:
        return NOT_RUN
    entities, facts = (
        large.runs[name].mean() / usual[name].mean() for name in ("entities_extracted", "facts")
    )
    said = f"{large.rows[0]['chunk_size']} characters keep {entities:.0%} of the entities"
    said += f" and {facts:.0%} of the facts"
    # A difference that repeats of one setting also show says nothing.
    noise = (usual["facts"].max() - usual["facts"].min()) / usual["facts"].mean()
    verdict = "confirmed" if facts < entities else "contradicted"
    return verdict if abs(facts - entities) > max(
        noise, 2 * NOISE
    ) else "left open", f"{said} found at {SIZES[-1]}"


def last_setup(study: rs.Study) -> rs.Study:
    """The runs that were made with the same model, library and document as the last."""
    if not study.rows:
        return study
    last = max(study.rows, key=lambda row: row["started"])
    return study.select(**{name: last[name] for name in ("setup", "version", "documents")})


def where(study: rs.Study, wanted: Callable[[dict], bool]) -> rs.Study:
    chosen = rs.Study()
    chosen.add(*(run for run in study.records if wanted(run.row)))
    return chosen


def show_controls(whole: rs.Study) -> None:
    rules = whole.select(server="rules")
    guided = where(whole, lambda row: row["replies"] == "guided" and row["server"] != "rules")
    plain = last_setup(where(rules, lambda row: "entity_f1" not in row))
    graded = last_setup(where(rules, lambda row: "entity_f1" in row))
    show("Control: guided replies, with the spotter's spellings", guided.summary[["model", *COLUMNS.split()]])
    show("Control: the rules", plain.summary[COLUMNS.split()])
    if graded.rows:
        grades = "chunk_size concurrency drift_extracted drift entity_f1 pair_f1 extra_nodes wrong_merges"
        show("Rules on the sample, graded by its model-labelled key", graded.summary[grades.split()])


def report(study: rs.Study) -> dict:
    whole = without_disturbed_times(study.select(failed_chunks=0))
    modelled = where(whole, lambda row: row["replies"] == "open" and row["server"] != "rules")
    main = last_setup(modelled.select(carryover="recent"))
    grid = main.select(chunk_size=SIZES)
    large = where(main, lambda row: row["chunk_size"] not in SIZES)
    blind = last_setup(modelled.select(carryover="none", concurrency=SLOTS))
    single = last_setup(modelled.select(carryover="none", concurrency=range(SLOTS)))
    if main.rows:
        print(f"Measured with {main.rows[0]['model']} at temperature {main.rows[0]['temperature']}.")
    if len(prompts := {row.get("prompt_id") for row in main.rows}) > 1:
        print(f"These runs were made with {len(prompts)} different prompts: see prompt_id.")
    print(f"{len(study.rows) - len(whole.rows)} run(s) had failed chunks and are left out.")
    print(f"{len(whole.rows) - len(timed(whole))} run(s) were disturbed, and their times are left out.\n")
    show("Open replies", main.summary[[*COLUMNS.split(), "drift_extracted_margin", "stability"]])
    show("Open replies without carryover", blind.summary[COLUMNS.split()])
    show("Open replies on one slot", single.summary[COLUMNS.split()])
    show_controls(whole)
    claims = {
        "1. Variant pairs per entity rise as chunks shrink": drift_by_size(grid),
        "2. Drift shows no readable dependence on concurrency": drift_by_concurrency(grid),
        "3. K above the chunk count changes nothing": above_the_chunk_count(large),
        "4. Eight slots are worth about 2x; overlap never reaches K": eight_slots(grid),
        "5. One slot with K above 1 raises overlap and leaves wall clock alone": one_slot(single),
        "6. Very large chunks lose relations faster than entities": large_chunks(large, grid),
    }
    for claim, (verdict, evidence) in claims.items():
        print(f"{claim}: {verdict.upper()}\n   {evidence}")
    return {"runs": len(study.rows), "verdicts": [verdict for verdict, _ in claims.values()]}
