"""The command line. Results go to standard output; progress and messages to standard error."""

import functools
import logging
import os
import shlex
import shutil
import sys
from collections.abc import Callable, Coroutine
from pathlib import Path
from time import perf_counter
from typing import Any

import click

import redstring as rs

from ..errors import BuildError, InputError, RedstringError, log
from ..export import check_export, to_csv, write_whole
from . import options
from .options import take_embedder, take_model, take_overrides

say = functools.partial(click.echo, err=True)


class AboveTheBar(logging.Handler):
    """Gives a warning a line of its own while a progress bar is shown."""

    def emit(self, record: logging.LogRecord) -> None:
        from tqdm.auto import tqdm

        tqdm.write(self.format(record), file=sys.stderr)


WARNINGS = AboveTheBar(logging.WARNING)


def command(job: Callable[..., Coroutine[Any, Any, None]]) -> options.Command:
    """Run an async command with only the options that were given, and turn our errors into one line."""

    @functools.wraps(job)
    def run(**given: Any) -> None:
        import asyncio

        log.addHandler(WARNINGS)
        try:
            asyncio.run(job(**{name: value for name, value in given.items() if value is not None}))
        except KeyboardInterrupt as error:
            # What was cancelled knows what it had kept: see `on_interrupt`.
            render = getattr(error.__context__, "_render_traceback_", lambda: ["Interrupted."])
            say(*render())
            sys.exit(130)
        except BuildError as error:
            advice = "Run it again to ask for just those, or add --allow-partial to store what finished."
            raise click.ClickException(f"{error}. {advice}") from error
        except BrokenPipeError:
            raise
        except (RedstringError, OSError) as error:
            raise click.ClickException(str(error)) from error
        finally:
            log.removeHandler(WARNINGS)

    return run


def _program() -> str:
    """This command as the user can type it, whether or not its environment is active."""
    found = shutil.which("redstring")
    if sys.argv[0].endswith("__main__.py"):
        return f"{shlex.quote(sys.executable)} -m redstring"
    return "redstring" if found == sys.argv[0] else shlex.quote(os.path.relpath(sys.argv[0]))


@click.group()
@click.version_option(package_name="redstring-lab")
def main() -> None:
    """Turn long documents into a knowledge graph. Start with: redstring demo"""


@main.command()
@options.MODEL
@options.out("redstring-demo")
@command
async def demo(out: Path, **given: Any) -> None:
    """Draw a real model's drift from recorded runs, then build, store and draw a graph of the sample."""
    from ..lab.demo import demo

    model = take_model(given)
    out.mkdir(parents=True, exist_ok=True)
    await demo(model, out, say)
    program = _program()
    store = shlex.quote(str(out / "graph.db"))
    facts = "MATCH (a:Entity)-[r:RELATES]->(b:Entity) RETURN a.name, r.predicate, b.name"
    say("\nTry next:")
    if (out / "graph.db").exists():
        say(f'  {program} query "{facts}" --store {store}')
    say(f"  {program} build YOUR_FILE.txt --export graph.json")
    say(f"  {program} lab")


@main.command()
@options.extraction()
@options.THEORY
@options.STORE
@options.EMBEDDER
@click.option("--export", type=click.Path(), help="Also write a .json, .csv, .graphml, .gexf or .ttl file.")
@click.option("--tenant", help="Keeps these documents apart from others in the store.")
@click.option("--consolidate/--no-consolidate", default=True, help="Join the names that are one entity.")
@click.option("--judge", is_flag=True, help="Let a strong model judge doubtful pairs of names.")
@options.OVERRIDES
@click.option("--cache/--no-cache", default=True, help="Reuse finished calls.")
@click.option("--allow-partial", is_flag=True, help="Store a document even if some chunks failed.")
@command
async def build(paths: list[str], store: str, export: str = "", **given: Any) -> None:
    """Build a graph from files, folders or globs, and store it. Unchanged documents are skipped."""
    if export:
        check_export(export)
    given["model"] = take_model(given)
    given["embedder"] = take_embedder(given)
    given["overrides"] = take_overrides(given)
    began = perf_counter()
    if export:  # which needs the whole graph in memory
        graph = await rs.build_graph(paths, store=store, **given)
        report = graph.summary
    else:
        report = str(await rs.build_corpus(paths, store=store, **given))
    summary, _, changes = report.partition("\n")
    say(f"{summary}, in {perf_counter() - began:.1f} s.")
    if changes:  # a graph's have been said, as a warning
        say(changes)
    say(f"Stored in {store.partition('?')[0]}.")
    if export:
        say(f"Exported to {graph.export(export)}.")


