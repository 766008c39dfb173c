"""Execute one notebook on the Go kernel and say which cells failed."""

import contextlib
import logging
import os
import re
import signal
import tempfile
from collections.abc import Iterator, Sequence
from pathlib import Path
from types import FrameType
from weakref import WeakSet

from jupyter_client.manager import AsyncKernelManager
from nbclient import NotebookClient
from nbclient.exceptions import CellTimeoutError, DeadKernelError
from nbformat import NotebookNode

KERNELSPEC = {"name": "mogica", "display_name": "Go (mogica)", "language": "go"}

# GoNB replies "ok" after these, and mentions them only on stderr: a failed shell
# command, an unknown %command, and a -test.run that matches nothing.
SILENT_FAILURE = re.compile(
    r"(exit status \d+|signal: [\w ]+)$|unknown or not implemented yet|no tests to run",
    re.MULTILINE,
)
MAIN_LINE = re.compile(r"^%(%|main)(\s|$)", re.MULTILINE)
KERNEL_FOLDER = re.compile(r"/\S*/gonb_[0-9a-f]{8}/|# gonb_[0-9a-f]{8}.*\n?")
FILE_LINE = re.compile(r"^.*?main(?:_test)?\.go:\d+:\d+: ")
CELL_LINE = re.compile(r"Cell(?:\[(\d+)\]:)? Line (\d+)\n")
# The text of public.ErrOffline, after the name of the recording.
OFFLINE = re.compile(r"([^:\n]+): not in the cache, and MOGICA_OFFLINE is set")
COLOUR = re.compile(r"\x1b\[[0-9;]*m")

logging.getLogger("asyncio").setLevel(logging.CRITICAL)  # nbclient leaves a task pending after a time-out

_managers: WeakSet[AsyncKernelManager] = WeakSet()


class OfflineError(Exception):
    """A notebook needs a public recording, and may not download it."""


def die_with_kernels() -> None:
    """Make an interrupt end this process at once, with its kernels and the cells they run."""
    signal.signal(signal.SIGINT, _stop)
    signal.signal(signal.SIGTERM, _stop)


def _stop(_signal: int, _frame: FrameType | None) -> None:
    for manager in list(_managers):
        if group := getattr(manager.provisioner, "pgid", None):
            with contextlib.suppress(ProcessLookupError):
                os.killpg(group, signal.SIGKILL)
    os._exit(1)


class _Manager(AsyncKernelManager):
    """Starts the kernel through another command."""

    prefix: Sequence[str] = ()

    def format_kernel_cmd(self, extra_arguments: list[str] | None = None) -> list[str]:
        return [*self.prefix, *super().format_kernel_cmd(extra_arguments)]


@contextlib.contextmanager
def started(notebook: NotebookNode, folder: Path, tmp: Path, prefix: Sequence[str] = ()) -> Iterator[NotebookClient]:
    """Run a kernel in a folder, with its sockets and files in tmp, through the command prefix."""
    manager = _Manager(kernel_name=KERNELSPEC["name"], transport="ipc", ip=f"{tmp}/s", connection_file=f"{tmp}/c.json")
    manager.prefix = prefix
    _managers.add(manager)
    client = NotebookClient(
        notebook, manager, allow_errors=True, record_timing=False, coalesce_streams=True, shutdown_kernel="immediate"
    )
    client.log = logging.Logger("nbclient", logging.CRITICAL)  # callers report time-outs themselves
    env = {**os.environ, "MOGICA_HEADLESS": "1", "TMPDIR": str(tmp)}
    with (tmp / "log").open("w+") as log, contextlib.ExitStack() as stack:
        try:
            stack.enter_context(client.setup_kernel(cleanup_kc=True, cwd=str(folder), env=env, stdout=log, stderr=log))
        except RuntimeError as error:
            log.seek(0)
            raise RuntimeError(f"the kernel did not start: {log.read()}") from error
        yield client


def text_of(output: NotebookNode) -> str:
    """Return an output as plain text."""
    text = output.get("text") or output.get("evalue") or output.get("data", {}).get("text/plain", "")
    return COLOUR.sub("", text)


