"""Write a course's grades as CSV."""

import csv
from pathlib import Path

from nbgrader.api import SubmittedAssignment

from .autograde import is_graded
from .folder import Course

COLUMNS = ["assignment", "student", "last_name", "first_name", "email", "score", "max_score", "status"]


def export(course: Course, path: Path) -> int:
    """Write a row for each student and released assignment. Return how many are not final."""
    unfinished = 0
    with course.gradebook() as book, path.open("w", encoding="utf-8-sig", newline="") as file:
        table = csv.writer(file)
        table.writerow(COLUMNS)
        for assignment in book.assignments:
            submitted = course.students("submitted", assignment.name)
            submissions = {s.student.id: s for s in assignment.submissions}
            people = {s.id: [s.last_name, s.first_name, s.email] for s in book.students}
            for student in sorted({*people, *submitted}):
                if student in submitted and not is_graded(course, assignment.name, student):
                    score, status = "", "not graded"
                else:
                    score, status = _result(submissions.get(student))
                unfinished += status in ("not graded", "needs marking")
                text = [assignment.name, student, *people.get(student, [""] * 3)]
                table.writerow([*(_as_text(t or "") for t in text), score, f"{assignment.max_score:g}", status])
    return unfinished


def to_mark(course: Course, name: str) -> list[str]:
    """Return the students whose graded submission has a written answer with no mark."""
    with course.gradebook() as book:
        return sorted(s.student.id for s in book.assignment_submissions(name) if _result(s)[1] == "needs marking")


def _as_text(text: str) -> str:
    """Keep a spreadsheet from taking text for a formula."""
    return "'" + text if text.startswith(("=", "+", "-", "@", "\t", "\r")) else text


def _result(submission: SubmittedAssignment | None) -> tuple[str, str]:
    if submission is None:
        return "0", "not submitted"
    unmarked = [g for n in submission.notebooks for g in n.grades if g.auto_score is None and g.manual_score is None]
    score = max(0.0, submission.score - submission.late_submission_penalty)
    return f"{score:g}", "needs marking" if unmarked else "final"
