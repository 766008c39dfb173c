"""Build the checkout's notebooks, with their stored outputs, and its manual into one site."""

import argparse
import re
import shutil
import sys
import time
from pathlib import Path

from nbformat import NotebookNode

from .. import notebooks
from ..notebooks import CHECKOUT
from ..report import report
from .build import Site
from .check import faults

MARK = ".mogica-site"  # the folder holds nothing but a site, so it may be replaced
PREFACE = """Signal separation with mixtures of Gaussians, in notebooks that derive, draw and check every step.
You can read them all here, move their sliders and play their sounds. To change one and run it,
[install mogica](README.html) and open the notebook's download."""


def documents() -> list[Path]:
    """Return the notebooks and then the manual, each in the order in which its list of contents names them."""

    def ordered(paths: list[Path], listing: Path) -> list[Path]:
        rows = [line for line in listing.read_text("utf-8").splitlines() if line.startswith(("|", "- "))]
        links = re.findall(r"\]\(([^)#]+)", "\n".join(rows))
        places = {(listing.parent / link).resolve(): i for i, link in enumerate(links)}  # the last mention counts
        return sorted(paths, key=lambda path: places.get(path, len(links)))

    manual = sorted(CHECKOUT.glob("docs/*.md"))
    return [
        *ordered(notebooks.find([notebooks.SHIPPED]), CHECKOUT / "docs" / "notebooks.md"),
        *ordered(manual, CHECKOUT / "README.md"),
        CHECKOUT / "README.md",
        CHECKOUT / "CHANGELOG.md",
        *sorted(CHECKOUT.glob("data/**/*.md")),
    ]


def main() -> int:
    """Build the site and check it."""
    parser = argparse.ArgumentParser()
    parser.add_argument("--out", type=Path, required=True)
    out, start = parser.parse_args().out.resolve(), time.monotonic()
    try:
        read: dict[Path, NotebookNode | str] = {
            path: notebooks.read(path) if path.suffix == ".ipynb" else path.read_text("utf-8") for path in documents()
        }
        if (out / MARK).exists():
            for entry in out.glob("[!.]*"):  # a .git stays
                shutil.rmtree(entry) if entry.is_dir() else entry.unlink()
        elif any(out.glob("[!.]*")):
            sys.exit(f"{out} holds other files. Give -o a new or empty folder.")
        out.mkdir(parents=True, exist_ok=True)
        (out / MARK).touch()
        (out / ".nojekyll").touch()  # or GitHub Pages leaves out _static
        broken = Site(out, CHECKOUT, "mogica", PREFACE, lists_code=True).build(read)
    except (notebooks.UnreadableError, OSError) as error:
        sys.exit(str(error))
    failures = [
        f"{path.relative_to(CHECKOUT)}: the link to {link} leads nowhere" for path in broken for link in broken[path]
    ]
    passed = report(f"the site, of {len(read)} documents", time.monotonic() - start, failures + faults(out))
    print(f"Open {out / 'index.html'}, or copy its folder to any web server.")
    return 0 if passed else 1


if __name__ == "__main__":
    sys.exit(main())
