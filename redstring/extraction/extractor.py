"""The seam between the schedule and whatever reads a chunk."""

from abc import ABC, abstractmethod
from collections.abc import AsyncIterator

from ..models.base import Server
from ..models.caller import Caller
from .findings import Findings
from .passage import Passage
from .settings import Settings


class Extractor(ABC):
    """Turns a chunk and its carryover into findings. `server` names it, and gives its limits."""

    server: Server

    @abstractmethod
    def extract(self, passage: Passage, settings: Settings, caller: Caller) -> AsyncIterator[Findings]:
        """What each call finds, as it comes. Calls go through `caller`, which limits, retries and logs them.

        A `CallFailed` fails this chunk alone, and what was found before it is kept.
        """
