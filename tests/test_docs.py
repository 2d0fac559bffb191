"""The manual's examples run, and its links lead somewhere."""

import ast
import inspect
import re
from pathlib import Path

import matplotlib.pyplot as plt
import pytest

import redstring as rs

ROOT = Path(__file__).parents[1]


@pytest.mark.parametrize(
    "page", sorted(page.stem for page in ROOT.glob("docs/*.md") if "```python" in page.read_text("utf-8"))
)
async def test_the_examples_run(page, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    text = (ROOT / "docs" / f"{page}.md").read_text("utf-8")
    blocks = re.findall(r"```python\n(.*?)```", text, re.DOTALL)
    Path("labels.jsonl").write_text("".join(re.findall(r"```json\n(.*?)```", text, re.DOTALL)), "utf-8")
    result = eval(compile("\n".join(blocks), page, "exec", ast.PyCF_ALLOW_TOP_LEVEL_AWAIT), {})
    if inspect.isawaitable(result):
        await result
    plt.close("all")
    for cypher in re.findall(r"```cypher\n(.*?)```", text, re.DOTALL):
        async with rs.open_store("graph.db", create=False) as store:
            assert len(await store.query(cypher))


def test_the_api_page_names_every_export():
    page = (ROOT / "docs" / "api.md").read_text("utf-8")
    assert not [name for name in rs.__all__ if f"`{name}`" not in page]


def test_links_lead_to_files():
    pages = [ROOT / "README.md", *ROOT.glob("docs/**/*.md"), *ROOT.glob("bench/*.md")]
    links = [
        page.parent / to
        for page in pages
        for to in re.findall(r"\]\((?!https:)([^)#]+)", page.read_text("utf-8"))
    ]
    assert links and not [link for link in links if not link.exists()]
