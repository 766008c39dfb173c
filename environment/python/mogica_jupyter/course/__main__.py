"""The command line of go run ./environment course."""

import argparse
import gc
import os
import shutil
import sys
from collections.abc import Callable
from pathlib import Path

from .. import notebooks
from . import CourseError
from .autograde import autograde, is_graded
from .check import check
from .collect import collect
from .export import export, to_mark
from .folder import TEMPLATE, Course, shipped
from .validate import validate
from .workers import in_parallel

Options = argparse.Namespace


def _create(o: Options) -> bool:
    """start a course in a new folder, with its own numbers"""
    course = Course.create(o.course, shipped(), o.seed)
    shutil.copy(TEMPLATE, course.root)
    print(f"Created {course.root} with the assignments {', '.join(course.assignments())}.")
    print("Their solutions are public, in this repository. The drawn numbers are this course's own.")
    return True


def _new(o: Options) -> bool:
    """start an assignment from the course's template.ipynb"""
    course = Course(o.course)
    print(f"Wrote {course.add(o.assignment, course.root / TEMPLATE.name)}")
    return True


def _check(o: Options) -> bool:
    """check that solutions earn all marks, blanks none, and wrong answers lose some"""
    if not o.target:
        sources = [*shipped(), TEMPLATE]
    elif o.target.is_file():
        if o.assignment:
            raise CourseError("Give one notebook, or a course and the name of one of its assignments.")
        sources = [o.target.resolve()]
    else:
        course = Course(o.target)
        sources = [course.source(course.known(n)) for n in ([o.assignment] if o.assignment else course.assignments())]
    print("Grading the solutions, a blank copy and each wrong answer.")
    return all(in_parallel(o.jobs, check, [(source, o.seed) for source in sources]))


def _release(o: Options) -> bool:
    """write the copy to give to students"""
    print(f"Give your students {Course(o.course).release(o.assignment)}")
    return True


def _collect(o: Options) -> bool:
    """bring in submissions from a folder or a zip file"""
    students, problems = collect(Course(o.course), o.assignment, o.submissions)
    print(f"Collected {len(students)}: {'; '.join(students)}", *problems, sep="\n")
    return bool(students)


def _autograde(o: Options) -> bool:
    """run the checks on every submission that is new or changed"""
    course = Course(o.course)
    if o.no_sandbox:
        course.config.Grade.sandbox = False
    return autograde(course, o.assignment, o.jobs, o.again)


def _feedback(o: Options) -> bool:
    """write a page of marks and comments for each student"""
    course = Course(o.course)
    course.released(o.assignment)
    students = course.students("submitted", o.assignment)
    graded = [student for student in students if is_graded(course, o.assignment, student)]
    if not graded:
        raise CourseError(f"No submission of {o.assignment} is graded; run the autograde step first.")
    in_parallel(o.jobs, course.feedback, [(o.assignment, student) for student in graded])
    print(f"Wrote {len(graded)} pages, each in {course.root / 'feedback' / 'STUDENT' / o.assignment}")
    if unmarked := to_mark(course, o.assignment):
        print(f"Not final, until you mark their written answers in formgrader: {'; '.join(unmarked)}")
    if waiting := [student for student in students if student not in graded]:
        print(f"Not graded yet: {'; '.join(waiting)}")
    return not waiting


def _export(o: Options) -> bool:
    """write all grades to grades.csv in the course"""
    course = Course(o.course)
    unfinished = export(course, path := course.root / "grades.csv")
    print(f"Wrote {path}" + (f". Grades not yet final: {unfinished} (see the status column)." if unfinished else ""))
    return True


def _validate(o: Options) -> bool:
    """for students: run the visible checks as the grader will"""
    notebooks.read(o.notebook)
    return all(in_parallel(1, validate, [(o.notebook.resolve(),)]))


def _parser() -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(prog="go run ./environment course", epilog="See docs/teaching.md.")
    steps = parser.add_subparsers(required=True, metavar="STEP")

    def step(run: Callable[[Options], bool], *operands: str) -> argparse.ArgumentParser:
        sub = steps.add_parser(run.__name__[1:], help=run.__doc__, description=run.__doc__)
        sub.set_defaults(run=run)
        for name in operands:
            sub.add_argument(name, type=str if name == "assignment" else Path)
        if run in (_check, _autograde, _feedback):
            sub.add_argument("-j", "--jobs", type=_positive, default=os.cpu_count(), help="how many to run at once")
        return sub

    step(_create, "course").add_argument("--seed", type=int, help="draw the same numbers as another course")
    step(_new, "course", "assignment")
    sub = step(_check)
    sub.add_argument("target", type=Path, nargs="?", help="a course or a source notebook (default: the checkout's)")
    sub.add_argument("assignment", nargs="?")
    sub.add_argument("--seed", type=int, default=1, help="for numbers that are not drawn yet")
    step(_release, "course", "assignment")
    step(_collect, "course", "assignment", "submissions")
    sub = step(_autograde, "course", "assignment")
    sub.add_argument("--again", action="store_true", help="grade unchanged submissions too")
    sub.add_argument("--no-sandbox", action="store_true", help="run students' code with your own rights")
    steps.add_parser("formgrader", help="mark written answers in the browser")  # the launcher starts this one
    step(_feedback, "course", "assignment")
    step(_export, "course")
    step(_validate, "notebook")
    return parser


def _positive(text: str) -> int:
    if not text.isdigit() or int(text) < 1:
        raise argparse.ArgumentTypeError("it must be a whole number from 1 up")
    return int(text)


if __name__ == "__main__":
    gc.freeze()  # or Python spends over half a second at exit, collecting Jupyter's modules
    options = _parser().parse_args(sys.argv[1:] or ["--help"])
    try:
        sys.exit(0 if options.run(options) else 1)
    except (CourseError, notebooks.UnreadableError, OSError) as error:
        sys.exit(str(error))
