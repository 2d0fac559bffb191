"""When a failed attempt is made again."""

import time
from contextlib import suppress
from email.utils import parsedate_to_datetime
from typing import Any

from tenacity import AsyncRetrying, RetryCallState, wait_random_exponential

from .base import BadReply, Transient, Unreachable

PATIENCE = 120.0  # seconds of waiting for a server that is busy or loading
LONGEST_WAIT = 600  # seconds; a server that asks for more has run out of quota
ATTEMPTS = 10
BACK_OFF = wait_random_exponential(multiplier=0.1, min=0.02, max=10)


def _fault(state: RetryCallState) -> BaseException | None:
    return state.outcome.exception() if state.outcome else None


def retrying(connecting: bool = False) -> AsyncRetrying:
    """The retry policy for one call. While `connecting`, an address that is not there fails at once."""
    bad_replies = 0

    def worth_it(state: RetryCallState) -> bool:
        nonlocal bad_replies
        fault = _fault(state)
        if isinstance(fault, BadReply):
            bad_replies += 1
            return bad_replies < 2
        if not isinstance(fault, Transient) or (connecting and isinstance(fault, Unreachable)):
            return False
        return state.attempt_number < ATTEMPTS or (fault.passing and state.idle_for < PATIENCE)

    def wait(state: RetryCallState) -> float:
        return max(getattr(_fault(state), "wait", 0.0), BACK_OFF(state))

    return AsyncRetrying(retry=worth_it, wait=wait, reraise=True)


def advised_wait(headers: Any) -> float:
    """The seconds that a response's headers, from any HTTP library, ask a client to wait."""
    if not hasattr(headers, "items"):
        return 0.0
    advice = {str(name).lower(): str(value) for name, value in headers.items()}
    with suppress(KeyError, ValueError):
        return max(0.0, float(advice["retry-after-ms"]) / 1000)
    with suppress(KeyError, ValueError):
        return max(0.0, float(advice["retry-after"]))
    with suppress(KeyError, ValueError):
        return max(0.0, parsedate_to_datetime(advice["retry-after"]).timestamp() - time.time())
    return 0.0


def is_out_of_quota(status: int, message: str, wait: float) -> bool:
    """Whether a refusal is one that waiting will not end."""
    return status == 402 or "insufficient_quota" in message or wait > LONGEST_WAIT
