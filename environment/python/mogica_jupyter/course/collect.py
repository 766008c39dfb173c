"""Bring submissions from a folder or a learning platform's zip file into a course."""

import os
import re
import unicodedata
import zipfile
from collections import defaultdict
from collections.abc import Callable
from functools import partial
from pathlib import Path, PurePosixPath

from nbformat import v4

from .. import notebooks
from . import CourseError, cells
from .folder import Course

MAX_BYTES = 50_000_000
# How platforms name a student's folder or file. A number tells namesakes apart.
PLATFORMS = [
    re.compile(r"(?P<name>.+)_(?P<number>\d+)_assignsubmission_.*"),  # Moodle
    re.compile(r".*_(?P<name>[^_]+)_attempt_(?P<time>[\d-]{19}).*"),  # Blackboard
    re.compile(r"(?P<number>\d+)-\d+ - (?P<name>.+?) - .*"),  # Brightspace
    re.compile(r"(?P<name>[^_]+(?:_LATE)?_\d+)_\d+_.+"),  # Canvas
]
Files = dict[PurePosixPath, tuple[int, Callable[[], bytes]]]  # each file's size and reader


def collect(course: Course, name: str, source: Path) -> tuple[list[str], list[str]]:
    """Copy each student's notebook into the course. Return the students, and the problems met."""
    expected = {cells.grade_id(c) for c in notebooks.read(course.released(name)).cells} - {None}
    files = _files(source)
    if not any(path.suffix == ".ipynb" for path in files):
        raise CourseError(f"There is no notebook (.ipynb) in {source}.")
    students, problems = [], []
    for student, paths in sorted(owners(list(files), name).items()):
        candidates = _candidates(paths, name)
        if len(candidates) != 1:
            found = ", ".join(map(str, candidates or paths))
            reason = "more than one notebook" if candidates else "no notebook"
            problems.append(f"{student}: NOT collected, since there is {reason} in: {found}")
            continue
        if problem := _store(course.copy("submitted", student, name), *files[candidates[0]], expected):
            problems.append(f"{student}: {problem}")
        students.append(student)
    return students, problems


def owners(paths: list[PurePosixPath], assignment: str) -> dict[str, list[PurePosixPath]]:
    """Group files by the student whom their paths name."""
    shared = PurePosixPath(os.path.commonpath([p.parent for p in paths if p.suffix == ".ipynb"]))
    if any(p == shared / f"{assignment}.ipynb" for p in paths):  # all is one student's
        shared = shared.parent.parent if shared.name == assignment else shared.parent
    groups: dict[str, dict[str, list[PurePosixPath]]] = defaultdict(lambda: defaultdict(list))
    for path in paths:
        parts = path.relative_to(shared).parts if path.is_relative_to(shared) else path.parts
        if match := _platform(path):
            student, number = match["name"].replace("_LATE_", "_"), match.groupdict().get("number", "")
        elif len(parts) > 1:
            student, number = parts[0], ""
        elif path.suffix == ".ipynb":
            student, number = _without(assignment, path.stem), ""
        else:
            continue
        groups[_folder_name(student)][number].append(path)
    return {
        f"{student} {number}".strip() if len(namesakes) > 1 else student: files
        for student, namesakes in groups.items()
        for number, files in namesakes.items()
    }


def _without(assignment: str, stem: str) -> str:
    name = re.escape(assignment)
    return re.sub(rf"^{name}[_ -]+|[_ -]+{name}$", "", stem)


def _platform(path: PurePosixPath) -> re.Match[str] | None:
    return next((match for part in path.parts for form in PLATFORMS if (match := form.fullmatch(part))), None)


def _folder_name(student: str) -> str:
    """Replace the characters that a path, a file pattern or a page would act on."""
    return re.sub(r'[][\x00-\x1f<>"\\*?{}#%]', "_", unicodedata.normalize("NFC", student)).strip() or "_"


def _candidates(paths: list[PurePosixPath], assignment: str) -> list[PurePosixPath]:
    """Return the notebooks of a student's last attempt; of several, the one with the right name."""
    times = {p: m.groupdict().get("time", "") if (m := _platform(p)) else "" for p in paths if p.suffix == ".ipynb"}
    last = [path for path, time in times.items() if time == max(times.values())]
    return [path for path in last if path.stem.endswith(assignment)] or last


def _files(source: Path) -> Files:
    files: Files = {}
    if source.is_dir():
        for path in source.rglob("*"):
            if path.is_file() and not path.is_symlink():  # a link could point at the solutions
                files[PurePosixPath(path.relative_to(source))] = path.stat().st_size, path.read_bytes
    elif zipfile.is_zipfile(source):
        try:  # macOS writes UTF-8 names without saying so
            archive = zipfile.ZipFile(source, metadata_encoding="utf-8")
        except UnicodeDecodeError:
            archive = zipfile.ZipFile(source)
        for entry in archive.infolist():
            if not entry.is_dir():
                name = entry.filename.replace("\\", "/").lstrip("/")
                files[PurePosixPath(name)] = entry.file_size, partial(archive.read, entry)
    else:
        raise CourseError(f"{source} is neither a folder nor a zip file.")
    return {p: f for p, f in files.items() if not any(part.startswith((".", "__MACOSX")) for part in p.parts)}


def _store(path: Path, size: int, read: Callable[[], bytes], expected: set[str | None]) -> str | None:
    """Write a submission. An unreadable one becomes a note that says so, which earns no marks."""
    path.parent.mkdir(parents=True, exist_ok=True)
    try:
        if size > MAX_BYTES:
            raise notebooks.UnreadableError(f"the file is larger than {MAX_BYTES // 1_000_000} MB")
        path.write_bytes(read())
        notebook = notebooks.read(path)
    except (notebooks.UnreadableError, zipfile.BadZipFile) as error:
        notebooks.write(path, v4.new_notebook(cells=[v4.new_markdown_cell(f"**Not graded:** {error}")]))
        return f"will score 0, since {error}"
    if not expected & {cells.grade_id(c) for c in notebook.cells}:
        return "collected, but no cell is labelled as this assignment's; is it the right file?"
    return None
