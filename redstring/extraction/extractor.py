"""The seam between the wavefront and whatever reads a chunk."""

import re
from abc import ABC, abstractmethod
from collections import Counter
from collections.abc import AsyncIterator
from dataclasses import dataclass, field

from ..models.base import Model, Server, Session
from ..models.caller import Caller
from ..settings import Settings
from .findings import Findings
from .passage import Passage

HOPELESS = 4  # a build stops once this many chunks, or its whole first batch, have all failed alike
_DETAILS = re.compile(r"""\S*\d\S*|: ['"].*""")  # what differs between two errors of one kind


class Extractor(ABC):
    """Turns a chunk and its carryover into findings."""

    session: Session | None = None  # a language model's, which the judge and the theory phases also ask
    uses_spots = False  # whether it reads the names that the rules spot in the whole document
    uses_cache = True

    @abstractmethod
    def describe(self) -> Server:
        """Its name and limits."""

    @abstractmethod
    def extract(self, passage: Passage, run: Run) -> AsyncIterator[Findings]:
        """What each call finds, as it comes. The run's `caller` limits, retries and logs the calls.

        A `CallFailed` fails this chunk alone, and what was found before it is kept.
        """


AnyModel = Model | Extractor  # what `model=` takes: a language model, or something else that reads


@dataclass
class Run:
    """One build's connection to its model. `server` is the extractor as it was when the build began."""

    model: AnyModel
    extractor: Extractor
    server: Server
    settings: Settings
    caller: Caller
    stopped: str = ""  # why no further call is made
    first_errors: list[str] = field(default_factory=list)  # of the first chunks, "" for each that had none
    phase_calls: Counter[str] = field(default_factory=Counter)  # `max_calls` holds across a corpus's batches

    @property
    def session(self) -> Session | None:
        return self.extractor.session

    @property
    def label(self) -> str:
        """What read the documents, as a graph records it."""
        return f"{self.server.name}, {self.settings.replies} replies" if self.session else self.server.name

    @property
    def provenance(self) -> dict[str, object]:
        """The model and the settings of extraction, with a function given by its name."""
        used = {
            name: getattr(value, "__name__", value) for name, value in self.settings.of_extraction.items()
        }
        used |= {name: type(value).__name__ for name, value in used.items() if callable(value)}
        return {"model": self.server.name, "server": self.server.kind, "slots": self.server.slots, **used}

    def stop_if_hopeless(self, error: str) -> None:
        """Note how a chunk ended, and stop if the first chunks have all failed in the same way."""
        enough = max(HOPELESS, self.settings.concurrency)
        if self.stopped or len(self.first_errors) == enough:
            return
        self.first_errors.append(error)
        kinds = {_DETAILS.sub("", earlier) for earlier in self.first_errors}
        if error and len(self.first_errors) == enough and len(kinds) == 1:
            self.stopped = f"the first {enough} chunks all failed, so no more were asked: {error}"
