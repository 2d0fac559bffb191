"""Which names are one entity. Rules decide first; their decisions are then applied in a fixed order."""

from .corpus import link_documents
from .document import consolidate, group_names
from .doubts import doubtful_pairs, unclear_pairs

__all__ = ["consolidate", "doubtful_pairs", "group_names", "link_documents", "unclear_pairs"]
