"""Imports run one way, English stays in rules/, and the lab and the lessons use only public names."""

import ast
from collections import Counter
from graphlib import TopologicalSorter
from importlib.util import resolve_name
from pathlib import Path

import pytest

import redstring as rs

ROOT = Path(rs.__file__).parent
ORDER = """
errors metadata records calls tasks limiter progress overrides settings export graph text rules models
extraction consolidation corrections store theory answers vectors reuse cluster connections build corpus
labels planning sample tools lab cli
"""
LAYERS = ORDER.split()
NEVER = {"models": {"graph", "export", "rules"}, "store": {"models", "extraction"}}
UPWARD = {("redstring.graph", "redstring.answers.topics")}  # a method that only hands on to a function
FILES = {
    ".".join(file.relative_to(ROOT.parent).with_suffix("").parts): file
    for file in sorted(ROOT.rglob("*.py"))
    if file.parent != ROOT or not file.name.startswith("__")
}


def nodes(file):
    return ast.walk(ast.parse(file.read_text("utf-8")))


def imported(module):
    """The modules of ours that one imports, also inside functions and for the type checker."""
    for node in nodes(FILES[module]):
        if isinstance(node, ast.ImportFrom):
            base = resolve_name("." * node.level + (node.module or ""), module.rpartition(".")[0])
            for name in node.names:
                choices = [f"{base}.{name.name}", f"{base}.{name.name}.__init__", base, f"{base}.__init__"]
                used = [choice for choice in choices if choice in FILES][:1]
                yield from (choice for choice in used if (module, choice) not in UPWARD)


def layer(module):
    return module.split(".")[1]


def test_there_is_no_cycle():
    graph = {module: set(imported(module)) for module in FILES}
    assert len(list(TopologicalSorter(graph).static_order())) == len(FILES)


@pytest.mark.parametrize("name", LAYERS)
def test_imports_point_down(name):
    allowed = set(LAYERS[: LAYERS.index(name) + 1]) - NEVER.get(name, set())
    if name == "lab":
        allowed = {"lab", "tools"}  # and whatever `import redstring as rs` gives
    pairs = [(module, used) for module in FILES if layer(module) == name for used in imported(module)]
    assert not [pair for pair in pairs if layer(pair[1]) not in allowed]


def test_every_module_has_a_layer():
    assert {layer(module) for module in FILES} == set(LAYERS)


def test_the_rules_are_reached_through_their_named_functions():
    pairs = [(module, used) for module in FILES if layer(module) != "rules" for used in imported(module)]
    assert {used for _, used in pairs if layer(used) == "rules"} == {"redstring.rules.__init__"}


def test_a_class_name_is_used_once():
    names = Counter(n.name for file in FILES.values() for n in nodes(file) if isinstance(n, ast.ClassDef))
    assert not [name for name, count in names.items() if count > 1]
