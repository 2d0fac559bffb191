"""When a failed attempt is made again."""

from tenacity import AsyncRetrying, RetryCallState, wait_random_exponential

from .base import BadReply, Transient, Unreachable

PATIENCE = 120.0  # seconds of waiting for a server that is busy or loading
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
