"""The options that several commands share, and the models that they describe."""

import os
from collections.abc import Callable
from pathlib import Path
from typing import Any

import click
from click import option

import redstring as rs

Command = Callable[..., Any]
Decorator = Callable[[Command], Command]


def group(*options: Decorator) -> Decorator:
    """Several options as one decorator."""

    def add_all(command: Command) -> Command:
        for add in reversed(options):
            command = add(command)
        return command

    return add_all


def _value(word: str) -> int | str:
    """A whole number, or a word. A wrong one is refused with the settings."""
    return int(word) if word.removeprefix("-").isdecimal() else word


def _words(text: str) -> list[str]:
    return [word.strip() for word in text.split(",") if word.strip()]


def _values(text: str) -> list[int | str]:
    return [_value(word) for word in _words(text)]


def _phases(text: str) -> Any:
    return _value(text) if text.isdecimal() or text == "all" else _words(text)


def _header(given: str) -> tuple[str, str]:
    """The value comes from the environment, because other users can see a command line."""
    name, _, variable = given.partition("=")
    if variable not in os.environ:
        raise click.BadParameter("give NAME=VARIABLE, with the value in that environment variable")
    return name, os.environ[variable]


MODEL = group(
    option("--model", default="local", show_default=True, metavar="local|rules|URL", help="What reads."),
    option("--model-name", help="The server's model; for local, a GGUF file or a hub name."),
    option("--slots", type=int, help="Calls that the local server runs at once.  [default: 4]"),
    option("--context", type=int, help="Tokens for each local slot.  [default: 8192]"),
    option("--temperature", type=float, help="[default: 0]"),
    option("--max-tokens", type=int, help="The cap on a reply."),
    option("--effort", metavar="none|low|medium|high", help="How much a model that thinks should think."),
    option(
        "--header",
        type=_header,
        multiple=True,
        metavar="NAME=VARIABLE",
        help="Send a header, whose value is in this environment variable.",
    ),
    option(
        "--no-check-model",
        "check_model",
        flag_value=False,
        default=None,
        help="Accept replies from whichever model a gateway chooses.",
    ),
)
THEORY = group(
    option(
        "--phases",
        type=_phases,
        metavar="N|all|NAME,...",
        help="Go on to phase N, up to 6, or run some of relations, descriptions, arguments, comparisons, "
        "communities and strengths.  [default: 2]",
    ),
    option("--max-calls", type=int, help="The cap on each of those phases."),
    option("--seed", type=int, help="For communities.  [default: 0]"),
    option("--semantics", metavar="quadratic|df-quad", help="For strengths.  [default: quadratic]"),
    option("--base", type=float, help="An atom's strength before any link.  [default: 0.5]"),
)
TUNING = group(
    option("--time-cap", type=float, metavar="SECONDS", help="The most to spend.  [default: 120]"),
    option("--chunk-size", type=_values, metavar="N,...", help="Sizes to try.  [default: 1500,2000,3000]"),
    option("--max-concurrency", type=int, help="The most calls at once.  [default: 32]"),
    option("--schedule", default="wavefront", show_default=True, metavar="wavefront|rolling"),
    option("--replies", default="open", show_default=True, metavar="open|compact"),
)
TEXT_COLUMN = option("--text-column", metavar="NAME", help="The column of a table that has the texts.")
PRICES = option("--prices", nargs=2, type=float, metavar="PROMPT REPLY", help="For a million tokens of each.")
STORE = option("--store", default="graph.db", show_default=True, help="A path, or bolt://host:7687.")
OVERRIDES = group(
    option("--overrides", type=click.Path(), metavar="SHEET", help="A review sheet with your decisions."),
    option("--same", nargs=2, multiple=True, metavar="A B", help="Two names that are one entity."),
    option("--different", nargs=2, multiple=True, metavar="A B", help="Two names that are not."),
    option("--rename", nargs=2, multiple=True, metavar="OLD NEW", help="The name to show."),
    option("--retype", nargs=2, multiple=True, metavar="NAME TYPE", help="An entity's type."),
    option("--drop", multiple=True, metavar="NAME", help="An entity to leave out, with its facts."),
    option("--drop-fact", nargs=3, multiple=True, metavar="S P O", help="A fact to leave out."),
    option("--add", nargs=3, multiple=True, metavar="S P O", help="A fact of your own."),
)
EMBEDDER = group(
    option("--embedder", metavar="local|URL", help="What makes the vectors for search."),
    option("--embedder-name", help="The embedding model's name."),
)


