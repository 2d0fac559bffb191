"""The part of the Tuner in which a user judges pairs of spellings."""

from html import escape

import ipywidgets as widgets

from redstring import Graph, Overrides

from .drift import list_variant_pairs
from .plot import pages

MOST_PAIRS = 300
WIDE = {"width": "844px", "max_width": "98%"}


class PairJudge(widgets.VBox):
    """Lists a graph's variant pairs with their passages. Its two buttons collect `overrides`."""

    def __init__(self) -> None:
        self.overrides = Overrides()
        self.graph = Graph()
        self.pair = widgets.Dropdown(description="drifting pair", layout=WIDE)
        self.passages = widgets.HTML(layout=WIDE)
        self.said = widgets.HTML()
        self.same = widgets.Button(description="same", disabled=True)
        self.different = widgets.Button(description="different", disabled=True)
        self.pair.observe(self._show_pair, "value")
        self.same.on_click(self._decide)
        self.different.on_click(self._decide)
        super().__init__([self.pair, self.passages, widgets.HBox([self.same, self.different, self.said])])

    def list_pairs(self, graph: Graph | None) -> None:
        self.graph = graph or Graph()
        spelled = {}
        nodes: dict[str, set[str]] = {}  # the entities that each spelling became
        for part in self.graph.parts:
            for entity in part.entities:
                spelled[entity.name.lower()] = entity.name
                nodes.setdefault(entity.name.lower(), set()).add(self.graph.heads.get(entity.id, entity.id))
        pairs = list_variant_pairs(spelled)
        heading = f"{len(pairs)} in the nearest measured run: pick one" if graph else "this run has no graph"
        if len(pairs) > MOST_PAIRS:
            heading += f" of the first {MOST_PAIRS}"
        options: list[tuple[str, tuple[str, ...]]] = [(heading, ())]
        for a, b in pairs[:MOST_PAIRS]:
            fate = "joined" if nodes[a] & nodes[b] else "left apart"
            options.append((f"{spelled[a]}  /  {spelled[b]}  ({fate})", (spelled[a], spelled[b])))
        self.pair.options = options
        self.pair.index = 0

    def _show_pair(self, change: object) -> None:
        for button in (self.same, self.different):
            button.disabled = not self.pair.value
        self.passages.value = pages.passages(self.graph, *self.pair.value).html if self.pair.value else ""

    def _decide(self, button: widgets.Button) -> None:
        pair = self.pair.value
        decision = Overrides(same=[pair]) if button is self.same else Overrides(different=[pair])
        self.overrides = decision.added(self.overrides.listed)
        counts = f"{len(self.overrides.same)} same and {len(self.overrides.different)} different"
        decided = escape(f"{' and '.join(pair)}: {button.description}.")
        self.said.value = (
            f"<span {pages.NO_MATHS}>{decided} <code>tuner.overrides</code> has {counts}.</span>"
        )
