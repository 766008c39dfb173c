"""Grade the submissions of an assignment side by side, skipping those that are up to date."""

import hashlib
import time
from pathlib import Path

from nbgrader.converters import Autograde

from ..report import report
from . import CourseError
from .folder import Course
from .preprocessors import Grade
from .workers import in_parallel


def autograde(course: Course, name: str, jobs: int, again: bool = False) -> bool:
    """Grade what needs it, and return whether every submission could be graded."""
    course.released(name)
    if not Grade(config=course.config).limits().confined:
        print("Grading WITHOUT a sandbox: students' code runs with your rights.")
    students = course.students("submitted", name)
    if not students:
        raise CourseError(f"Nobody has submitted {name}; run the collect step first.")
    if again:
        for student in students:
            _stamp(course, name, student).unlink(missing_ok=True)
    waiting = [s for s in students if not is_graded(course, name, s)]
    print(f"Grading {len(waiting)} of {len(students)} submissions; {len(students) - len(waiting)} are up to date.")
    return all(in_parallel(jobs, _grade_and_report, [(course, name, student) for student in waiting]))


def grade(course: Course, name: str, student: str) -> tuple[float, float]:
    """Grade one submission. Return the marks for its code, and the most that it could earn."""
    course.convert(Autograde, name, student)
    with course.gradebook() as book:
        submission = book.find_submission(name, student)
        return submission.code_score, submission.max_code_score


def stamp(notebooks: list[str], **_: str) -> None:
    """Record that a submission is graded. nbgrader calls this last, so an interrupted one is graded again."""
    folder = Path(notebooks[0]).parent
    course, student, name = Course(folder.parents[2]), folder.parent.name, folder.name
    _stamp(course, name, student).write_text(_fingerprint(course, name, student))


def is_graded(course: Course, name: str, student: str) -> bool:
    """Report whether the present submission has been graded, to the end, with the present checks."""
    path = _stamp(course, name, student)
    return path.exists() and path.read_text() == _fingerprint(course, name, student)


def _grade_and_report(course: Course, name: str, student: str) -> bool:
    start = time.monotonic()
    try:
        score, most = grade(course, name, student)
    except CourseError as error:
        return report(student, time.monotonic() - start, [str(error)])
    return report(f"{student}: {score:g} of {most:g} for code", time.monotonic() - start, [])


def _stamp(course: Course, name: str, student: str) -> Path:
    return course.copy("autograded", student, name).with_name(".graded")


def _fingerprint(course: Course, name: str, student: str) -> str:
    path = course.copy("submitted", student, name)
    with course.gradebook() as book:
        checks = sorted(cell.checksum for cell in book.find_notebook(name, name).source_cells)
    return hashlib.sha256((path.read_bytes() if path.exists() else b"") + "".join(checks).encode()).hexdigest()
