"""The manual's examples run, and its links lead somewhere."""

import ast
import inspect
import re
from pathlib import Path

import matplotlib.pyplot as plt
import pytest

ROOT = Path(__file__).parents[1]


@pytest.mark.parametrize("page", ["extraction", "models", "sweeps", "consolidation"])
async def test_the_examples_run(page, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    blocks = re.findall(r"```python\n(.*?)```", (ROOT / "docs" / f"{page}.md").read_text("utf-8"), re.DOTALL)
    assert blocks
    result = eval(compile("\n".join(blocks), page, "exec", ast.PyCF_ALLOW_TOP_LEVEL_AWAIT), {})
    if inspect.isawaitable(result):
        await result
    plt.close("all")


def test_links_lead_to_files():
    pages = [ROOT / "README.md", *ROOT.glob("docs/**/*.md")]
    links = [
        page.parent / to
        for page in pages
        for to in re.findall(r"\]\((?!https:)([^)#]+)", page.read_text("utf-8"))
    ]
    assert links and not [link for link in links if not link.exists()]
