"""Answer the Go side's calls to one peer module: a line of JSON in, a line out."""

import importlib
import json
import os
import sys
import time
import traceback
from pathlib import Path
from types import ModuleType
from typing import TypedDict

import numpy as np
from harness import Array, Results, stopwatch


class Request(TypedDict):
    """One call; its arrays are NPY files in Folder."""

    Func: str
    Folder: str
    Arrays: list[str] | None
    Vectors: list[str] | None
    Numbers: dict[str, float] | None
    Strings: dict[str, str] | None
    Repeat: bool
    RepeatFor: float
    LongRun: float


def load_arrays(request: Request) -> dict[str, Array]:
    """Read the call's arrays, and delete their files."""
    arrays: dict[str, Array] = {}
    for name in request["Arrays"] or []:
        path = Path(request["Folder"], f"{name}.npy")
        array = np.load(path)
        arrays[name] = array.ravel() if name in (request["Vectors"] or []) else array
        path.unlink()
    return arrays


def call(module: ModuleType, request: Request) -> dict[str, str]:
    """Make the call, and return the files that hold its results."""
    stopwatch.repeat = request["Repeat"]
    stopwatch.repeat_for = request["RepeatFor"]
    stopwatch.long_run = request["LongRun"]
    stopwatch.seconds = 0.0
    results: Results = getattr(module, request["Func"])(
        **load_arrays(request), **request["Numbers"] or {}, **request["Strings"] or {}
    )
    if stopwatch.seconds == 0:
        raise ValueError(f"{request['Func']} did not call timed")
    paths = {name: str(Path(request["Folder"], f"result-{name}.npy")) for name in results}
    for name, value in results.items():
        np.save(paths[name], np.atleast_1d(np.asarray(value, dtype=np.float64)))
    return paths


def wait_until_idle() -> None:
    """Wait for the BLAS and OpenMP threads to stop spinning, so that Go gets the cores."""
    pause = 0.012
    for _ in range(200):
        before = time.process_time()
        time.sleep(pause)
        if time.process_time() - before < pause / 20:
            return


def main() -> None:
    """Serve the module named on the command line until standard input ends."""
    replies = os.fdopen(os.dup(sys.stdout.fileno()), "w")
    os.dup2(sys.stderr.fileno(), sys.stdout.fileno())  # a peer's prints must not pass for replies
    module = importlib.import_module(sys.argv[1])
    for line in sys.stdin:
        try:
            arrays = call(module, json.loads(line))
            reply = json.dumps({"Arrays": arrays, "Seconds": stopwatch.seconds})
        except Exception as error:  # the case fails, and the suite goes on
            traceback.print_exc()
            reply = json.dumps({"Error": repr(error)})
        wait_until_idle()
        print(reply, file=replies, flush=True)


if __name__ == "__main__":
    main()
