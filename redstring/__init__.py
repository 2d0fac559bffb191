"""Turn long documents into a knowledge graph with a language model, and measure naming drift."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from . import sample, theory
    from .build import build_corpus, build_graph, plan
    from .consolidation import Overrides, group_names
    from .errors import BuildError, InputError, ModelError, RedstringError, StoreError
    from .extraction.pipeline import ExtractionPipeline
    from .extraction.rules import RuleModel
    from .graph import Graph
    from .lab import plot
    from .lab.drift import variant_pairs
    from .lab.grading import grade, read_gold
    from .lab.simulator import Simulator
    from .lab.study import Study
    from .lab.sweep import sweep
    from .lab.tuner import Tuner
    from .limiter import CallLimiter
    from .models.embedding import EmbeddingModel
    from .models.endpoint import Endpoint
    from .models.local import LocalModel
    from .records import Document
    from .store import GraphWriter, open_store
    from .theory.strengths import argument_strengths

# Each name is imported on first use, which keeps `import redstring` and `redstring --help` quick.
_HOMES = {
    "build": "build_corpus build_graph plan",
    "consolidation": "Overrides group_names",
    "errors": "BuildError InputError ModelError RedstringError StoreError",
    "extraction.pipeline": "ExtractionPipeline",
    "extraction.rules": "RuleModel",
    "graph": "Graph",
    "lab.drift": "variant_pairs",
    "lab.grading": "grade read_gold",
    "lab.simulator": "Simulator",
    "lab.study": "Study",
    "lab.sweep": "sweep",
    "lab.tuner": "Tuner",
    "limiter": "CallLimiter",
    "models.embedding": "EmbeddingModel",
    "models.endpoint": "Endpoint",
    "models.local": "LocalModel",
    "records": "Document",
    "store": "GraphWriter open_store",
    "theory.strengths": "argument_strengths",
}
_MODULES = {"plot": "lab.plot", "sample": "sample", "theory": "theory"}
__all__ = [
    "BuildError", "CallLimiter", "Document", "EmbeddingModel", "Endpoint", "ExtractionPipeline", "Graph",
    "GraphWriter", "InputError", "LocalModel", "ModelError", "Overrides", "RedstringError", "RuleModel",
    "Simulator", "StoreError", "Study", "Tuner", "argument_strengths", "build_corpus", "build_graph", "grade",
    "group_names", "open_store", "plan", "plot", "read_gold", "sample", "sweep", "theory", "variant_pairs",
]  # fmt: skip


def __getattr__(name: str) -> Any:
    if name in _MODULES:
        return import_module(f".{_MODULES[name]}", __name__)
    for home, names in _HOMES.items():
        if name in names.split():
            return getattr(import_module(f".{home}", __name__), name)
    raise AttributeError(f"module 'redstring' has no attribute {name!r}")


def __dir__() -> list[str]:
    return __all__