def out(default: str) -> Decorator:
    return option("--out", default=default, show_default=True, type=Path, metavar="PATH", help="A folder.")


def extraction(several: bool = False) -> Decorator:
    """The sources, the model and the settings of extraction. With `several`, each axis takes a list."""

    def axis(name: str, metavar: str, help: str, **more: Any) -> Decorator:
        if several:
            return option(name, type=_values, metavar=f"{metavar},...", help=help, **more)
        return option(name, type=_value, metavar=metavar, help=help, **more)

    return group(
        click.argument("paths", nargs=-1, required=True, metavar="PATH..."),
        TEXT_COLUMN,
        MODEL,
        axis("--chunk-size", "N", f"Characters a chunk.  [default: {'1500,3000' if several else 3000}]"),
        axis("--concurrency", "K|auto", f"Chunks at once.  [default: {'1,8' if several else 1}]"),
        option("--overlap", type=int, help="Characters that chunks share.  [default: 200]"),
        option(
            "--sections", type=_words, metavar="body|all|A,B,...", help="Headings to read.  [default: body]"
        ),
        option("--skip-sections", type=_words, metavar="A,B,...", help="Headings to leave out."),
        axis("--schedule", "wavefront|rolling", "[default: wavefront]"),
        option("--lag", type=int, help="How far a rolling chunk may run ahead."),
        axis("--carryover", "recent|indexed|none", "[default: recent]"),
        axis("--carryover-size", "N", "Names that a chunk is told.  [default: 32]"),
        axis("--gleaning", "N", "Further looks at each chunk.", is_flag=False, flag_value="1"),
        axis("--replies", "open|compact", "[default: open]"),
        option("--entity-types", type=_words, metavar="A,B,...", help="The types of entity."),
        option("--relations", type=_words, metavar="A,B,...", help="The only predicates allowed."),
        option("--terms", type=_words, metavar="A,B,...", help="A glossary of names to look for."),
        option("--prompt", help="In place of the built-in instructions."),
        option("--instructions", help="Added to the prompt."),
    )


def take_model(given: dict[str, Any]) -> Any:
    """The model that the options describe. They are taken out of `given`."""
    kind = given.pop("model")
    if headers := given.pop("header"):
        given["headers"] = dict(headers)
    name = given.pop("model_name", None)
    local = _take(given, "slots", "context")
    sampling = _take(given, "temperature", "max_tokens", "effort", "headers", "check_model")
    if kind == "local":
        return rs.LocalModel(name, **local, **sampling)
    if local or (kind == "rules" and (name or sampling)):
        needless = [*local, *sampling, "model_name"][0].replace("_", "-")
        raise rs.InputError(f"--{needless} does not apply to this --model")
    if kind == "rules":
        return rs.RuleModel()
    if "://" not in kind:
        raise rs.InputError("--model must be local, rules, or an address such as http://localhost:8080/v1")
    return rs.Endpoint(kind, name, **sampling)


def take_embedder(given: dict[str, Any]) -> Any:
    """The embedder that the options describe, if any. They are taken out of `given`."""
    kind = given.pop("embedder", None)
    name = given.pop("embedder_name", None)
    if not (kind or name):
        return None
    return rs.EmbeddingModel(None if kind == "local" else kind, name)


def take_overrides(given: dict[str, Any]) -> Any:
    """The corrections in the options and in a sheet. They are taken out of `given`."""
    from ..overrides import as_overrides

    listed = [*rs.read_review(given.pop("overrides")).listed] if "overrides" in given else []
    listed += [("drop", name) for name in given.pop("drop")]
    for name in ("same", "different", "rename", "retype", "drop_fact", "add"):
        listed += [(name.removesuffix("_fact"), *words) for words in given.pop(name)]
    return as_overrides(listed)


def _take(given: dict[str, Any], *names: str) -> dict[str, Any]:
    return {name: given.pop(name) for name in names if name in given}
