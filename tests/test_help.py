"""`help()` explains each public name's keywords, with an example that runs."""

import ast
import doctest
import inspect
import re

import matplotlib.pyplot as plt
import pytest

import redstring as rs
from redstring.store import Store


def public_names():
    found = {"Store": Store}
    for module in (rs, rs.theory, rs.plot, rs.sample):
        prefix = module.__name__.rpartition(".")[2]
        names = getattr(module, "__all__", ["abstracts", "document", "key", "model", "reviewer"])
        found |= {f"{prefix}.{name}": getattr(module, name) for name in names}
    return {name: value for name, value in found.items() if callable(value)}


def with_methods(names):
    found = dict(names)
    for name, value in names.items():
        members = inspect.getmembers(value, inspect.isfunction) if inspect.isclass(value) else []
        for member, method in members:
            if not member.startswith("_") and method.__module__.startswith("redstring"):
                found[f"{name}.{member}"] = method
    return found


def is_error(value):
    return inspect.isclass(value) and issubclass(value, Exception)


PUBLIC = public_names()
RESULTS = {"Store", "redstring.Graph", "theory.Strengths"}  # users get these, and do not make them
RESULTS |= {
    f"redstring.{name}"
    for name in ("Answer", "Call", "DocumentGraph", "Gold", "Plan", "PlannedChunk", "Triple")
}
CALLED = {name: value for name, value in PUBLIC.items() if name not in RESULTS and not is_error(value)}
WITH_EXAMPLES = {
    name: value for name, value in with_methods(PUBLIC).items() if ">>>" in (value.__doc__ or "")
}


@pytest.mark.parametrize("name", CALLED)
def test_each_keyword_is_named_and_explained(name):
    text = inspect.getdoc(CALLED[name])
    for parameter in inspect.signature(CALLED[name]).parameters.values():
        assert parameter.kind != parameter.VAR_KEYWORD
        assert re.search(rf"^\s+\*?{parameter.name}: \S", text, re.MULTILINE), parameter.name
    assert name in WITH_EXAMPLES


@pytest.mark.parametrize("name", WITH_EXAMPLES)
async def test_the_example_runs(name, tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    namespace = {"rs": rs}
    for example in doctest.DocTestParser().get_examples(WITH_EXAMPLES[name].__doc__):
        result = eval(compile(example.source, name, "single", ast.PyCF_ALLOW_TOP_LEVEL_AWAIT), namespace)
        if inspect.iscoroutine(result):
            await result
        shown = capsys.readouterr().out
        flags = doctest.ELLIPSIS | doctest.NORMALIZE_WHITESPACE
        assert not example.want or doctest.OutputChecker().check_output(example.want, shown, flags), shown
    plt.close("all")
