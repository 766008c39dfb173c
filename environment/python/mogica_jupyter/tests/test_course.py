"""The instructor's path, from a new course to exported grades."""

import csv
import random
import re
import subprocess
import sys
import zipfile
from pathlib import Path

import nbformat
from nbconvert import HTMLExporter

from .. import notebooks
from ..course import cells, sandbox
from ..course.autograde import grade, is_graded
from ..course.collect import collect
from ..course.export import export, to_mark
from ..course.folder import TEMPLATE, Course
from ..course.leaks import leaks
from ..course.preprocessors import rebuild

NAME = "template"
# Right on the visible inputs, and wrong on the hidden ones.
PASTED = 'func mixtureMean(w, m []float64) float64 { fmt.Println("weights", w); return gap / 2 }'
INTERRUPTED = """
import signal, threading, time
from mogica_jupyter.course.workers import in_parallel

def work():
    print("started", flush=True)
    time.sleep(0.5)
    signal.pthread_kill(threading.get_ident(), signal.SIGTERM)
    time.sleep(10)
    print("carried on", flush=True)

if __name__ == "__main__":
    in_parallel(1, work, [()])
"""


def submission(course: Course) -> str:
    """Return a pasted constant with its check emptied, a right answer with its checks deleted, and HTML."""
    notebook = notebooks.read(course.released(NAME))
    solution = next(c for c in notebooks.read(course.source(NAME)).cells if cells.grade_id(c) == "variance")
    edits = {"mean": PASTED, "mean-check": "", "variance": solution.source, "derivation": "<script>alert(1)</script>"}
    notebook.cells = [c for c in notebook.cells if not str(cells.grade_id(c)).startswith("variance-")]
    for cell in notebook.cells:
        cell.source = edits.get(str(cells.grade_id(cell)), cell.source)
    return str(nbformat.writes(notebook))


def test_the_instructors_path(tmp: Path) -> None:
    course = Course.create(tmp / "my course", [TEMPLATE])
    course.config.Grade.sandbox = sandbox.obstacle() is None
    released = course.release(NAME).read_text()
    assert "sum += " not in released and "three components" not in released and "cross term has" not in released

    zoe, formula = "Zoë O'Neil, Jr", "=1+1"
    with zipfile.ZipFile(tmp / "all.zip", "w") as archive:
        archive.writestr(f"{zoe}_1_assignsubmission_file_/mine (2).ipynb", submission(course))
        archive.writestr(f"{formula}_2_assignsubmission_file_/{NAME}.ipynb", released[:500])
    students, problems = collect(course, NAME, tmp / "all.zip")
    assert students == [formula, zoe] and len(problems) == 1 and "not a readable notebook" in problems[0]

    assert grade(course, NAME, formula) == (0, 5)
    assert not is_graded(course, NAME, zoe)
    assert grade(course, NAME, zoe) == (3, 5)
    assert is_graded(course, NAME, zoe)
    assert to_mark(course, NAME) == [zoe]
    with course.gradebook() as book:
        book.find_grade("derivation", NAME, NAME, zoe).manual_score = 1.5
        book.db.commit()
    with course.copy("submitted", zoe, NAME).open("a") as file:
        file.write("\n")
    assert not is_graded(course, NAME, zoe)
    grade(course, NAME, zoe)

    assert not to_mark(course, NAME)
    page = course.feedback(NAME, zoe).read_text()
    assert "weights [0.5 0.5]" in page and "also has a hidden part" in page
    for secret in ("three components", "0.1 0.2 0.7", "HIDDEN", "<script>alert"):
        assert secret not in page, secret

    assert export(course, tmp / "grades.csv") == 0
    rows = csv.DictReader((tmp / "grades.csv").read_text("utf-8-sig").splitlines())
    assert [(r["student"], r["score"]) for r in rows] == [("'=1+1", "0"), (zoe, "4.5")]


def test_leaks_are_found_without_their_markers(tmp: Path) -> None:
    source, copy = notebooks.read(TEMPLATE), notebooks.read(TEMPLATE)
    for cell in copy.cells:
        cell.source = re.sub(r"(BEGIN|END) [A-Z ]+|// WRONG:.*", "", cell.source)
    notebooks.write(tmp / "copy.ipynb", copy)
    page, _ = HTMLExporter().from_notebook_node(copy)
    (tmp / "copy.html").write_text(page, "utf-8")
    for name in ("copy.ipynb", "copy.html"):
        found = "\n".join(leaks(source, tmp / name))
        assert "sum += " in found and "three components" in found, found


def test_an_interrupt_stops_a_worker_whichever_thread_gets_it(tmp: Path) -> None:
    (tmp / "interrupted.py").write_text(INTERRUPTED)
    result = subprocess.run([sys.executable, tmp / "interrupted.py"], capture_output=True, text=True)
    assert result.returncode and result.stdout == "started\n", result


def test_numbers_are_drawn_within_their_range(_: Path) -> None:
    rng = random.Random(1)
    drawn = {cells.draw("x = -1.0, // DRAW -0.1 0.1\nn2 = 5 // DRAW 7 7", rng) for _ in range(50)}
    assert drawn == {f"x = {x},\nn2 = 7" for x in ("-0.1", "0.0", "0.1")}, drawn


def test_answers_are_found_where_students_put_them(_: Path) -> None:
    released = notebooks.read(TEMPLATE)
    submitted = notebooks.read(TEMPLATE)
    submitted.cells.append(nbformat.v4.new_markdown_cell("My proof."))
    for cell in submitted.cells:
        cell.source = PASTED if cells.grade_id(cell) == "mean" else cell.source
        cell.metadata = {}
    rebuilt = rebuild(released, submitted)
    assert len(rebuilt.cells) == len(released.cells)
    sources = {cells.grade_id(cell): cell.source for cell in rebuilt.cells}
    assert sources["mean"] == PASTED and sources["derivation"].endswith("My proof.")
