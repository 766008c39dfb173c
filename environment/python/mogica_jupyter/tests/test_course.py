"""The instructor's path, from a new course to exported grades."""

import random
import subprocess
import sys
from pathlib import Path

import nbformat
from bs4 import BeautifulSoup
from nbformat import v4

from .. import notebooks
from ..course import cells, golang, markup, times
from ..course.folder import TEMPLATE
from ..course.rebuild import rebuild
from . import tiny
from .classroom import Classroom, with_picture

# Right on the visible inputs, and wrong on the hidden ones.
PASTED = 'func double(x int) int { println("input", x); return 4 }'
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


def test_the_instructors_path(tmp: Path) -> None:
    room = Classroom(tmp)
    assert not any(secret in room.released for secret in ("2 * x", "secret input", "as a factor"))
    zoe, formula = "Zoë O'Neil, Jr", "=1+1"
    (tmp / "roster.csv").write_text(
        'First name,Last name,ID number,Email address\nZoë,"O\'Neil, Jr",,Zoe@x.org\n'
        f"{formula},,7,f@x.org\nNo,Show,8,n@x.org"
    )
    room.run("roster", tmp / "roster.csv")
    room.run("due", tiny.NAME, "2026-01-05 17:00")

    # She empties the check, pastes a picture and HTML, and has cells whose names clash with the hidden part's.
    hers = with_picture(room.answer(tiny.RIGHT, "<script>alert(1)</script> If a<b then $2a<2b$."))
    tiny.cell(hers, "double-check").source = ""
    hers.cells.insert(0, v4.new_code_cell('import "math/rand"\nfunc max(a, b string) string { return a }'))
    nbformat.write(hers, tmp / "hers.ipynb")
    room.command("validate", tmp / "hers.ipynb")
    unchecked = room.answer("func double(x int) int { return x }", "Because.")
    unchecked.cells.remove(tiny.cell(unchecked, "double-check"))
    nbformat.write(unchecked, tmp / "unchecked.ipynb")
    room.command("validate", tmp / "unchecked.ipynb", status=1)
    (tmp / "sheet.csv").write_text(
        "Identifier,Full name,Email address,Last modified (submission)\n"
        f'Participant 1,"{zoe}",Zoe@x.org,"Monday, 5 January 2026, 6:30 PM"\n'
        f'Participant 2,{formula},f@x.org,"Monday, 5 January 2026, 5:00 PM"\n'
    )
    download = {
        f"{zoe}_1_assignsubmission_file_/mine (2).ipynb": hers,
        f"{formula}_2_assignsubmission_file_/hw.ipynb": room.answer(PASTED),
    }
    room.collect(download, "--worksheet", tmp / "sheet.csv")
    assert "2 unchanged" in room.collect(download)  # and the times stay
    room.autograde()
    assert room.standing() == {f"'{formula}": "0 final", zoe: "2 needs marking", "No Show": "0 not submitted"}
    assert room.table("export/hw-moodle.csv") == [{"Email address": "f@x.org", "Full name": f"'{formula}", "hw": "0"}]

    room.mark(zoe, "why", 1.5, "Good, as a<b and $c<d$ hold.")
    room.run("feedback", tiny.NAME)
    page = BeautifulSoup(room.page(zoe), "html.parser")
    assert page.h1.text == f"Feedback for {zoe}" and "3.5 / 5" in page.header.text
    assert "Exercise 1: doubling — check: double" in page.header.text
    assert "<script>alert(1)</script> If a<b then 2a<2b." in page.find(id="why").text and not page.script
    assert "Good, as a<b and c<d hold." in page.find(id="why").text and page.find(id="why").math
    assert page.img["src"].startswith("data:image/png;base64,iVBOR")
    other = room.page(formula)
    assert "input 2" in other and "also has a hidden part" in other
    assert not any(secret in other for secret in ("secret input", "HIDDEN", "IntN"))

    assert room.standing()[zoe] == "3.5 final"
    assert [(r["late"], r["hours_late"]) for r in room.table("grades.csv")] == [("no", "0"), ("", ""), ("yes", "1.5")]
    assert room.table("export/hw-moodle.csv")[1] == {"Email address": "Zoe@x.org", "Full name": zoe, "hw": "3.5"}
    assert room.table("export/hw-questions.csv")[1] == {"student": zoe, "double-check": "2", "why": "1.5"}
    summary = [line.split() for line in room.run("summary", tiny.NAME).splitlines()]
    assert summary[1:3] == [["double-check", "2", "1.00", "1", "0", "1", "0"], ["why", "3", "0.75", "0", "1", "1", "0"]]


