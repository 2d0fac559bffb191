"""The manual's examples run, and its links lead somewhere."""

import ast
import inspect
import os
import re
from importlib.util import find_spec
from pathlib import Path

import matplotlib.pyplot as plt
import pytest
from aiohttp import web

import redstring as rs

from .scripted import honest

ROOT = Path(__file__).parents[1]
SPACY_MODEL = Path.home() / ".cache" / "redstring" / "spacy"  # where .ci/run puts it


def whole_reply(call):
    return web.json_response({"choices": [{"message": {"content": honest(call)}}]})


@pytest.mark.parametrize(
    "page", sorted(page.stem for page in ROOT.glob("docs/*.md") if "```python" in page.read_text("utf-8"))
)
async def test_the_examples_run(page, tmp_path, monkeypatch, server):
    monkeypatch.chdir(tmp_path)
    server.answer = whole_reply
    monkeypatch.setenv("OPENAI_BASE_URL", server.url)
    monkeypatch.setenv("OPENAI_API_KEY", "none")
    monkeypatch.syspath_prepend(SPACY_MODEL)
    text = (ROOT / "docs" / f"{page}.md").read_text("utf-8")
    blocks = re.findall(r"```python\n(.*?)```", text, re.DOTALL)
    if not find_spec("en_core_web_sm") and not os.environ.get("CI"):
        blocks = [block for block in blocks if "en_core_web_sm" not in block]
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


def anchors(page):
    headings = re.findall(r"^#+ (.*)", page.read_text("utf-8"), re.MULTILINE)
    return {re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings}


def test_links_lead_to_files_and_headings():
    broken = []
    for page in [ROOT / "README.md", *ROOT.glob("docs/**/*.md"), *ROOT.glob("bench/*.md")]:
        for file, heading in re.findall(r"\]\((?!https:)([^)#]*)#?([^)]*)\)", page.read_text("utf-8")):
            target = page.parent / file if file else page
            if not target.exists() or (heading and heading not in anchors(target)):
                broken.append(f"{page.name}: {file}#{heading}")
    assert not broken
