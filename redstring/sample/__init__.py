"""A sample to try things on: model-written fiction, with a model-labelled answer key.

The story is a scientific dispute over why a lake's fishery failed. Its people, places and findings are
invented.
"""

import json
from importlib.resources import files
from pathlib import Path
from typing import Any

from ..errors import require_count
from ..records import Document
from .replay import Replay


def document(characters: int | None = None) -> Document:
    """The sample, or its opening up to the last paragraph end within `characters`.

    The opening is a prefix of the whole text, so the key's offsets hold for it. It has a source of its own,
    so storing it does not replace the whole sample.

    Args:
        characters: The most to give. By default the whole sample.

    >>> rs.sample.document(6000).source
    'opening of the sample (model-written fiction)'
    """
    text = _read("sample.txt")
    if characters is not None:
        require_count("characters", characters, minimum=text.index("\n\n"))
        if characters < len(text):
            end = text.rindex("\n\n", 0, characters + 2)
            return Document(text[:end], source="opening of the sample (model-written fiction)")
    return Document(text, source="sample (model-written fiction)")


def key() -> dict[str, Any]:
    """The model-labelled answer key, with the whole sample as its `text`. Spans are `[start, end)`.

    - `entities`: `id`, `type`, `names` (the main name first) and `mentions`, the spans of those names.
      Pronouns and descriptions are not marked. Two people can share a name.
    - `relations`: `source`, `type`, `target`. Some are read across sentences or from a description.
    - `arguments`: `id`, `role` ("claim" or "premise") and `span`.
    - `argument_links`: `source`, `type` ("support" or "attack"), `target`.

    >>> sorted(rs.sample.key()["entities"][0])
    ['id', 'mentions', 'names', 'type']
    """
    return {**json.loads(_read("key.json")), "text": _read("sample.txt")}


def model() -> Replay:
    """A model that replays what SmolLM3-3B wrote, so that a real model's work can be studied offline.

    It has replies for `document(3400)` with `chunk_size=800` and a `carryover` of "none" or "indexed",
    at any concurrency. It also has the arguments of the report in lesson 8.
    Anything else is a `ModelError`. A replayed reply is never a timing or a repeat.

    >>> text = rs.sample.document(3400)
    >>> graph = await rs.build_graph(text, model=rs.sample.model(), chunk_size=800, carryover="none")
    """
    return Replay(**json.loads(_read("replies.json")))


def abstracts() -> Path:
    """A CSV file of eight model-written abstracts of invented studies, with their titles and years.

    >>> len(rs.read_documents(rs.sample.abstracts()))
    8
    """
    return Path(__file__).with_name("abstracts.csv")


def reviewer() -> Replay:
    """A model that replays model-written replies: the facts of `abstracts()`, and lesson 10's answers.

    They were written for the lesson, and measure no model. Anything else is a `ModelError`.

    >>> graph = await rs.build_graph(rs.sample.abstracts(), model=rs.sample.reviewer())
    """
    return Replay(**json.loads(_read("review.json")))


def _read(name: str) -> str:
    return files(__name__).joinpath(name).read_text(encoding="utf-8").rstrip()