def test_validate_fails_a_broken_cell_only_outside_an_assignment(tmp: Path) -> None:
    room = Classroom(tmp)
    for notebook, status in ((room.answer(tiny.RIGHT, "Because."), 0), (v4.new_notebook(), 1)):
        notebook.cells.append(v4.new_code_cell("func broken( {"))
        nbformat.write(notebook, tmp / "mine.ipynb")
        room.command("validate", tmp / "mine.ipynb", status=status)


def test_students_markdown_stays_text(_: Path) -> None:
    cell = v4.new_markdown_cell(metadata={"added": True})
    for cell.source in (
        "```mermaid\n<script>x</script>\n```",
        "<div onclick=x>\n\n[a](javascript:x) ![a](https://example.org/a.png) ![a](attachment:gone.png)",
        r"$\text{<script>x</script>}$ $\href{javascript:x}{a}$ $\frac{<script>$ $\style{position:fixed}{a}$",
    ):
        for mathml in (False, True):
            page = BeautifulSoup(markup.cell_html(cell, mathml), "html.parser")
            attributes = [f"{key}={value}" for tag in page.find_all() for key, value in tag.attrs.items()]
            assert not page.script and not page.img and page.text.strip(), page
            assert not any(word in a for a in attributes for word in ("onclick", "javascript", "fixed")), page


def test_the_assignments_formulas_become_mathml(_: Path) -> None:
    for path in notebooks.find([TEMPLATE.parent]):
        for cell in (c for c in notebooks.read(path).cells if c.cell_type == "markdown"):
            page = BeautifulSoup(markup.cell_html(cell, mathml=True), "html.parser")
            for code in page.find_all("pre"):  # Go's strings have backslashes of their own
                code.decompose()
            text = page.text
            assert "\\" not in text and "$" not in text, (path.name, text)


def test_times_are_whole_and_unambiguous(_: Path) -> None:
    assert (
        str(times.parse("2026-01-05 17:00+01:00")) == str(times.parse("5 Jan 2026 5 PM UTC+1")) == "2026-01-05 16:00:00"
    )
    assert not any(map(times.parse, ("2026-01-05", "17:00", "01/05/2026 17:00", "2026-01-05 17:00 XYZ", "soon")))


def test_go_declarations_and_imports(_: Path) -> None:
    source = 'import (\n\t"math/rand"\n\tr "io"\n)\nvar (\n\ta, b = f(\n\t\tc)\n\td int\n)\n'
    source += '// func e()\nfunc (t *T) g() {\n\tvar h = "a}"\n}\ntype T int'
    assert golang.declared(source) == {"a", "b", "d", "T"} and golang.receivers(source) == {"T"}
    assert golang.without_imports(source, {"rand"}) == source.replace('"math/rand"', "")
    assert golang.renamed(source, {"a": "z", "e": "z"}) == source.replace("a, b", "z, b")


def test_an_interrupt_stops_a_worker_whichever_thread_gets_it(tmp: Path) -> None:
    (tmp / "interrupted.py").write_text(INTERRUPTED)
    result = subprocess.run([sys.executable, tmp / "interrupted.py"], capture_output=True, text=True)
    assert result.returncode and result.stdout == "started\n", result


def test_numbers_are_drawn_within_their_range(_: Path) -> None:
    rng = random.Random(1)
    drawn = {cells.draw("x = -1.0, // DRAW -0.1 0.1\nn2 = 5 // DRAW 7 7", rng) for _ in range(50)}
    assert drawn == {f"x = {x},\nn2 = 7" for x in ("-0.1", "0.0", "0.1")}, drawn


def test_answers_are_found_where_students_put_them(_: Path) -> None:
    released, submitted = tiny.source(), tiny.source()
    for number, cell in enumerate((*released.cells, *submitted.cells)):
        cell.id = str(number % len(released.cells))
    tiny.cell(submitted, "double").source = PASTED
    submitted.cells.insert(-1, v4.new_markdown_cell("Above."))
    submitted.cells.append(v4.new_markdown_cell("Below."))
    for cell in submitted.cells:
        cell.metadata = {}
    rebuilt = rebuild(released, submitted)
    assert len(rebuilt.cells) == len(released.cells) and tiny.cell(rebuilt, "double").source == PASTED
    assert tiny.cell(rebuilt, "why").source.startswith("Above.") and tiny.cell(rebuilt, "why").source.endswith("Below.")