@main.command()
@click.argument("path", type=click.Path())
@options.STORE
@click.option("--tenant")
@command
async def export(path: str, store: str, **given: Any) -> None:
    """Write a stored graph to a .json, .csv, .graphml, .gexf or .ttl file."""
    check_export(path)
    graph = await _stored_graph(store, **given)
    say(f"Exported to {graph.export(path)}: {graph.summary}.")


async def _stored_graph(store: str, **given: Any) -> Any:
    async with rs.open_store(store, create=False, read_only=True) as opened:
        graph = await opened.read_graph(**given)
    if not graph.parts:
        raise InputError(f"{opened.name} has no documents for this tenant")
    return graph


@main.command()
@click.argument("path", type=click.Path(), default="review.csv")
@options.STORE
@click.option("--tenant")
@command
async def review(path: str, store: str, **given: Any) -> None:
    """Write a CSV sheet in which to correct a stored graph."""
    sheet = rs.write_review(await _stored_graph(store, **given), path)
    say(f"Fill in {sheet} with a spreadsheet, and give it to `correct` or `build` as --overrides.")


@main.command()
@options.OVERRIDES
@options.STORE
@click.option("--tenant")
@command
async def correct(store: str, **given: Any) -> None:
    """Correct a stored graph, with no file or model. Corrections last until they are withdrawn."""
    overrides = take_overrides(given)
    if not overrides.listed:
        raise InputError("there is nothing to correct: give an option, or a sheet that has decisions")
    async with rs.open_store(store, create=False) as opened:
        await opened.correct(overrides, **given)
        held = await opened.stored_overrides(**given)
    say(f"Stored {len(overrides.listed)} correction(s), which makes {len(held)} in all.")


@main.command()
@options.STORE
@click.option("--tenant")
@command
async def corrections(store: str, **given: Any) -> None:
    """List the stored corrections, each as an option of `correct` and `withdraw`."""
    async with rs.open_store(store, create=False, read_only=True) as opened:
        for kind, *words in await opened.stored_overrides(**given):
            name = "drop-fact" if kind == "drop" and len(words) > 1 else kind
            click.echo(shlex.join([f"--{name}", *words]))


@main.command()
@options.OVERRIDES
@click.option("--all", "everything", is_flag=True, help="Every stored correction.")
@options.STORE
@click.option("--tenant")
@command
async def withdraw(store: str, everything: bool, **given: Any) -> None:
    """Take back corrections. What the model had found comes back."""
    listed = take_overrides(given).listed
    if everything == bool(listed):
        raise InputError("name the corrections to withdraw, or else give --all")
    async with rs.open_store(store, create=False) as opened:
        listed = listed or await opened.stored_overrides(**given)
        await opened.withdraw(listed, **given)
    say(f"Withdrew {len(listed)} correction(s).")


@main.command()
@options.extraction()
@options.THEORY
@options.PRICES
@command
async def plan(paths: list[str], **given: Any) -> None:
    """Say what a build would take, without spending anything."""
    click.echo(await rs.plan(paths, model=take_model(given), **given))


@main.command()
@options.extraction(several=True)
@click.option("--repeats", type=int, help="Runs of each setting.  [default: 1]")
@click.option("--gold", type=click.Path(), help="Labels to grade each run against.")
@click.option("--time-cap", type=float, metavar="SECONDS", help="When to stop; 0 only states the cost.")
@options.PRICES
@options.out("redstring-sweep")
@command
async def sweep(paths: list[str], out: Path, **given: Any) -> None:
    """Build under each combination of settings. Run it again to go on where it stopped."""
    from ..lab.demo import draw_drift

    model = take_model(given)
    study = rs.Study(out)
    grid: dict[str, Any] = {"chunk_size": [1500, 3000], "concurrency": [1, 8]} | given
    try:
        await rs.sweep(paths, model=model, study=study, **grid)
    finally:
        if study.rows:
            draw_drift(study, out)
            write_whole(out / "summary.csv", to_csv(study.summary).encode())
            say(f"{out} holds {len(study.rows)} runs: see runs.csv, summary.csv and drift.png.")
    for effect in study.effects.query("verdict == 'stands out'").itertuples():
        say(f"{effect.measure} is highest at {effect.setting} {effect.highest_at} (p = {effect.p:.2g}).")
    if partial := sum(bool(row["failed_chunks"]) for row in study.rows):
        raise click.ClickException(f"{partial} runs had failed chunks: run it again to repeat just those")


