"""Which faults may pass, and when a failed attempt is made again."""

import asyncio
import random
import time
from collections.abc import Awaitable, Callable
from contextlib import suppress
from email.utils import parsedate_to_datetime
from typing import Any

from ..errors import ModelError
from .base import BadReply, Busy, Transient, Unreachable

ATTEMPTS = 10
BACK_OFF = 10.0  # seconds; the longest pause between two attempts, unless the server asks for more
PATIENCE = 120  # seconds of waiting for a server that is busy or loading
LONGEST_WAIT = 600  # seconds; a server that asks for more has run out of quota


async def with_retries[T](attempt: Callable[[], Awaitable[T]], connecting: bool = False) -> T:
    """The first result that `attempt` gives. While `connecting`, a server that is not there fails at once."""
    attempts = 0
    back_off = 0.05
    waited = 0.0
    had_bad_reply = False
    while True:
        attempts += 1
        try:
            return await attempt()
        except BadReply:
            if had_bad_reply:
                raise
            had_bad_reply = True
        except Transient as fault:
            worth_it = attempts < ATTEMPTS or (fault.passing and waited < PATIENCE)
            if not worth_it or (connecting and isinstance(fault, Unreachable)):
                raise
            back_off = min(BACK_OFF, 2 * back_off)
            wait = max(fault.wait, back_off * random.uniform(0.1, 1))
            waited += wait
            await asyncio.sleep(wait)


def fault_of_status(said: str, status: int, details: str, headers: Any) -> ModelError | None:
    """The error for a status that is about the server or the account, and not about one request."""
    wait = _advised_wait(headers) if hasattr(headers, "items") else 0
    if status == 402 or "insufficient_quota" in details or wait > LONGEST_WAIT:
        return ModelError(f"{said}; the account is out of quota")
    if status in (408, 429):
        return Busy(said, wait, passing=True)
    if status == 409 or status >= 500:
        return Transient(said, wait, passing=status in (503, 529))
    return None


def _advised_wait(headers: Any) -> float:
    """The seconds that a response's headers, from any HTTP library, ask a client to wait."""
    advice = {str(name).lower(): str(value) for name, value in headers.items()}
    with suppress(KeyError, ValueError):
        return max(0, float(advice["retry-after-ms"]) / 1000)
    with suppress(KeyError, ValueError):
        return max(0, float(advice["retry-after"]))
    with suppress(KeyError, ValueError):
        return parsedate_to_datetime(advice["retry-after"]).timestamp() - time.time()
    return 0
