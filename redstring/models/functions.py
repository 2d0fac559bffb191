"""A user's own function as a model: calling it, and telling whether it has changed."""

import contextvars
import inspect
import re
from collections.abc import Callable
from typing import Any

from ..errors import InputError, ModelError
from ..records import make_id
from ..tasks import abandonable
from .base import BadReply, Busy, Server, Transient
from .fingerprint import fingerprint
from .retry import fault_of_status

# Each vendor has classes of its own for these, and they have only their names in common.
TIMEOUTS = re.compile("Timeout|DeadlineExceeded")
LOST_CONNECTIONS = re.compile("Connect|NetworkError|RemoteProtocolError")


def check_function(function: object, name: object, arguments: str) -> None:
    if not callable(function):
        raise InputError(f"the model must be a function of {arguments}, not {type(function).__name__}")
    if name is not None and not (isinstance(name, str) and name.strip()):
        raise InputError(f"name must be some text, not {name!r}")


def describe_function(function: Callable[..., Any], name: str | None, kind: str) -> Server:
    """Only a function that the user has named has an identity, under which its results are kept."""
    if name:
        return Server(name, kind, identity=make_id(kind, name, fingerprint(function)))
    return Server(getattr(function, "__name__", type(function).__name__), kind)


async def call(function: Callable[..., Any], *arguments: Any) -> Any:
    """The result of a plain or async function. What it raises becomes the `ModelError` that retries go by.

    A plain function gets a thread of its own, so that any number of calls overlap.
    """

    def begin() -> Any:
        try:
            return context.run(function, *arguments)
        except (StopIteration, SystemExit) as error:  # which a future cannot carry
            raise _fault(error) from error

    context = contextvars.copy_context()
    try:
        result = begin() if inspect.iscoroutinefunction(function) else await abandonable(begin)
        return await result if inspect.isawaitable(result) else result
    except ModelError:
        raise
    except Exception as error:
        raise _fault(error) from error


def _fault(error: BaseException) -> ModelError:
    message = " ".join(str(error).split())[:300]
    said = f"the model's function raised {type(error).__name__}: {message}".removesuffix(": ")
    response = getattr(error, "response", None)
    status = getattr(error, "status_code", None) or getattr(response, "status_code", None)
    headers = getattr(response, "headers", None) or getattr(error, "headers", None)
    if status in (401, 404):
        return ModelError(f"{said}; check its key, its address and the model's name")
    if isinstance(status, int) and (fault := fault_of_status(said, status, str(error), headers)):
        return fault
    classes = " ".join(kind.__name__ for kind in type(error).__mro__)
    if TIMEOUTS.search(classes):
        return Busy(said)
    return Transient(said) if LOST_CONNECTIONS.search(classes) else BadReply(said)
