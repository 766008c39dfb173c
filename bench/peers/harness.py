"""What a peer script is written with: two type names and a stopwatch."""

import gc
import time
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from typing import TypeVar

import numpy as np
from numpy.typing import ArrayLike, NDArray

Array = NDArray[np.float64]
Results = Mapping[str, ArrayLike]
T = TypeVar("T")


@dataclass
class Stopwatch:
    """The rule for the current call, as the Go side sets it, and the time so far."""

    repeat: bool = False
    repeat_for: float = 0.0
    long_run: float = 0.0
    seconds: float = 0.0


stopwatch = Stopwatch()


def timed(work: Callable[[], T]) -> T:
    """Run work, perhaps several times, record its best time and return its result."""
    gc.collect(0)
    times: list[float] = []
    spent = 0.0
    while True:
        start = time.perf_counter()
        result = work()
        times.append(time.perf_counter() - start)
        spent += times[-1]
        limit = stopwatch.long_run if len(times) == 1 else stopwatch.repeat_for
        if not stopwatch.repeat or spent >= limit:
            stopwatch.seconds += min(times)
            return result
        del result
