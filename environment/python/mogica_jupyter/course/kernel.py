"""A Go kernel that survives whatever a cell does."""

import contextlib
import re
import shutil
import tempfile
from dataclasses import dataclass, field
from pathlib import Path
from typing import Self

from nbclient import NotebookClient
from nbclient.exceptions import CellTimeoutError, DeadKernelError
from nbformat import NotebookNode, v4

from ..execute import started, text_of, tidy
from . import sandbox

# At the limit, Go's runtime dies in one of several ways, each with pages of detail.
OUT_OF_MEMORY = re.compile(r"^(fatal error: [^\n]*memory|SIGSEGV: ).*", re.MULTILINE | re.DOTALL)
MAX_FILE_BYTES = 50_000_000  # a student may validate in a folder full of downloads
MAX_PICTURES = 10
COMPILE_SECONDS = 180  # beyond the limit that cell.sh keeps; enough for a cold build cache


@dataclass
class Outcome:
    """What came of one request. A failure with compiled=False changed nothing in the kernel."""

    ok: bool
    text: str = ""
    compiled: bool = True
    pictures: list[NotebookNode] = field(default_factory=list)


class Kernel:
    """A kernel that can return to the last declarations that were kept."""

    def __init__(self, files: Path | None, limits: sandbox.Limits) -> None:
        """Prepare a kernel whose working folder is a copy of files, without notebooks."""
        self._files, self._limits = files, limits
        self._kept: list[str] = []
        self._stack = contextlib.ExitStack()
        self._client: NotebookClient | None = None

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.undo()

    def keep(self, declarations: str) -> None:
        """Remember declarations that have just run well, so that undo brings them back."""
        self._kept.append(declarations)

    def undo(self) -> None:
        """Forget whatever was not kept. The next request starts a new kernel."""
        self._client = None
        self._stack.close()

    def forget(self, names: str) -> None:
        """Remove the declarations with these names."""
        if self._client:
            self._execute(self._client, f"%rm {names}")

    def program(self) -> str:
        """Return the Go source of the last program, which imports only what it uses."""
        return next(self._tmp.glob("gonb_*/main.go")).read_text("utf-8", "replace")

    def run(self, code: str) -> Outcome:
        """Execute code within the limits."""
        client = self._client or self._start()
        try:
            return self._execute(client, code)
        except CellTimeoutError:
            reason = "The kernel did not answer in time."
        except DeadKernelError:
            reason = "The kernel died."
        self.undo()
        return Outcome(False, reason)

    def _start(self) -> NotebookClient:
        self._tmp = Path(self._stack.enter_context(tempfile.TemporaryDirectory(ignore_cleanup_errors=True)))
        work = self._tmp / "work"
        work.mkdir()
        for path in self._files.iterdir() if self._files else []:
            if path.is_file() and path.suffix != ".ipynb" and path.stat().st_size <= MAX_FILE_BYTES:
                shutil.copy(path, work)
        prefix = sandbox.kernel_prefix(self._tmp, self._limits)
        self._client = self._stack.enter_context(started(v4.new_notebook(), work, self._tmp, prefix))
        for declarations in self._kept:
            self._execute(self._client, declarations)
        return self._client

    def _execute(self, client: NotebookClient, code: str) -> Outcome:
        cell = v4.new_code_cell(code)
        client.nb.cells, client.timeout = [cell], self._limits.seconds + COMPILE_SECONDS
        client.execute_cell(cell, 0)
        client.reset_execution_trackers()
        tidy(cell)
        errors = "".join(text_of(o) for o in cell.outputs if o.output_type == "error")
        compiled = not errors or errors.startswith(("exit status", "signal:"))
        # Only text and PNG go on to the marker's browser: a student's HTML could hold a script.
        pictures = [o.data["image/png"] for o in cell.outputs if "image/png" in o.get("data", {})]
        shown = [o for o in cell.outputs if o.output_type != "error" and "image/png" not in o.get("data", {})]
        text = "\n".join(text_of(o).rstrip("\n") for o in shown) if compiled else errors
        if errors:
            text = OUT_OF_MEMORY.sub(
                f"The program crashed, probably at its {self._limits.memory_mb} MB of memory.", text
            )
        outputs = [v4.new_output("display_data", {"image/png": png}) for png in pictures[:MAX_PICTURES]]
        return Outcome(not errors, text, compiled, outputs)
