"""The command line. Results go to standard output; progress and messages to standard error."""

from __future__ import annotations

import functools
import os
import shlex
import shutil
import sys
from collections.abc import Callable, Coroutine
from pathlib import Path
from typing import Any

import click

import redstring as rs

from .errors import BuildError, InputError, RedstringError
from .export import check_export, to_csv, write_whole

Command = Callable[..., Any]
say = functools.partial(click.echo, err=True)


class Values(click.ParamType):
    """Whole numbers or words: one, or several with commas between them."""

    def __init__(self, several: bool = False) -> None:
        self.name, self.several = "n,n,..." if several else "n", several

    def convert(self, value: Any, param: click.Parameter | None, ctx: click.Context | None) -> Any:
        words = [word.strip() for word in value.split(",")] if self.several else [value]
        values = [int(word) if word.removeprefix("-").isdecimal() else word for word in words]
        return values if self.several else values[0]  # a wrong one is refused with the settings


def options(*decorators: Callable[[Command], Command]) -> Callable[[Command], Command]:
    return lambda command: functools.reduce(lambda f, decorate: decorate(f), reversed(decorators), command)


def words(ctx: click.Context, param: click.Parameter, value: str | None) -> list[str] | None:
    return None if value is None else [word.strip() for word in value.split(",") if word.strip()]


def headers(ctx: click.Context, param: click.Parameter, given: tuple[str, ...]) -> dict[str, str] | None:
    """Values come from the environment, because other users can see a command line."""
    variables = dict(header.partition("=")[::2] for header in given)
    if not all(variable in os.environ for variable in variables.values()):
        raise click.BadParameter("give NAME=VARIABLE, with the value in that environment variable")
    return {name: os.environ[variable] for name, variable in variables.items()} or None


model_options = options(
    click.option(
        "--model", default="local", show_default=True, metavar="local|rules|URL", help="What reads."
    ),
    click.option("--model-name", help="The server's model; for local, a GGUF file or a hub name."),
    click.option("--slots", type=int, help="Calls that the local server runs at once.  [default: 4]"),
    click.option("--context", type=int, help="Tokens for each local slot.  [default: 8192]"),
    click.option("--temperature", type=float, help="[default: 0]"),
    click.option("--max-tokens", type=int, help="The cap on a reply."),
    click.option(
        "--effort", metavar="none|low|medium|high", help="How much a model that thinks should think."
    ),
    click.option(
        "--header",
        "headers",
        multiple=True,
        metavar="NAME=VARIABLE",
        callback=headers,
        help="Send a header, whose value is in this environment variable.",
    ),
    click.option(
        "--no-check-model",
        "check_model",
        flag_value=False,
        default=None,
        help="Accept replies from whichever model a gateway chooses.",
    ),
)


def extraction_options(several: bool = False) -> Callable[[Command], Command]:
    """With `several`, each axis of a sweep takes a list."""

    def axis(name: str, metavar: str, help: str, **more: Any) -> Callable[[Command], Command]:
        return click.option(name, type=Values(several), metavar=metavar + ",..." * several, help=help, **more)

    return options(
        click.argument("paths", nargs=-1, required=True, metavar="PATH..."),
        model_options,
        axis("--chunk-size", "N", f"Characters a chunk.  [default: {'1500,' * several}3000]"),
        axis("--concurrency", "K|auto", f"Chunks at once.  [default: 1{',8' * several}]"),
        click.option("--overlap", type=int, help="Characters that chunks share.  [default: 200]"),
        axis("--schedule", "wavefront|rolling", "[default: wavefront]"),
        click.option("--lag", type=int, help="How far a rolling chunk may run ahead."),
        axis("--carryover", "recent|indexed|none", "[default: recent]"),
        axis("--carryover-size", "N", "Names that a chunk is told.  [default: 32]"),
        axis("--gleaning", "N", "Further looks at each chunk.", is_flag=False, flag_value="1"),
        axis("--replies", "open|compact", "[default: open]"),
        click.option("--entity-types", callback=words, metavar="A,B,...", help="The types of entity."),
        click.option("--relations", callback=words, metavar="A,B,...", help="The only predicates allowed."),
        click.option("--terms", callback=words, metavar="A,B,...", help="A glossary of names to look for."),
        click.option("--prompt", help="In place of the built-in instructions."),
        click.option("--instructions", help="Added to the prompt."),
    )


