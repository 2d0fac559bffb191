"""Phases 3 to 6: from entities to claims, communities and argument strength. See docs/theory.md."""

from .functions import describe_entities, fuse, infer_relations, mine_arguments, weigh
from .hypotheses import contested, disagreements, unsupported
from .relations import candidates
from .strengths import Strengths, argument_strengths

__all__ = [
    "Strengths", "argument_strengths", "candidates", "contested", "describe_entities", "disagreements",
    "fuse", "infer_relations", "mine_arguments", "unsupported", "weigh",
]  # fmt: skip
