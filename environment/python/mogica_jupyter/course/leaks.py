"""Look for an assignment's solutions and hidden checks in what students are given."""

import html
import re
from pathlib import Path

from nbformat import NotebookNode

from .. import notebooks

MARKS = ("BEGIN SOLUTION", "HIDDEN TESTS", "// WRONG:", "MARK SCHEME")
PRIVATE = re.compile(r"BEGIN (SOLUTION|HIDDEN TESTS|MARK SCHEME)(.*?)END \1", re.DOTALL)
MIN_LENGTH = 20  # a shorter line could turn up by chance


def leaks(source: NotebookNode, handout: Path) -> list[str]:
    """Return the private lines of a source that are in a released notebook or a page of feedback."""
    whole = "\n".join(cell.source for cell in source.cells)
    public, shown = _squeeze(PRIVATE.sub("", whole)), _squeeze(_text(handout))
    lines = [line.partition("// WRONG:")[0].strip() for _, part in PRIVATE.findall(whole) for line in part.splitlines()]
    private = [line for line in lines if len(_squeeze(line)) >= MIN_LENGTH and _squeeze(line) not in public]
    return [line for line in (*MARKS, *private) if _squeeze(line) in shown]


def _text(handout: Path) -> str:
    """Return all the text of a file: a notebook's includes its outputs and metadata."""
    raw = handout.read_text("utf-8")
    if handout.suffix == ".html":
        return html.unescape(re.sub(r"<[^>]*>", "", raw))
    return raw + "".join(cell.source for cell in notebooks.read(handout).cells)


def _squeeze(text: str) -> str:
    return "".join(text.split())
