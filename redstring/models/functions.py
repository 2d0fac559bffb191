"""A user's own function as a model: calling it, and telling whether it has changed."""

from __future__ import annotations

import contextvars
import inspect
from collections.abc import Callable
from typing import Any

from ..errors import InputError, ModelError
from ..records import make_id
from ..tasks import abandonable
from .base import BadReply, Busy, Server, Transient
from .fingerprint import fingerprint
from .retry import advised_wait, is_out_of_quota

# Each vendor has classes of its own for these, and they have only their names in common.
TIMEOUTS = ("Timeout", "DeadlineExceeded")
LOST_CONNECTIONS = ("Connect", "NetworkError", "RemoteProtocolError")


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
            return function(*arguments)
        except ModelError:
            raise
        except (Exception, SystemExit) as error:
            raise _fault(error) from error

    if inspect.iscoroutinefunction(function):
        result = begin()
    else:
        context = contextvars.copy_context()
        result = await abandonable(lambda: context.run(begin))
    try:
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
    if not isinstance(status, int):
        status = 0
    wait = advised_wait(getattr(response, "headers", None) or getattr(error, "headers", None))
    if status and is_out_of_quota(status, str(error), wait):
        return ModelError(f"{said}; the account is out of quota")
    if status == 401:
        return ModelError(f"{said}; check its key")
    if status == 404:
        return ModelError(f"{said}; check its address and the model's name")
    if status in (408, 429):
        return Busy(said, wait, passing=True)
    if status == 409 or status >= 500:
        return Transient(said, wait, passing=status in (503, 529))
    classes = " ".join(kind.__name__ for kind in type(error).__mro__)
    if any(word in classes for word in TIMEOUTS):
        return Busy(said)
    if any(word in classes for word in LOST_CONNECTIONS):
        return Transient(said)
    return BadReply(said)
