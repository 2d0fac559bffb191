"""The seam between the schedule and whatever reads a chunk."""

from abc import ABC, abstractmethod
from collections.abc import AsyncIterator
from dataclasses import dataclass

from ..models.base import Model, Server
from ..models.caller import Caller
from ..settings import Settings
from .findings import Findings
from .passage import Passage


@dataclass(frozen=True)
class Context:
    """What every chunk of a build is read with. `server` is the extractor as it was when the build began."""

    settings: Settings
    caller: Caller
    server: Server


class Extractor(ABC):
    """Turns a chunk and its carryover into findings."""

    @abstractmethod
    def describe(self) -> Server:
        """Its name and limits."""

    @abstractmethod
    def extract(self, passage: Passage, context: Context) -> AsyncIterator[Findings]:
        """What each call finds, as it comes. The context's `caller` limits, retries and logs the calls.

        A `CallFailed` fails this chunk alone, and what was found before it is kept.
        """


AnyModel = Model | Extractor  # what `model=` takes: a language model, or something else that reads
