"""What English says about names. Consolidation reaches it through `read_names` and `identify`."""

from .identity import Identity, identify
from .parts import Name, Proposal
from .reading import read_names

__all__ = ["Identity", "Name", "Proposal", "identify", "read_names"]
