"""The report, in Markdown: what the runs are, which are missing, the verdicts and the tables."""

from collections.abc import Callable
from itertools import product
from pathlib import Path

import pandas as pd

import redstring as rs
from redstring.lab.runs import MeasuredRun

from . import claims, duplicates, timing
from .measuring import SIZES, SLOTS

PUBLISHED = Path(__file__).parents[2] / "notebooks" / "runs" / "published.csv"
STOPPED = ("looped", "cut off")
# Each table's columns, with a heading and a format.
SETTING = {"chunk_size": ("chunk size", ",.0f"), "concurrency": ("K", ".0f"), "runs": ("runs", ".0f")}
FOUND = {
    "stopped_share": ("calls stopped", ".1%"),
    "entities_extracted": ("entities", ".0f"),
    "facts": ("facts", ".0f"),
    "drift_extracted": ("variant pairs an entity", ".2f"),
    "drift": ("after consolidation", ".2f"),
    "stability": ("stability", ".2f"),
}
TRUTH = {
    "drift_extracted": FOUND["drift_extracted"],
    "duplicates_extracted": ("duplicates an entity", ".2f"),
    "drift": ("pairs after consolidation", ".2f"),
    "duplicates": ("duplicates after", ".2f"),
    "wrong_joins": ("wrong joins", ".0%"),
    "left_out": ("names left out", ".0%"),
}
TIMES = {
    "chunks": ("chunks", ".0f"),
    "wall_seconds": ("wall s", ".1f"),
    "overlap": ("overlap", ".1f"),
    "reply_tokens": ("reply tokens", ",.0f"),
    "stopped_share": FOUND["stopped_share"],
}
NUMBERS = ["calls", "stopped", "sent_at_once", "names_extracted", "variant_pairs_extracted", "entities"]


def show(title: str, table: pd.DataFrame) -> None:
    if not table.empty:
        rows = [table.columns, ["---"] * table.shape[1], *table.round(3).itertuples(index=False)]
        print(f"### {title}\n", *(f"| {' | '.join(map(str, row))} |" for row in rows), "", sep="\n")


def where(study: rs.Study, wanted: Callable[[dict], bool]) -> rs.Study:
    chosen = rs.Study()
    chosen.add(*(run for run in study.records if wanted(run.row)))
    return chosen


def last_setup(study: rs.Study) -> rs.Study:
    """The runs that were made with the same model, library and document as the last."""
    if not study.rows:
        return study
    last = max(study.rows, key=lambda row: row["started"])
    return study.select(**{name: last[name] for name in ("setup", "version", "documents")})


def on_the_article(study: rs.Study) -> tuple[rs.Study, rs.Study]:
    """The model's whole runs, and those of the rules, which are the control."""
    whole = where(study, lambda row: not row["failed_chunks"] and "entity_f1" not in row)
    modelled = where(whole, lambda row: row["server"] != "rules" and row["replies"] == "open")
    newest = last_setup(modelled.select(carryover="recent")).rows
    if newest:
        modelled = modelled.select(**{name: newest[0][name] for name in ("setup", "version", "documents")})
    return modelled, last_setup(whole.select(server="rules"))


def table_of(study: rs.Study, part: str, folder: Path | None = None) -> pd.DataFrame:
    """A row a run. With the study's folder, it has the true duplicates of those that are labelled."""
    labels = duplicates.labels_of(folder) if folder else {}
    stabilities = study.summary.set_index(["chunk_size", "concurrency", "carryover"])["stability"].to_dict()
    rows = []
    for run in study.records:
        row = run.row | about_calls(run) | {"part": part}
        row["stability"] = stabilities[row["chunk_size"], row["concurrency"], row["carryover"]]
        if labels:
            row |= duplicates.measure(duplicates.read_names(folder, run.key), labels)
        rows.append(row)
    numbers = list(dict.fromkeys([*SETTING, *FOUND, *TIMES, *NUMBERS, *duplicates.MEASURES]))
    table = pd.DataFrame(rows, columns=["part", "model", "carryover", "gpu", *numbers])
    return table.astype(dict.fromkeys(numbers, float))


def about_calls(run: MeasuredRun) -> dict[str, float]:
    """A run whose times were thrown away has no calls, and its row counts only those that looped."""
    stopped = max(run.row["looped_calls"], sum(call.outcome in STOPPED for call in run.calls))
    found = {"stopped": stopped, "stopped_share": stopped / run.row["calls"]}
    if run.calls:
        first_end = min(call.end for call in run.calls)
        found["sent_at_once"] = len({call.chunk for call in run.calls if call.start < first_end})
    return found


def published_runs() -> pd.DataFrame:
    runs = pd.read_csv(PUBLISHED).dropna(subset="entities").rename(columns={"entities": "entities_extracted"})
    return runs.assign(part="published", drift_extracted=runs["variant_pairs"] / runs["entities_extracted"])


def means(runs: pd.DataFrame) -> pd.DataFrame:
    """A row a setting."""
    parts = runs["part"].where(runs["carryover"] != "none", runs["part"] + ", no carryover")
    settings = runs.assign(part=parts).groupby(["part", "chunk_size", "concurrency"])
    return settings.mean(numeric_only=True).assign(runs=settings.size()).reset_index()


def show_figures(title: str, rows: pd.DataFrame, columns: dict[str, tuple[str, str]]) -> None:
    table = {"source": rows["part"]}
    for column, (heading, form) in (SETTING | columns).items():
        table[heading] = ["" if pd.isna(value) else format(value, form) for value in rows[column]]
    show(title, pd.DataFrame(table))