def phases(ctx: click.Context, param: click.Parameter, value: str | None) -> Any:
    return (
        int(value) if value and value.isdecimal() else value if value == "all" else words(ctx, param, value)
    )


theory_options = options(
    click.option(
        "--phases",
        callback=phases,
        metavar="N|all|NAME,...",
        help="Go on to phase N, up to 6, or run some of relations, descriptions, arguments, communities and "
        "strengths.  [default: 2]",
    ),
    click.option("--max-calls", type=int, help="The cap on each of those phases."),
    click.option("--seed", type=int, help="For communities.  [default: 0]"),
    click.option("--semantics", metavar="quadratic|df-quad", help="For strengths.  [default: quadratic]"),
    click.option("--base", type=float, help="An atom's strength before any link.  [default: 0.5]"),
)
prices_option = click.option(
    "--prices", nargs=2, type=float, metavar="PROMPT REPLY", help="For a million tokens of each."
)
store_option = click.option(
    "--store", default="graph.db", show_default=True, help="A path, or bolt://host:7687."
)
embedder_options = options(
    click.option("--embedder", metavar="local|URL", help="What makes the vectors for search."),
    click.option("--embedder-name", help="The embedding model's name."),
)


def command(job: Callable[..., Coroutine[Any, Any, None]]) -> Command:
    """Run an async command with only the options that were given, and turn our errors into one line."""

    @functools.wraps(job)
    def run(**given: Any) -> None:
        import asyncio

        try:
            asyncio.run(job(**{name: value for name, value in given.items() if value is not None}))
        except BuildError as error:
            advice = "Run it again to ask for just those, or add --allow-partial to store what finished."
            raise click.ClickException(f"{error}. {advice}") from error
        except BrokenPipeError:
            raise
        except (RedstringError, OSError) as error:
            raise click.ClickException(str(error)) from error

    return run


def take_model(given: dict[str, Any]) -> Any:
    """The model that the options describe. They are taken out of `given`."""
    kind, name = given.pop("model"), given.pop("model_name", None)
    local = {option: given.pop(option) for option in ("slots", "context") if option in given}
    of_a_call = ("temperature", "max_tokens", "effort", "headers", "check_model")
    sampling = {option: given.pop(option) for option in of_a_call if option in given}
    if kind == "local":
        return rs.LocalModel(name, **local, **sampling)
    if local or (kind == "rules" and (name or sampling)):
        raise InputError(
            f"--{[*local, *sampling, 'model-name'][0].replace('_', '-')} does not apply to this --model"
        )
    if kind != "rules" and "://" not in kind:
        raise InputError("--model must be local, rules, or an address such as http://localhost:8080/v1")
    return rs.RuleModel() if kind == "rules" else rs.Endpoint(kind, name, **sampling)


def take_embedder(given: dict[str, Any]) -> Any:
    kind, name = given.pop("embedder", None), given.pop("embedder_name", None)
    return rs.EmbeddingModel(None if kind == "local" else kind, name) if kind or name else None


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
@model_options
@click.option(
    "--out", default="redstring-demo", show_default=True, type=click.Path(path_type=Path), help="A folder."
)
@command
async def demo(out: Path, **given: Any) -> None:
    """Draw a real model's drift from recorded runs, then build, store and draw a graph of the sample."""
    from .lab.demo import demo

    model = take_model(given)
    out.mkdir(parents=True, exist_ok=True)
    await demo(model, out, say)
    program, store = _program(), shlex.quote(str(out / "graph.db"))
    facts = "MATCH (a:Entity)-[r:RELATES]->(b:Entity) RETURN a.name, r.predicate, b.name"
    say("\nTry next:")
    if (out / "graph.db").exists():
        say(f'  {program} query "{facts}" --store {store}')
    say(f"  {program} build YOUR_FILE.txt --export graph.json")
    say(f"  {program} lab")


