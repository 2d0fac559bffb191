"""One phase's calls to its model, under a cap."""

from collections.abc import Callable, Coroutine, Sequence
from dataclasses import dataclass, field
from functools import partial
from typing import Any

from more_itertools import chunked

from ..calls import Call
from ..errors import check_failures, log
from ..extraction.extractor import Run
from ..graph import Graph
from ..models.base import CallFailed, Transient, Unreachable
from ..models.questions import Question, ask_numbered
from ..progress import bar
from ..records import make_id
from ..tasks import together

BATCH = 8  # questions in a call


@dataclass
class Asker:
    """`left` is how many more calls the phase may make. `failures` are the reasons why some had no answer."""

    run: Run
    phase: str
    left: int
    progress: bool = False
    failures: list[str] = field(default_factory=list)
    skipped: int = 0
    undone: str = ""  # what the calls that were skipped would have done
    is_full: bool = False  # whether the phase had questions for all the calls that it was allowed

    @property
    def by_rules(self) -> bool:
        """Whether there is no language model, so that each question gets the answer that came with it."""
        return self.run.session is None

    @property
    def stamp(self) -> str:
        """A hash of the model, for results that are kept one by one."""
        return make_id(self.run.server.identity, self.run.settings.repeat)[:12]

    def has_paid(self, stamp: str) -> bool:
        """Whether a result with this stamp need not be asked for again."""
        return bool(stamp == self.stamp and self.run.server.identity and self.run.settings.cache)

    async def each[T](self, calls: Sequence[Callable[[], Coroutine[Any, Any, T]]]) -> list[T | None]:
        """Make as many of these calls as the cap allows. One that fails or is not made gives None."""
        made = calls[: self.left]
        unmade = len(calls) - len(made)
        self.left -= len(made)
        self.skipped += unmade

        async def one(call: Callable[[], Coroutine[Any, Any, T]]) -> T | None:
            try:
                return await call()
            except (CallFailed, Transient) as error:
                if isinstance(error, Unreachable):
                    raise
                self.failures.append(str(error))
                return None
            finally:
                shown.update()

        is_hidden = not (self.progress and made)
        with bar(total=len(made), desc=self.phase.title(), unit="call", disable=is_hidden) as shown:
            return await together(map(one, made)) + [None] * unmade

    async def answers(
        self, instructions: str, questions: Sequence[Question], undone: str = ""
    ) -> list[str | None]:
        """An answer to each question, in batches and in order. `undone` names what the cap leaves out."""
        if undone:
            self.undone = f", which leaves {len(questions) - self.left * BATCH} {undone}: raise max_calls"
        self.is_full = len(questions) >= self.left * BATCH
        batches = list(chunked(questions, BATCH))
        found = await self.each([partial(self._ask, instructions, batch) for batch in batches])
        answered = (answers or [None] * len(batch) for answers, batch in zip(found, batches, strict=True))
        return [answer for answers in answered for answer in answers]

    async def _ask(self, instructions: str, questions: Sequence[Question]) -> list[Any]:
        run = self.run
        if run.session is None:
            return [question.by_rule for question in questions]
        about = Call("", None, self.phase)
        return await ask_numbered(
            run.caller, run.session, about, instructions, questions, run.settings.repeat
        )

    def report(self, graph: Graph) -> None:
        """Failed calls are a `BuildError`, or a warning if that is allowed. A cap that bit is a warning."""
        if self.failures:
            said = f"{len(self.failures)} call(s) of the {self.phase} phase failed: {self.failures[0]}"
            check_failures(said, self.run.settings.allow_partial, graph)
        if self.skipped:
            log.warning(
                f"the {self.phase} phase reached its cap with {self.skipped} call(s) unmade{self.undone}"
            )


def clipped(text: str, limit: int = 400) -> str:
    """A passage on one line, short enough that a batch of them fits a small context."""
    line = " ".join(text.split())
    return line if len(line) <= limit else f"{line[: limit // 2]} … {line[-limit // 2 :]}"
