"""Running coroutines side by side."""

import asyncio
import threading
from collections.abc import AsyncGenerator, Callable, Coroutine, Iterable
from concurrent.futures import Future
from contextlib import aclosing
from typing import Any

_native_task = asyncio.current_task


def reveal_tasks() -> None:
    """Under nest-asyncio alone, let network clients find the running task, without which they fail.

    It swaps in tasks that are written in Python, and since 3.14 `current_task` does not see those.
    """
    tasks: Any = asyncio.tasks
    if asyncio.Task is tasks._PyTask:

        def current_task(loop: asyncio.AbstractEventLoop | None = None) -> Any:
            return tasks._py_current_task(loop) or _native_task(loop)

        asyncio.current_task = current_task
        tasks.current_task = current_task


async def as_finished[T](
    jobs: Iterable[Coroutine[Any, Any, T]], every: float | None = 0.5
) -> AsyncGenerator[list[T]]:
    """Run the jobs, and give the results of those that have ended, `every` so many seconds and at the end.

    The jobs go on while the caller uses a group. The first error, or closing this, ends them all.
    """
    # A TaskGroup would wrap the error in a group, and finds no parent task under nest-asyncio.
    running = [asyncio.create_task(job) for job in jobs]
    try:
        while running:
            done, _ = await asyncio.wait(running, timeout=every, return_when=asyncio.FIRST_EXCEPTION)
            results = [task.result() for task in running if task in done]
            running = [task for task in running if task not in done]
            if results:
                yield results
    finally:
        for task in running:
            task.cancel()
        await asyncio.gather(*running, return_exceptions=True)


async def together[T](jobs: Iterable[Coroutine[Any, Any, T]]) -> list[T]:
    """Like `gather`, but the first error or a cancellation ends every job before it is raised."""
    async with aclosing(as_finished(jobs, every=None)) as groups:
        return await anext(groups, [])


async def abandonable[T](job: Callable[[], T]) -> T:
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
