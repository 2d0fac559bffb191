import asyncio
from contextlib import suppress

import pytest

import redstring as rs
from redstring.limiter import Overloaded


async def use(limiter, error=None):
    with suppress(Overloaded):
        async with limiter.slot():
            await asyncio.sleep(0)
            if error:
                raise error


async def test_refusals_in_flight_together_halve_it_once_and_it_recovers():
    limiter = rs.CallLimiter(8)
    await asyncio.gather(*(use(limiter, Overloaded()) for _ in range(8)))
    assert limiter.allowed == 4
    await use(limiter, Overloaded())
    assert limiter.allowed == 2
    await asyncio.gather(*(use(limiter) for _ in range(40)))
    assert (limiter.allowed, limiter.peak, limiter.in_flight) == (8, 8, 0)


async def test_a_waiter_cancelled_as_it_is_admitted_gives_its_slot_back():
    limiter = rs.CallLimiter(1)
    async with limiter.slot():
        waiter = asyncio.create_task(use(limiter))
        await asyncio.sleep(0)
    waiter.cancel()
    await asyncio.wait([waiter])
    assert limiter.in_flight == 0


def test_it_serves_one_event_loop_after_another():
    limiter = rs.CallLimiter(1)

    async def crowd():
        await asyncio.gather(use(limiter), use(limiter))

    asyncio.run(crowd())
    asyncio.run(crowd())
    assert (limiter.peak, limiter.in_flight) == (1, 0)


@pytest.mark.parametrize("limit", [0, -1, 1.5, True, "8"])
def test_a_bad_limit_is_refused(limit):
    with pytest.raises(rs.InputError, match="at least 1"):
        rs.CallLimiter(limit)
