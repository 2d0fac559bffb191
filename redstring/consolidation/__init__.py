"""Which names are one entity. Rules decide first; their decisions are then applied in a fixed order."""

from .corpus import link_documents
from .document import consolidate, group_names, unclear_pairs
from .overrides import Overrides

__all__ = ["Overrides", "consolidate", "group_names", "link_documents", "unclear_pairs"]
