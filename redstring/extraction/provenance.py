"""What a graph records of how it was made. It names the model, but never its address, key or headers."""

import json
from collections.abc import Collection
from importlib.metadata import version
from typing import Any

from ..metadata import plain_value
from ..models.sampling import ServedModel
from ..records import make_id
from .extractor import Run

VERSION = version("redstring-lab")
LONGEST_LIST = 200  # each stored document has a copy, so a longer one is given by its length and hash
OF_A_PHASE = {"relations": ["relations"], "communities": ["seed"], "strengths": ["semantics", "base"]}


def provenance_of(run: Run, phase: str = "") -> str:
    """The model, version and settings of extraction, or of a theory phase, as JSON."""
    if phase:
        names = ["max_calls", "repeat", *OF_A_PHASE.get(phase, ())]
        settings = {name: getattr(run.settings, name) for name in names}
    else:
        settings = {name: value for name, value in run.provenance.items() if name != "model"}
    settings = {name: _short(value) for name, value in settings.items()}
    if isinstance(run.model, ServedModel):
        sampling = {
            name: getattr(run.model, name) for name in ("temperature", "seed", "effort", "max_tokens")
        }
        # An option that is text may be a key.
        numbers = {name: value for name, value in run.model.options.items() if isinstance(value, int | float)}
        settings["sampling"] = sampling | numbers
    made = {"model": run.server.name, "version": VERSION, "settings": settings}
    return json.dumps(made, default=lambda value: plain_value(value, other=str))


def _short(value: Any) -> Any:
    if isinstance(value, Collection) and not isinstance(value, str) and len(value) > LONGEST_LIST:
        return f"{len(value)} items, with the hash {make_id(value)[:12]}"
    return value
