"""Spread work over processes, since nbgrader changes the working folder and the environment."""

import multiprocessing
import os
import signal
from collections.abc import Callable, Sequence
from concurrent.futures import ProcessPoolExecutor, ThreadPoolExecutor
from functools import partial
from types import FrameType
from typing import TypeVar, TypeVarTuple

from ..execute import die_with_kernels

Arguments = TypeVarTuple("Arguments")
Result = TypeVar("Result")


def in_parallel(jobs: int, work: Callable[[*Arguments], Result], tasks: Sequence[tuple[*Arguments]]) -> list[Result]:
    """Return work(*task) for each task. An interrupt ends all the processes and their kernels."""
    signal.signal(signal.SIGINT, _stop)
    signal.signal(signal.SIGTERM, _stop)
    with ProcessPoolExecutor(jobs, initializer=die_with_kernels) as pool:
        return [future.result() for future in [pool.submit(_off_main_thread, partial(work, *task)) for task in tasks]]


def _off_main_thread(work: Callable[[], Result]) -> Result:
    # On the main thread nbclient takes over interrupts, and one would pass for a student's dead kernel.
    with ThreadPoolExecutor(1) as thread:
        return thread.submit(work).result()


def _stop(_signal: int, _frame: FrameType | None) -> None:
    for worker in multiprocessing.active_children():
        worker.terminate()
    os._exit(1)
