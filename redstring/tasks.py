"""Running coroutines side by side."""

import asyncio
import threading
from collections.abc import Callable, Coroutine, Iterable
from concurrent.futures import Future
from typing import Any, TypeVar

T = TypeVar("T")


async def together(jobs: Iterable[Coroutine[Any, Any, T]]) -> list[T]:
    """Like `gather`, but the first error or a cancellation ends every job before it is raised."""
    # A TaskGroup would wrap the error in a group, and finds no parent task under nest-asyncio.
    tasks = [asyncio.create_task(job) for job in jobs]
    try:
        # Awaiting `gather` would pass a cancellation on, and ours would then interrupt the jobs' tidying up.
        done = (await asyncio.wait(tasks, return_when=asyncio.FIRST_EXCEPTION))[0] if tasks else set()
        return [task.result() for task in tasks if task in done]
    finally:
        for task in tasks:
            task.cancel()
        await asyncio.gather(*tasks, return_exceptions=True)


async def abandonable(job: Callable[[], T]) -> T:
    """Like `to_thread`, but Python does not wait for the job on exit: Ctrl-C must stop a long download."""
    outcome: Future[T] = Future()
    outcome.set_running_or_notify_cancel()

    def run() -> None:
        try:
            outcome.set_result(job())
        except Exception as error:
            outcome.set_exception(error)

    threading.Thread(target=run, daemon=True).start()
    return await asyncio.wrap_future(outcome)
