import signal

import matplotlib
import pytest

import redstring as rs
from redstring.models import retry

from .scripted import Scripted, story

matplotlib.use("agg")
# A shell starts a background job with Ctrl-C ignored, and the tests of interrupts would then wait for ever.
signal.signal(signal.SIGINT, signal.default_int_handler)


@pytest.fixture(autouse=True)
def isolated(monkeypatch, tmp_path):
    """No test sees the user's keys or cached replies, and none waits long before a retry."""
    for name in ("REDSTRING_API_KEY", "OPENAI_API_KEY", "OPENAI_BASE_URL"):
        monkeypatch.delenv(name, raising=False)
    monkeypatch.setenv("REDSTRING_CACHE", str(tmp_path / "cache"))
    monkeypatch.setattr(retry, "BACK_OFF", 0.002)


@pytest.fixture
def server():
    with Scripted() as server:
        yield server


@pytest.fixture
def build(server):
    """Build from a text, or from a `story` of so many chunks, with the scripted server as the model."""

    async def build(text, **settings):
        if isinstance(text, int):
            text, settings = story(text), {"chunk_size": 60, "overlap": 0} | settings
        defaults = {"model": rs.Endpoint(server.url), "progress": False, "cache": False}
        return await rs.build_graph(
            rs.Document(text) if isinstance(text, str) else text, **defaults | settings
        )

    return build


def same_graph(a, b):
    return all(
        getattr(a, table).equals(getattr(b, table)) for table in ("entities", "triples", "mentions", "merges")
    )


def facts(graph):
    return set(graph.triples[["source_name", "predicate", "target_name"]].itertuples(index=False, name=None))