def show_verdicts(title: str, verdicts: dict[str, claims.Verdict]) -> None:
    rows = [(claim, f"**{verdict}**", evidence) for claim, (verdict, evidence) in verdicts.items()]
    show(title, pd.DataFrame(rows, columns=["claim", "verdict", "evidence, with 95% intervals"]))


def missing(runs: pd.DataFrame, timed: pd.DataFrame, repeats: int) -> list[str]:
    """What the two commands have yet to make, and the labels."""
    lacking = []

    def want(table: pd.DataFrame, count: int, name: str, sizes: list[int], ks: list[int]) -> None:
        for size, k in product(sizes, ks):
            made = sum((table["chunk_size"] == size) & (table["concurrency"] == k))
            if made < count:
                lacking.append(f"{count - made} of {count} {name} at {size:,} characters and K={k}")

    want(runs.query("carryover == 'recent'"), repeats, "drift runs", SIZES, [1, SLOTS])
    want(runs.query("carryover == 'none'"), 1, "runs without carryover", SIZES[1:2], [SLOTS])
    if not runs["chunk_size"].max() > SIZES[-1]:
        lacking.append("the run with the largest chunks")
    if unlabelled := runs["left_out"].isna().sum():
        lacking.append(f"labels for the names of {unlabelled} run(s): see `--unlabelled`")
    if timed.empty:
        return [*lacking, "every undisturbed timing run: see `--timing`"]
    eight = timed.query("part == 'eight slots'")
    want(eight, repeats, "timing runs", timing.SIZES[:1], [1, SLOTS])
    want(eight, 1, "timing runs", timing.SIZES[1:], [1, SLOTS])
    want(
        timed.query("part == 'one slot'"), repeats, "one-slot runs", timing.SIZES[:1], [1, timing.ONE_SLOT_K]
    )
    return lacking


def timing_table(study: rs.Study) -> pd.DataFrame:
    """The undisturbed runs. A server may not tell its slots, so the one-slot pair is known by its K."""
    idle = where(study, lambda row: not row["failed_chunks"] and row.get("disturbed") is not True)
    queued = {row["documents"] for row in idle.rows if row["concurrency"] == timing.ONE_SLOT_K}
    one = where(idle, lambda row: row["documents"] in queued)
    eight = where(idle, lambda row: row["documents"] not in queued and row["slots"] != 1)
    return pd.concat([table_of(last_setup(eight), "eight slots"), table_of(last_setup(one), "one slot")])


def describe(study: rs.Study, modelled: rs.Study, grid: pd.DataFrame) -> dict[str, float]:
    """Say what was measured, and whether the model read well enough for its drift to mean anything."""
    if grid.empty:
        print("No run of the model's grid is there yet.\n")
        return {}
    figures = {
        "stopped_share": grid["stopped"].sum() / grid["calls"].sum(),
        "fewest_entities": grid["entities_extracted"].min(),
        "most_entities": grid["entities_extracted"].max(),
    }
    row = modelled.rows[0]
    print(f"Measured with {row['model']} at temperature {row['temperature']}.")
    calls = f"{grid['stopped'].sum():.0f} of {grid['calls'].sum():.0f} calls ({figures['stopped_share']:.1%})"
    entities = f"{figures['fewest_entities']:.0f} to {figures['most_entities']:.0f} entities"
    print(f"In the {len(grid)} run(s) of the grid, {calls} were stopped.")
    print(f"A run found {entities} (published: 209 to 504).")
    if len(prompts := {row.get("prompt_id") for row in modelled.rows}) > 1:
        print(f"These runs were made with {len(prompts)} different prompts: see `prompt_id`.")
    if failed := sum(bool(row["failed_chunks"]) for row in study.rows):
        print(f"{failed} run(s) had failed chunks and are left out.")
    print()
    return figures


def report(study: rs.Study, folder: Path, timings: rs.Study, repeats: int) -> dict:
    """`folder` has the names and labels of `study`. No time of that study is used."""
    modelled, rules = on_the_article(study)
    runs = table_of(modelled, "ours", folder)
    timed = timing_table(timings)
    figures = describe(study, modelled, runs.query("carryover == 'recent' and chunk_size in @SIZES"))
    if lacking := missing(runs, timed, repeats):
        print("Missing:\n", *(f"- {what}" for what in lacking), "", sep="\n")

    verdicts = claims.published(runs, timed)
    answers = claims.labelled(runs)
    show_verdicts("The published claims", verdicts)
    show_verdicts("Does the proxy tell the truth, and does carryover help? (model-labelled)", answers)
    both = pd.concat([runs, table_of(rules, "rules (control)", folder)])
    beside = pd.concat([means(both), published_runs().sort_values(["chunk_size", "concurrency"])])
    show_figures("What a run finds (means; entities as extracted, facts after consolidation)", beside, FOUND)
    show_figures("True duplicates (means; model-labelled)", means(both.dropna(subset="left_out")), TRUTH)
    models = " and ".join(timed["model"].unique())
    show_figures(f"Times on an idle machine (means; {models} on the article's opening)", means(timed), TIMES)
    decisions = {claim: verdict for claim, (verdict, _) in (verdicts | answers).items()}
    return figures | {"runs": len(study.rows), "missing": lacking, "verdicts": decisions}
