"""Execute one notebook on the Go kernel and say which cells failed."""

import contextlib
import os
import re
import signal
import subprocess
import tempfile
from collections.abc import Iterator
from pathlib import Path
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
KERNEL_FOLDER = re.compile(r"/\S*/gonb_[0-9a-f]{8}/")
COLOUR = re.compile(r"\x1b\[[0-9;]*m")

_managers: WeakSet[AsyncKernelManager] = WeakSet()


def kill_kernels() -> None:
    """Kill every kernel that this process started, with the cells they run."""
    for manager in list(_managers):
        if group := getattr(manager.provisioner, "pgid", None):
            with contextlib.suppress(ProcessLookupError):
                os.killpg(group, signal.SIGKILL)


@contextlib.contextmanager
def started(client: NotebookClient) -> Iterator[None]:
    """Run a kernel for the client, on sockets in a private temporary folder."""
    with tempfile.TemporaryDirectory() as tmp, Path(tmp, "log").open("w+") as log:
        manager = AsyncKernelManager(
            kernel_name=KERNELSPEC["name"],
            transport="ipc",
            ip=f"{tmp}/s",
            connection_file=f"{tmp}/connection.json",
        )
        _managers.add(manager)
        client.km = manager
        client.shutdown_kernel = "immediate"
        client.reset_execution_trackers()
        env = {**os.environ, "MOGICA_HEADLESS": "1", "TMPDIR": tmp}
        with contextlib.ExitStack() as stack:
            try:
                stack.enter_context(
                    client.setup_kernel(
                        cleanup_kc=True, env=env, stdout=subprocess.DEVNULL, stderr=log
                    )
                )
            except RuntimeError as error:
                log.seek(0)
                raise RuntimeError(f"the kernel did not start: {log.read()}") from error
            yield


def text_of(output: NotebookNode) -> str:
    """Return an output as plain text."""
    text = output.get("text") or output.get("evalue") or output.get("data", {}).get("text/plain", "")
    return COLOUR.sub("", text)


def tidy(cell: NotebookNode) -> None:
    """Drop the kernel's temporary folder, which differs in every run, from error messages."""
    for output in cell.outputs:
        for key in output.keys() & {"text", "evalue"}:
            output[key] = KERNEL_FOLDER.sub("", output[key])
        if "traceback" in output:
            output.traceback = [KERNEL_FOLDER.sub("", line) for line in output.traceback]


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
    """Execute the notebook in place, in a folder, and describe each failed cell."""
    client = NotebookClient(
        notebook,
        timeout=timeout,
        allow_errors=True,
        record_timing=False,
        coalesce_streams=True,
        resources={"metadata": {"path": str(folder)}},
    )
    cells = [(i, c) for i, c in enumerate(notebook.cells) if c.cell_type == "code"]
    for _, cell in cells:
        cell.outputs, cell.execution_count = [], None
    failures = []
    with started(client):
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
                failures.append(f"{name}:\n{reason}")
    return failures


def _first_line(source: str) -> str:
    lines = [line.strip() for line in source.splitlines() if line.strip() not in ("", "%%")]
    return lines[0][:60] if lines else "%%"
