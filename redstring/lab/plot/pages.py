"""Views that a notebook shows as HTML. All text in them is escaped."""

from __future__ import annotations

import json
import os
from collections.abc import Iterable
from dataclasses import dataclass
from html import escape
from importlib.resources import files
from pathlib import Path

from ...errors import InputError, require_count
from ...export import write_whole
from ...graph import Graph
from ...records import normalise
from .style import best_connected, colouring, part_of, type_styles

BOX = "white-space:pre-wrap;overflow-wrap:anywhere;max-height:26em;overflow:auto;line-height:1.5"
# JupyterLab typesets what is between dollar signs, unless it is in an element of these classes.
NO_MATHS = 'class="mathjax_ignore tex2jax_ignore"'


@dataclass(frozen=True, repr=False)
class Page:
    """HTML that a notebook shows, and that `save` writes to a file."""

    title: str
    html: str

    def _repr_html_(self) -> str:
        return self.html

    def save(self, path: str | os.PathLike[str]) -> None:
        page = f'<!doctype html><meta charset="utf-8"><title>{escape(self.title)}</title>{self.html}'
        write_whole(Path(path).expanduser(), page.encode())

    def __repr__(self) -> str:
        return f"<Page: {self.title}>"


def _marked(text: str, start: int, end: int, marks: Iterable[tuple[int, int, str, str]]) -> str:
    """A span of text with `(start, end, colour, tooltip)` marks. Of two that overlap, the first is shown."""
    pieces = []
    for a, b, colour, tip in sorted(marks, key=lambda mark: (mark[0], -mark[1])):
        if a >= start and b <= end:
            look = f"background:{colour}33;border-bottom:2px solid {colour};color:inherit"
            pieces += [escape(text[start:a]), f'<mark style="{look}" title="{escape(tip)}">']
            pieces.append(f"{escape(text[a:b])}</mark>")
            start = b
    return "".join(pieces) + escape(text[start:end])


def _columns(*columns: str) -> str:
    cells = "".join(f'<div style="flex:1;min-width:0">{column}</div>' for column in columns)
    return f'<div {NO_MATHS} style="display:flex;gap:1.5em">{cells}</div>'


def _section(heading: str, html: str) -> str:
    return f'<b>{escape(heading)}</b><div style="{BOX};margin-bottom:.7em">{html}</div>'


def chunk(graph: Graph, index: int, document: str | None = None) -> Page:
    """A chunk's text with its mentions highlighted, beside what it was told and what it replied."""
    part = part_of(graph, document)
    require_count("a chunk's index", index, 0)
    if index >= len(part.chunks):
        raise InputError(f"there is no chunk {index}: the last is {len(part.chunks) - 1}")
    shown, entities = part.chunks[index], {entity.id: entity for entity in part.entities}
    looks = type_styles(entity.type for entity in part.entities)
    named = [(m, entities[m.entity_id]) for m in part.mentions if shown.start <= m.start < shown.end]
    marks = [(m.start, m.end, looks[e.type][0], f"{e.name} ({e.type})") for m, e in named]
    key = " ".join(
        _marked(t, 0, len(t), [(0, len(t), looks[t][0], "")]) for t in sorted({e.type for _, e in named})
    )
    text = _section(f"Chunk {index}", _marked(part.document.text, shown.start, shown.end, marks)) + key
    calls = [c for c in graph.call_log if (c.document, c.chunk) == (part.document.source, index)]
    said = "" if calls else "This graph has no record of its calls."
    for call in calls[:1]:
        told = "; ".join(f"{name} ({type})" for name, type in call.carryover)
        said += _section(f"It was told {len(call.carryover)} names", escape(told))
        said += f"<details><summary>The whole prompt</summary>{_section('', escape(call.system))}</details>"
    for call in calls:
        heading = (
            f"The reply from {part.model} ({call.kind}, {call.outcome}{', from the cache' * call.cached})"
        )
        said += _section(heading, escape(call.reply or call.error))
        if call.dropped:
            dropped = escape("\n".join(f"{record}: {why}" for record, why in call.dropped))
            said += (
                f"<details><summary>{len(call.dropped)} dropped</summary>{_section('', dropped)}</details>"
            )
    return Page(f"chunk {index}", _columns(text, said))


def passages(graph: Graph, *names: str, limit: int = 3) -> Page:
    """Side by side, the first passages in which each of these names was extracted."""
    require_count("limit", limit)
    columns = []
    for name in names:
        found, heads = [], set()
        for part in graph.parts:
            ids = {entity.id for entity in part.entities if normalise(entity.name) == normalise(name)}
            chunks = {chunk.id: chunk.index for chunk in part.chunks}
            found += [
                (part.document.text, m, chunks[m.chunk_id]) for m in part.mentions if m.entity_id in ids
            ]
            heads |= {graph.heads[id] for id in ids if id in graph.heads}
        if not found:
            raise InputError(f"no entity was extracted as {name!r}")
        quotes = [
            f"<i>chunk {n}:</i> …"
            + _marked(text, max(0, m.start - 110), m.end + 110, [(m.start, m.end, "#E69F00", name)])
            + "…"
            for text, m, n in found[:limit]
        ]
        joined = "".join(f", joined to {e.name}" for e in graph.joined_entities if e.id in heads)
        columns.append(_section(f"{name}: {len(found)} mention(s){joined}", "<br><br>".join(quotes)))
    return Page(f"passages of {' and '.join(names)}", _columns(*columns))


def explore(graph: Graph, limit: int = 80, *, colour: str = "type", level: int = 0) -> Page:
    """The `limit` best-connected entities, to drag, zoom, search, and click for their facts."""
    whole, ranked = best_connected(graph, limit)
    number = {id: n for n, id in enumerate(ranked)}
    groups, looks = colouring(graph, list(number), colour, level)
    shown = ("name", "type", "aliases", "description")
    nodes = [{key: whole.nodes[id][key] for key in shown} | {"group": groups[id]} for id in number]
    title = f"{len(nodes)} of {len(whole)} entities"
    data = {
        "title": f"{title}, read by {graph.read_by}",
        "nodes": nodes,
        "colours": {groups[id]: looks[groups[id]][0] for id in number},
        "edges": [
            [number[a], number[b], fact["predicate"], fact["sentence"]]
            for a, b, fact in whole.edges(number, data=True)
            if b in number
        ],
    }
    template = files(__package__).joinpath("explore.html").read_text(encoding="utf-8")
    page = escape(template.replace("DATA", json.dumps(data).replace("<", r"\u003c")))
    look = "width:100%;height:560px;border:1px solid #ccc"
    return Page(title, f'<div><iframe sandbox="allow-scripts" style="{look}" srcdoc="{page}"></iframe></div>')