def tidy(cell: NotebookNode) -> None:
    """Make error messages cite cells, not the kernel's temporary files, which differ in every run.

    Drop the empty output that a progress bar leaves, which depends on how long a fit took.
    """
    cell.outputs = _joined([o for o in cell.outputs if "data" not in o or any(o.data.values())])
    for output in cell.outputs:
        if output.output_type == "error":
            output.evalue = _in_cells(output, cell.execution_count)
        for key in output.keys() & {"text", "evalue"}:
            output[key] = KERNEL_FOLDER.sub("", output[key])
        if "traceback" in output:
            output.traceback = [KERNEL_FOLDER.sub("", line) for line in output.traceback]


def _joined(outputs: list[NotebookNode]) -> list[NotebookNode]:
    """Join neighbouring pieces of one stream, which the kernel cuts wherever it happens to read."""
    joined: list[NotebookNode] = []
    for output in outputs:
        if joined and output.output_type == "stream" and joined[-1].get("name") == output.name:
            joined[-1].text += output.text
        else:
            joined.append(output)
    return joined


def _in_cells(error: NotebookNode, number: int) -> str:
    """Return the compiler's messages, each with its line in cell number or in an earlier one."""
    messages = error.evalue.split("\n")
    for i, entry in enumerate(error.traceback[: len(messages)]):  # GoNB writes an entry for each message
        place = ""
        if found := CELL_LINE.match(entry):
            place = f"line {found[2]}: " if found[1] in (None, str(number)) else f"cell [{found[1]}], line {found[2]}: "
        messages[i] = FILE_LINE.sub(place, messages[i])
    return "\n".join(messages)


def failure(cell: NotebookNode) -> str | None:
    """Return what an executed cell says about its failure, or None if it passed."""
    errors = [o for o in cell.outputs if o.output_type == "error"]
    stderr = "".join(text_of(o) for o in cell.outputs if o.get("name") == "stderr")
    failed = bool(errors or SILENT_FAILURE.search(stderr))
    if "raises-exception" in cell.metadata.get("tags", []):
        return None if failed else "it is tagged raises-exception, but passed"
    if not failed:
        return None
    stdout = "".join(text_of(o) for o in cell.outputs if o.get("name") == "stdout")
    parts = [*stdout.splitlines()[-10:], *stderr.splitlines()[:20]]
    parts += [line for o in errors for line in text_of(o).splitlines()[:20]]
    return "\n".join(dict.fromkeys(line for line in parts if line.strip()))


def execute(notebook: NotebookNode, folder: Path, timeout: int) -> list[str]:
    """Execute the notebook in place, in a folder, and describe each failed cell.

    Raise OfflineError if the first failure is for want of a recording.
    """
    cells = [(i, c) for i, c in enumerate(notebook.cells) if c.cell_type == "code"]
    for _, cell in cells:
        cell.outputs, cell.execution_count = [], None
    failures = []
    with tempfile.TemporaryDirectory() as tmp, started(notebook, folder, Path(tmp)) as client:
        client.timeout = timeout
        client.coalesce_streams = False  # it would move text across the figures and claims between
        for number, (index, cell) in enumerate((c for c in cells if c[1].source.strip()), 1):
            name = f"cell [{number}] ({_first_line(cell.source)})"
            if len(MAIN_LINE.findall(cell.source)) > 1:
                failures.append(f"{name}: a cell can have only one %% line")
                continue
            try:
                client.execute_cell(cell, index, execution_count=number)
            except CellTimeoutError:
                return [*failures, f"{name}: still running after {timeout} s"]
            except DeadKernelError:
                return [*failures, f"{name}: the kernel died"]
            tidy(cell)
            if (reason := failure(cell)) is not None:
                if not failures and (lacking := OFFLINE.search(reason)):
                    raise OfflineError(f"{lacking[1].strip()} is not in the cache")
                failures.append(f"{name}:\n{reason}")
    return failures


def _first_line(source: str) -> str:
    lines = [line.strip() for line in source.splitlines() if line.strip() not in ("", "%%")]
    return lines[0][:60] if lines else "%%"
