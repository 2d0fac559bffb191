"""The evidence on each of the six published claims, and a verdict by a fixed rule."""

import math
from dataclasses import replace

import pandas as pd

import redstring as rs

from .measuring import SIZES, SLOTS

NOISE = 0.12  # the published spread of wall clock between repeats
COLUMNS = (
    "chunk_size concurrency runs wall_seconds overlap entities_extracted facts coverage drift_extracted drift"
)


def show(title: str, table: pd.DataFrame) -> None:
    print(f"{title}\n{table.round(3).to_string(index=False)}\n")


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
    equal, said = at_equal_names(grid), []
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
    means, found = grid.runs.groupby("concurrency")["drift_extracted"].mean(), effect(grid, "concurrency")
    said = ", ".join(f"{mean:.2f} at K={k}" for k, mean in means.items())
    equal = effect(at_equal_names(grid), "concurrency")
    verdict = {"stands out": "contradicted", "within noise": "confirmed"}.get(found["verdict"], "left open")
    return verdict, f"{said} (p = {found['p']:.2g}; at equal name counts p = {equal['p']:.2g})"


def above_the_chunk_count(large: rs.Study) -> tuple[str, str]:
    """If all of a run's calls start together, K had no say in it."""
    if not (above := [run for run in large.records if run.row["concurrency"] > run.row["chunks"]]):
        return "left open", "the run failed"
    row, calls = above[0].row, above[0].calls
    together = sum(call.start < min(c.end for c in calls if c.reply) for call in calls if call.reply)
    said = f"K={row['concurrency']} on {row['chunks']} chunks made {together} calls at once"
    times = [f"{r['wall_seconds']:.0f} s at K={r['concurrency']}" for r in large.rows]
    return "confirmed" if together == row["chunks"] else "left open", f"{said}; {' and '.join(times)}"


def eight_slots(grid: rs.Study) -> tuple[str, str]:
    times = grid.runs.pivot(
        index=["chunk_size", "repeat"], columns="concurrency", values="wall_seconds"
    ).dropna()
    if SLOTS not in times or 1 not in times:
        return "left open", "runs failed"
    gains, overlap = times[1] / times[SLOTS], grid.runs.query("concurrency > 1")["overlap"].max()
    said = f"a median of {gains.median():.2f}x, from {', '.join(f'{gain:.2f}' for gain in sorted(gains))}"
    said += f"; overlap at most {overlap:.1f} of {SLOTS}"
    return "confirmed" if abs(gains.median() / 2 - 1) <= NOISE else "contradicted on this server", said


def one_slot(single: rs.Study) -> tuple[str, str]:
    if len(single.rows) != 2:
        return "left open", "no runs on one slot"
    serial, queued = sorted(single.rows, key=lambda row: row["concurrency"])
    said = [
        f"K={r['concurrency']}: overlap {r['overlap']:.1f}, {r['wall_seconds']:.0f} s"
        for r in (serial, queued)
    ]
    holds = queued["overlap"] > 1.5 and abs(queued["wall_seconds"] / serial["wall_seconds"] - 1) <= NOISE
    return "confirmed" if holds else "left open", "; ".join(said)


def large_chunks(large: rs.Study, grid: rs.Study) -> tuple[str, str]:
    usual = grid.select(chunk_size=SIZES[-1], concurrency=SLOTS).runs
    if not large.rows or usual.empty:
        return "left open", "runs failed"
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


def report(study: rs.Study) -> dict:
    whole = study.select(failed_chunks=0)
    latest = study.select(replies="open", concurrency=1, chunk_size=SIZES[-1]).rows[-1]
    article = whole.select(documents=latest["documents"])
    main = article.select(setup=latest["setup"], replies="open")
    grid = main.select(chunk_size=SIZES)
    large = main.select(chunk_size={row["chunk_size"] for row in main.rows} - {*SIZES})
    single = whole.select(replies="open", carryover="none")
    print(f"Measured with {latest['model']} at temperature {latest['temperature']}.")
    print(f"{len(study.rows) - len(whole.rows)} run(s) had failed chunks and are left out.\n")
    show("Open replies", main.summary[[*COLUMNS.split(), "drift_extracted_margin", "stability"]])
    show("Open replies on one slot", single.summary[COLUMNS.split()])
    show(
        "Controls, with the spotter's spellings",
        article.select(replies="guided").summary[["model", *COLUMNS.split()]],
    )
    graded = whole.select(
        server="rules", documents={r["documents"] for r in whole.rows} - {latest["documents"]}
    )
    grades = "chunk_size concurrency drift_extracted drift entity_f1 pair_f1 extra_nodes wrong_merges"
    show("Rules on the sample, graded by its model-labelled key", graded.summary[grades.split()])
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
