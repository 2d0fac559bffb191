"""Pictures of studies and graphs. See docs/sweeps.md.

Each matplotlib plot takes and returns an `ax`, and leaves the global style alone. `chunk`, `explore` and
`passages` give a page for a notebook to show.
"""

from .argument_map import arguments, arguments_data
from .calls import timeline, timeline_data
from .entities import graph, spellings, spellings_data
from .pages import chunk, explore, passages
from .studies import coverage, drift, drift_data, facts, heatmap, measure, tradeoff, tradeoff_data
from .style import save

__all__ = [
    "arguments", "arguments_data", "chunk", "coverage", "drift", "drift_data", "explore", "facts", "graph",
    "heatmap", "measure", "passages", "save", "spellings", "spellings_data", "timeline", "timeline_data",
    "tradeoff", "tradeoff_data",
]  # fmt: skip
