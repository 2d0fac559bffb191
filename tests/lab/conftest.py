import asyncio
import os
import shutil

import matplotlib.pyplot as plt
import pytest

import redstring as rs

from ..scripted import story


@pytest.fixture(autouse=True)
def close_figures():
    yield
    plt.close("all")


@pytest.fixture
def sweep(server):
    """Sweep a story of four short paragraphs with the scripted server."""

    def sweep(**settings):
        defaults = {"model": rs.Endpoint(server.url), "overlap": 0, "progress": False}
        return rs.sweep(rs.Document(story(4)), **defaults | settings)

    return sweep


@pytest.fixture(scope="module")
def rules_study():
    grid = {"chunk_size": [3000, 1000], "concurrency": [8, 1], "repeats": 2, "gold": rs.sample.key()}
    return asyncio.run(rs.sweep(rs.sample.document(), model=rs.RuleModel(), progress=False, **grid))


@pytest.fixture
async def page():
    """A page in headless Chromium. Without one the test is skipped, except in CI."""
    from playwright.async_api import async_playwright

    program = next(filter(None, map(shutil.which, ("chromium", "chromium-browser", "google-chrome"))), None)
    if not program:
        (pytest.fail if os.environ.get("CI") else pytest.skip)("Chromium is not on the PATH")
    async with async_playwright() as playwright:
        browser = await playwright.chromium.launch(executable_path=program)
        page = await browser.new_page(viewport={"width": 1300, "height": 1000})
        page.set_default_timeout(60_000)
        yield page
        await browser.close()