@main.command()
@extraction_options()
@theory_options
@store_option
@embedder_options
@click.option("--export", type=click.Path(), help="Also write a .json, .graphml or .csv file.")
@click.option("--tenant", help="Keeps these documents apart from others in the store.")
@click.option("--consolidate/--no-consolidate", default=True, help="Join the names that are one entity.")
@click.option("--judge", is_flag=True, help="Let the model judge unclear pairs of names.")
@click.option("--same", nargs=2, multiple=True, metavar="A B", help="Two names that are one entity.")
@click.option("--different", nargs=2, multiple=True, metavar="A B", help="Two names that are not.")
@click.option("--cache/--no-cache", default=True, help="Reuse finished calls.")
@click.option("--allow-partial", is_flag=True, help="Store a document even if some chunks failed.")
@command
async def build(
    paths: list[str], store: str, same: Any, different: Any, export: str = "", **given: Any
) -> None:
    """Build a graph from files, folders or globs, and store it. Unchanged documents are skipped."""
    from time import perf_counter

    if export:
        check_export(export)
    given |= {"model": take_model(given), "embedder": take_embedder(given), "store": store}
    given["overrides"], began = rs.Overrides(same, different), perf_counter()
    # An export needs the whole graph in memory. Without one, documents stream.
    built = await (rs.build_graph if export else rs.build_corpus)(paths, **given)
    summary, _, changes = str(getattr(built, "summary", built)).partition("\n")
    say(f"{summary}, in {perf_counter() - began:.1f} s.")
    if changes:  # a graph's have been said, as a warning
        say(changes)
    say(f"Stored in {store.partition('?')[0]}.")
    if isinstance(built, rs.Graph):
        say(f"Exported to {built.export(export)}.")


@main.command()
@extraction_options()
@theory_options
@prices_option
@command
async def plan(paths: list[str], **given: Any) -> None:
    """Say what a build would take, without spending anything."""
    click.echo(await rs.plan(paths, model=take_model(given), **given))


@main.command()
@extraction_options(several=True)
@click.option("--repeats", type=int, help="Runs of each setting.  [default: 1]")
@click.option("--gold", type=click.Path(), help="Labels to grade each run against.")
@click.option("--time-cap", type=float, metavar="SECONDS", help="When to stop; 0 only states the cost.")
@prices_option
@click.option(
    "--out", default="redstring-sweep", show_default=True, type=click.Path(path_type=Path), help="A folder."
)
@command
async def sweep(paths: list[str], out: Path, **given: Any) -> None:
    """Build under each combination of settings. Run it again to go on where it stopped."""
    from .lab.demo import draw_drift

    model, study = take_model(given), rs.Study(out)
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


@main.command(context_settings={"ignore_unknown_options": True})
@click.option(
    "--out", default="redstring-lessons", show_default=True, type=click.Path(path_type=Path), help="A folder."
)
@click.option("--copy-only", is_flag=True, help="Do not start JupyterLab.")
@click.argument("jupyter_options", nargs=-1, type=click.UNPROCESSED)
def lab(out: Path, copy_only: bool, jupyter_options: list[str]) -> None:
    """Copy the lessons here, keeping any that you have changed, and open them in JupyterLab."""
    from .lab.lessons import copy_lessons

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
@store_option
@click.option("--write", is_flag=True, help="Let the query change the store, or write files.")
@command
async def query(cypher: str, store: str, write: bool) -> None:
    """Run Cypher on a stored graph, and print CSV. It only reads, unless you add --write."""
    from .store.read_only import ReadOnly

    async with rs.open_store(store, create=False, read_only=not write) as opened:
        try:
            rows = await opened.query(cypher)
        except ReadOnly as error:
            raise InputError("this is not one query that only reads: add --write to run it") from error
        click.echo(to_csv(rows).encode(), nl=False)


@main.command()
@click.argument("text")
@store_option
@embedder_options
@click.option("--limit", default=10, show_default=True)
@click.option("--tenant")
@command
async def search(text: str, store: str, **given: Any) -> None:
    """Find the stored chunks and entities nearest to a text, and print CSV."""
    embedder = take_embedder(given) or rs.EmbeddingModel()
    await embedder.connect()
    async with rs.open_store(store, create=False) as opened:
        click.echo(to_csv(await opened.search(text, embedder, **given)).encode(), nl=False)
