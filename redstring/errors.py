"""The errors that redstring raises. Each message is one line that says what to change."""

import logging
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import Any

log = logging.getLogger("redstring")


class RedstringError(Exception):
    """The base of every error that redstring raises on purpose."""


class InputError(RedstringError, ValueError):
    """A file or setting that cannot be used."""


class ModelError(RedstringError):
    """A model that cannot be reached, or a call that gave no usable reply."""


class StoreError(RedstringError):
    """A store that cannot be opened, or a write or query that it refused."""


class BuildError(ModelError):
    """Some chunks failed. `graph` holds what finished, and `graph.chunks` each reason."""

    def __init__(self, message: str, graph: Any = None) -> None:
        super().__init__(message)
        self.graph = graph


def check_failures(failures: str, allow_partial: bool, graph: Any = None) -> None:
    """What failed is a `BuildError`, or a warning if a partial graph is allowed."""
    if failures and not allow_partial:
        raise BuildError(failures, graph)
    if failures:
        log.warning(f"The graph is partial: {failures}")


@contextmanager
def on_interrupt(advice: Callable[[], str]) -> Iterator[None]:
    """Have an interrupt shown as one line, in a notebook and by the command. It is raised all the same."""
    try:
        yield
    except BaseException as error:
        if not isinstance(error, Exception):
            line = f"Interrupted. {advice()}"
            # Under nest-asyncio, what reaches the notebook is the KeyboardInterrupt behind the cancellation.
            for shown in (error, error.__context__):
                if shown:
                    shown._render_traceback_ = lambda: [line]  # type: ignore[attr-defined]  # IPython's hook
        raise


def require_count(name: str, value: object, minimum: int = 1) -> None:
    """Refuse a setting that is not a whole number of at least `minimum`."""
    if isinstance(value, bool) or not hasattr(value, "__index__") or value.__index__() < minimum:
        raise InputError(f"{name} must be a whole number of at least {minimum}, not {value!r}")