@main.command()
@click.argument("paths", nargs=-1, required=True, metavar="PATH...")
@options.TEXT_COLUMN
@options.MODEL
@options.TUNING
@command
async def tune(paths: list[str], schedule: str, replies: str, **given: Any) -> None:
    """Measure the server for two minutes, and recommend a chunk size and a concurrency."""
    settings = {"schedule": schedule, "replies": replies}
    documents = rs.read_documents(paths, text_column=given.pop("text_column", None))
    study = await rs.tune(documents, model=take_model(given), settings=settings, **given)
    advice = study.recommend()
    say(f"{advice}\nBuild with:")
    chosen = "--chunk-size {chunk_size} --concurrency {concurrency} --schedule {schedule} --replies {replies}"
    click.echo(chosen.format_map(advice.settings))


@main.command(context_settings={"ignore_unknown_options": True})
@options.out("redstring-lessons")
@click.option("--copy-only", is_flag=True, help="Do not start JupyterLab.")
@click.argument("jupyter_options", nargs=-1, type=click.UNPROCESSED)
def lab(out: Path, copy_only: bool, jupyter_options: list[str]) -> None:
    """Copy the lessons here, keeping any that you have changed, and open them in JupyterLab."""
    from ..lab.lessons import copy_lessons

    try:
        first = copy_lessons(out)
    except RedstringError as error:
        raise click.ClickException(str(error)) from error
    say(f"The lessons are in {out}.")
    if not copy_only:
        from jupyterlab.labapp import main as start

        opening = f"--LabApp.default_url=/lab/tree/{first.name}"
        start([f"--ServerApp.root_dir={out.resolve()}", opening, *jupyter_options])


@main.command()
@click.argument("cypher")
@options.STORE
@click.option("--write", is_flag=True, help="Let the query change the store, or write files.")
@command
async def query(cypher: str, store: str, write: bool) -> None:
    """Run Cypher on a stored graph, and print CSV. It only reads, unless you add --write."""
    from ..store.read_only import ReadOnly

    async with rs.open_store(store, create=False, read_only=not write) as opened:
        try:
            rows = await opened.query(cypher)
        except ReadOnly as error:
            raise InputError("this is not one query that only reads: add --write to run it") from error
        click.echo(to_csv(rows).encode(), nl=False)


@main.command()
@click.argument("text")
@options.STORE
@options.EMBEDDER
@click.option("--limit", default=10, show_default=True)
@click.option("--tenant")
@command
async def search(text: str, store: str, **given: Any) -> None:
    """Find the stored chunks and entities nearest to a text, and print CSV."""
    embedder = take_embedder(given) or rs.EmbeddingModel()
    await embedder.connect()
    async with rs.open_store(store, create=False) as opened:
        click.echo(to_csv(await opened.search(text, embedder, **given)).encode(), nl=False)


@main.command()
@click.argument("question")
@options.STORE
@options.MODEL
@options.EMBEDDER
@click.option("--max-characters", type=int, help="The most text to quote to the model.  [default: 6000]")
@click.option("--tenant", default="default", help="Whose documents to ask.")
@click.option("--cache/--no-cache", default=True, help="Reuse an earlier reply.")
@command
async def ask(question: str, store: str, tenant: str, **given: Any) -> None:
    """Answer a question from a stored graph, with exact quotations. --model rules gives only those."""
    given["model"] = take_model(given)
    given["embedder"] = take_embedder(given)
    async with rs.open_store(store, read_only=True) as opened:
        graph = await opened.read_graph(tenant)
    if not graph.parts:
        raise InputError(f"{opened.name} has no documents for the tenant {tenant!r}")
    click.echo(await rs.ask(question, graph, **given))
