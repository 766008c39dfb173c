"""The steps that take the place of nbgrader's own for Go notebooks."""

import copy
import re
from pathlib import Path

from nbformat import NotebookNode, v4
from nbgrader import utils
from nbgrader.coursedir import CourseDirectory
from nbgrader.preprocessors import ClearHiddenTests, NbGraderPreprocessor
from traitlets import Bool, Integer

from .. import notebooks
from . import CourseError, cells, sandbox
from .grader import HIDDEN_HEADING, Grader
from .kernel import Kernel
from .sandbox import Limits

Resources = dict[str, dict[str, str]]


class Rebuild(NbGraderPreprocessor):
    """Put a student's work into a clean copy of the released notebook.

    That undoes edited, deleted, moved and copied checks. Cells that the student
    added stay where they were.
    """

    def preprocess(self, nb: NotebookNode, resources: Resources) -> tuple[NotebookNode, Resources]:
        released = _release_folder(self, resources) / (resources["nbgrader"]["notebook"] + ".ipynb")
        return rebuild(notebooks.read(released), nb), resources


def _release_folder(step: NbGraderPreprocessor, resources: Resources) -> Path:
    course = CourseDirectory(parent=step)
    return Path(course.format_path(course.release_directory, ".", resources["nbgrader"]["assignment"]))


def rebuild(released: NotebookNode, submitted: NotebookNode) -> NotebookNode:
    """Return the released notebook with the answers and the added cells of the submitted one."""
    answers, added = _sort_cells(released, submitted)
    result = copy.deepcopy(released)
    template, result.cells = result.cells, added.get(None, [])
    for cell in template:
        name = cells.grade_id(cell)
        after = added.get(name, []) if name else []
        if utils.is_solution(cell) and cell.cell_type == "code":
            cell.source = answers.get(name, "// This cell was not in the submission.")
        elif utils.is_solution(cell):
            # Text in new cells below is part of the answer. Otherwise nbgrader could call it blank.
            parts = [_as_text(answers.get(name, cell.source))]
            while after and after[0].cell_type == "markdown":
                parts.append(after.pop(0).source)
            cell.source = "\n\n".join(parts)
        if name or cell.cell_type != "code":  # the student's version of a free code cell is among the added ones
            result.cells += [cell, *after]
    return result


def _sort_cells(
    released: NotebookNode, submitted: NotebookNode
) -> tuple[dict[str | None, str], dict[str | None, list[NotebookNode]]]:
    """Return the source of each labelled cell, and the student's own cells by the label that they follow."""
    labels = {c.id: label for c in released.cells if (label := cells.grade_id(c))}
    labelled = any(map(cells.grade_id, submitted.cells))  # some editors drop metadata, but keep cell ids
    prose = {c.source for c in released.cells if c.cell_type == "markdown"}
    answers: dict[str | None, str] = {}
    added: dict[str | None, list[NotebookNode]] = {}
    previous = None
    for cell in submitted.cells:
        name = cells.grade_id(cell) if labelled else labels.get(cell.get("id"))
        source = str(cell.get("source", ""))
        if name in labels.values() and name not in answers:
            answers[name], previous = source, name
        elif cell.get("cell_type") == "code":
            added.setdefault(previous, []).append(v4.new_code_cell(source))
        elif source not in prose:
            added.setdefault(previous, []).append(v4.new_markdown_cell(_as_text(source)))
    return answers, added


def _as_text(markdown: str) -> str:
    """Break up HTML tags with a space, which leaves formulas such as $a<b$ as they were."""
    return re.sub(r"<(?=[A-Za-z/!?])", "< ", markdown)


class Grade(NbGraderPreprocessor):
    """Run a submission in the sandbox."""

    timeout = Integer(30, help="Seconds that one cell may take.").tag(config=True)
    memory_mb = Integer(2048, help="Megabytes that one cell may use.").tag(config=True)
    sandbox = Bool(True, help="Whether to confine students' code with bubblewrap.").tag(config=True)

    def limits(self) -> Limits:
        """Return the limits, or refuse if they ask for a sandbox that cannot be had."""
        if self.sandbox and (reason := sandbox.obstacle()):
            raise CourseError(
                f"Nothing was run: {reason}.\nWithout the sandbox, students' code can read and change all your files, "
                "solutions and grades among them, and use the network. To accept that, add --no-sandbox."
            )
        return Limits(self.timeout, self.memory_mb, self.sandbox)

    def files(self, resources: Resources) -> Path:
        """Return the folder of the assignment's data files: the instructor's, never a student's."""
        return _release_folder(self, resources)

    def preprocess(self, nb: NotebookNode, resources: Resources) -> tuple[NotebookNode, Resources]:
        with Kernel(self.files(resources), self.limits()) as kernel:
            grader = Grader(kernel)
            for number, cell in enumerate((c for c in nb.cells if c.cell_type == "code"), 1):
                cell.execution_count = number
                grader.run(cell)
        return nb, resources


class Rehearse(Grade):
    """Run one's own notebook by the rules of grading. It needs no sandbox."""

    def limits(self) -> Limits:
        return Limits(self.timeout, self.memory_mb, confined=False)

    def files(self, resources: Resources) -> Path:
        return Path.cwd()

    def preprocess(self, nb: NotebookNode, resources: Resources) -> tuple[NotebookNode, Resources]:
        super().preprocess(nb, resources)
        # Validation shows only checks, so a failed one repeats the error of the answer above it.
        above: list[NotebookNode] = []
        for cell in nb.cells:
            if cells.is_answer(cell):
                above = [o for o in cell.outputs if o.output_type == "error"]
            elif cells.is_check(cell) and utils.has_failed(cell):
                cell.outputs = above + cell.outputs
        return nb, resources


class HideHiddenChecks(ClearHiddenTests):
    """Remove hidden checks from feedback, with whatever was printed while they ran."""

    def preprocess_cell(self, cell: NotebookNode, resources: Resources, index: int) -> tuple[NotebookNode, Resources]:
        if not cells.is_check(cell):
            return cell, resources
        self._remove_hidden_test_region(cell)
        for output in cell.outputs:
            if output.output_type == "stream":
                output.text = "Passed."
            elif HIDDEN_HEADING in (text := "\n".join(output.traceback)):
                visible = text.partition(HIDDEN_HEADING)[0].splitlines()
                output.traceback = [*visible, "Not passed. This check also has a hidden part, with other inputs."]
        return cell, resources
