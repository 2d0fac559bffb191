"""All that knows English: the spotter, the linking rules and their word lists."""

from .names.identity import Identity, identify
from .names.parts import ParsedName, Proposal
from .names.reading import read_names

__all__ = ["Identity", "ParsedName", "Proposal", "identify", "read_names"]
