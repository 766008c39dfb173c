"""Find, read and write notebook files."""

import warnings
from pathlib import Path

import nbformat
from nbformat import NotebookNode

from .execute import KERNELSPEC

CHECKOUT = Path(__file__).resolve().parents[3]
SHIPPED = CHECKOUT / "notebooks"


class UnreadableError(Exception):
    """A file is not a notebook."""


def find(targets: list[Path]) -> list[Path]:
    """Return the given notebooks and those in the given folders, but not in hidden ones."""
    found = []
    for target in (t.resolve() for t in targets):
        inside = sorted(target.rglob("*.ipynb")) if target.is_dir() else [target]
        found += [p for p in inside if not any(s[0] == "." for s in p.relative_to(target).parts)]
    return list(dict.fromkeys(found))


def read(path: Path) -> NotebookNode:
    """Read a notebook, or raise UnreadableError with the cause."""
    try:
        with warnings.catch_warnings(action="ignore"):  # about cell ids, which it repairs
            notebook: NotebookNode = nbformat.reads(path.read_text("utf-8-sig"), as_version=4)
    except (OSError, ValueError, AttributeError, TypeError, nbformat.ValidationError) as error:
        raise UnreadableError(f"{path.name} is not a readable notebook: {str(error)[:200]}") from error
    return notebook


def write(path: Path, notebook: NotebookNode) -> None:
    """Write a notebook for the Go kernel, with nothing that changes from run to run."""
    notebook.metadata.kernelspec = KERNELSPEC
    notebook.metadata.language_info = {"name": "go", "file_extension": ".go", "mimetype": "text/x-go"}
    notebook.nbformat_minor = max(notebook.nbformat_minor, 5)
    for index, cell in enumerate(notebook.cells):
        cell.id = f"cell-{index}"
        cell.metadata.pop("execution", None)
    partial = path.with_name(f".{path.name}.partial")
    nbformat.write(notebook, partial)
    partial.replace(path)
