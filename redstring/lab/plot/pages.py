"""Views that a notebook shows as HTML. All text in them is escaped."""

import json
import os
from base64 import b64encode
from dataclasses import dataclass
from html import escape
from importlib.resources import files
from io import BytesIO
from pathlib import Path

import numpy as np
from matplotlib.colors import to_hex, to_rgb
from matplotlib.figure import Figure

from redstring import Graph, InputError
from redstring.tools import normalise, require_count, write_whole

from .entities import best_connected, graph as draw_graph, part_of, type_styles
from .style import ORANGE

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


def _mark(text: str, colour: str, tooltip: str = "") -> str:
    # Both colours are fixed, so that it reads in any theme, whichever styles a notebook lets through.
    tint = to_hex(tuple(0.75 + 0.25 * np.array(to_rgb(colour))))
    look = f"background-color:{tint};color:#000000;border-bottom:2px solid {colour}"
    return f'<mark style="{look}" title="{escape(tooltip)}">{escape(text)}</mark>'


def _columns(*columns: str) -> str:
    cells = "".join(f'<div style="flex:1;min-width:0">{column}</div>' for column in columns)
    return f'<div {NO_MATHS} style="display:flex;gap:1.5em">{cells}</div>'


def _section(heading: str, html: str) -> str:
    return f'<b>{escape(heading)}</b><div style="{BOX};margin-bottom:.7em">{html}</div>'


def _folded(heading: str, text: str) -> str:
    return f"<details><summary>{heading}</summary>{_section('', escape(text))}</details>"


def chunk(graph: Graph, index: int, document: str | None = None) -> Page:
    """A chunk's text with its mentions highlighted, beside what it was told and what it replied.

    Args:
        graph: A build's graph.
        index: Which chunk, counting from 0.
        document: The source of a document, if not the first.

    >>> rs.plot.chunk(await rs.build_graph(rs.sample.document(2000), model=rs.RuleModel()), 0)
    <Page: chunk 0>
    """
    part = part_of(graph, document)
    require_count("a chunk's index", index, 0)
    chunks = {chunk.index: chunk for chunk in part.chunks}  # a topic's graph has only some
    if index not in chunks:
        raise InputError(f"there is no chunk {index}: the last is {max(chunks, default=-1)}")
    entities = {entity.id: entity for entity in part.entities}
    looks = type_styles(entity.type for entity in part.entities)
    text = part.document.text
    position = chunks[index].start
    end = chunks[index].end
    marked = ""
    key = {}
    # Of two mentions that overlap, the first and longer is shown.
    for mention in sorted(part.mentions, key=lambda m: (m.start, -m.end)):
        if position <= mention.start and mention.end <= end:
            entity = entities[mention.entity_id]
            colour = looks[entity.type]["color"]
            marked += escape(text[position : mention.start])
            marked += _mark(text[mention.start : mention.end], colour, f"{entity.name} ({entity.type})")
            key[entity.type] = _mark(entity.type, colour)
            position = mention.end
    marked = _section(f"Chunk {index}", marked + escape(text[position:end])) + " ".join(sorted(key.values()))

    calls = [call for call in graph.call_log if (call.document, call.chunk) == (part.document.source, index)]
    said = "This graph has no record of its calls."
    if calls:
        told = [f"{name} ({type})" for name, type in calls[0].carryover]
        said = _section(f"It was told {len(told)} names", escape("; ".join(told)))
        said += _folded("The whole prompt", calls[0].system)
    for call in calls:
        cached = ", from the cache" if call.cached else ""
        heading = f"The reply from {part.model} ({call.kind}, {call.outcome}{cached})"
        said += _section(heading, escape(call.reply or call.error))
        if call.dropped:
            said += _folded(f"{len(call.dropped)} dropped", "\n".join(map(": ".join, call.dropped)))
    return Page(f"chunk {index}", _columns(marked, said))


def passages(graph: Graph, *names: str, limit: int = 3) -> Page:
    """Side by side, the first passages in which each of these names was extracted.

    Args:
        graph: A build's graph.
        names: Names as they were extracted, in any case.
        limit: How many passages for each.

    >>> rs.plot.passages(await rs.build_graph(rs.sample.document(2000), model=rs.RuleModel()), "Marit Ellery")
    <Page: passages of Marit Ellery>
    """
    require_count("limit", limit)
    columns = []
    for name in names:
        quotes = []
        heads = set()
        for part in graph.parts:
            text = part.document.text
            ids = {entity.id for entity in part.entities if normalise(entity.name) == normalise(name)}
            numbers = {chunk.id: chunk.index for chunk in part.chunks}
            heads |= {graph.heads.get(id) for id in ids}
            for m in part.mentions:
                if m.entity_id in ids:
                    before = escape(text[max(0, m.start - 110) : m.start])
                    after = escape(text[m.end : m.end + 110])
                    mark = _mark(text[m.start : m.end], ORANGE, name)
                    quotes.append(f"<i>chunk {numbers[m.chunk_id]}:</i> …{before}{mark}{after}…")
        if not quotes:
            raise InputError(f"no entity was extracted as {name!r}")
        joined = "".join(f", joined to {e.name}" for e in graph.joined_entities if e.id in heads)
        columns.append(_section(f"{name}: {len(quotes)} mention(s){joined}", "<br><br>".join(quotes[:limit])))
    return Page(f"passages of {' and '.join(names)}", _columns(*columns))


def explore(graph: Graph, limit: int = 80, *, colour: str = "type", level: int = 0) -> Page:
    """The best-connected entities, to drag and zoom. A search or a click reaches every entity and fact.

    Args:
        graph: A build's graph.
        limit: How many entities to draw.
        colour: "type", or "community" for a graph that has communities.
        level: Which communities: 0 is the coarsest.

    >>> graph = await rs.build_graph(rs.sample.document(2000), model=rs.RuleModel())
    >>> rs.plot.explore(graph).save("graph.html")
    """
    ranked, whole = best_connected(graph, limit, colour, level)
    title = f"{len(ranked)} of {len(whole)} entities"
    numbers = {id: number for number, id in enumerate(dict.fromkeys([*ranked, *whole]))}
    facts = whole.edges(data=True)
    data = {
        "title": f"{title}, read by {graph.read_by}",
        "nodes": [whole.nodes[id] for id in numbers],
        "edges": [
            [numbers[a], numbers[b], fact["predicate"], fact["sentence"] or "Added by you."]
            for a, b, fact in facts
        ],
    }
    template = files(__package__).joinpath("explore.html").read_text(encoding="utf-8")
    page = escape(template.replace("DATA", json.dumps(data).replace("<", r"\u003c")))
    cover = "position:absolute;inset:0;width:100%;height:100%;border:1px solid #ccc;box-sizing:border-box"
    frame = f'<iframe sandbox="allow-scripts" style="{cover}" srcdoc="{page}"></iframe>'

    # A notebook that was saved and is not yet trusted loses the frame, which uncovers this picture.
    figure = Figure((10, 6), layout="constrained")
    draw_graph(graph, min(limit, 20), figure.subplots(), colour=colour, level=level)
    png = BytesIO()
    figure.savefig(png, dpi=90)
    picture = f'<img alt="The graph" src="data:image/png;base64,{b64encode(png.getvalue()).decode()}">'
    look = "position:relative;height:560px;overflow:hidden"
    return Page(title, f'<div style="{look}">{picture}{frame}</div>')
