"""Write executed notebooks as HTML pages that link to each other and work offline."""

import html
import os
import re
import shutil
import sys
import threading
from pathlib import Path
from urllib.parse import quote, unquote, urlsplit

from nbconvert import HTMLExporter
from nbformat import NotebookNode

TEMPLATES = Path(__file__).parent / "templates"
MATHJAX = Path(sys.prefix, "lib", "mathjax")
MATHJAX_PARTS = ("extensions", "jax/element", "jax/input/TeX", "jax/output/CommonHTML", "fonts/HTML-CSS/TeX/woff")
MATHJAX_FILES = ("MathJax.js", "config/TeX-AMS_CHTML-full.js", "config/Safe.js")
LINK = re.compile(r'(<(?:a|img)\b[^>]*?\b(?:href|src)=")([^"]*)"')


class Site:
    """A folder of pages that mirrors a folder of notebooks."""

    def __init__(self, out: Path, root: Path, notebooks: list[Path]) -> None:
        self.out, self.root, self.notebooks = out, root, notebooks
        self.index = out / "index.html"
        self._lock = threading.Lock()
        self._exporter = HTMLExporter(extra_template_paths=[str(TEMPLATES)], template_file="page.html.j2")
        self._exporter.log.setLevel("ERROR")
        out.mkdir(parents=True, exist_ok=True)
        copy_mathjax(out / "mathjax")

    def page(self, notebook: Path) -> Path:
        """Return where a notebook's page goes."""
        return self.out / notebook.relative_to(self.root).with_suffix(".html")

    def write(self, path: Path, notebook: NotebookNode) -> list[str]:
        """Write one page, and return its links that lead nowhere."""
        page = self.page(path)
        resources = {"metadata": {"name": title(notebook) or path.stem}, "index_url": _href(self.index, page)}
        with self._lock:
            if MATHJAX.is_dir():
                script = _href(self.out / "mathjax" / "MathJax.js", page)
                self._exporter.mathjax_url = f"{script}?config=TeX-AMS_CHTML-full,Safe"
            text, _ = self._exporter.from_notebook_node(notebook, resources)
        broken: list[str] = []

        def relink(match: re.Match[str]) -> str:
            url = urlsplit(html.unescape(match[2]))
            if url.scheme or url.netloc or not url.path or 'class="index"' in match[1]:
                return match[0]
            target = (path.parent / unquote(url.path)).resolve()
            if not target.exists():
                broken.append(url.path)
            fragment = f"#{html.escape(url.fragment)}" if url.fragment else ""
            return f'{match[1]}{_href(self._published(target), page)}{fragment}"'

        page.parent.mkdir(parents=True, exist_ok=True)
        page.write_text(LINK.sub(relink, text), encoding="utf-8")
        return broken

    def write_index(self) -> None:
        """List every page in the folder, those of earlier runs too."""
        sections: dict[str, list[tuple[str, str]]] = {}
        for page in sorted(self.out.rglob("*.html"), key=lambda p: (p.parent, p.stem != "start", p)):
            heading = re.search(r"<title>(.*?)</title>", page.read_text("utf-8", "replace"))
            if heading and page != self.index:
                section = "/".join(page.relative_to(self.out).parent.parts)
                sections.setdefault(section, []).append((_href(page, self.index), html.unescape(heading[1])))
        template = self._exporter.environment.get_template("contents.html.j2")
        self.index.write_text(template.render(sections=sections), encoding="utf-8")

    def _published(self, target: Path) -> Path:
        if target.suffix == ".ipynb" and target.is_relative_to(self.root):
            page = self.page(target)
            if target in self.notebooks or page.exists():
                return page
        return target


def copy_mathjax(to: Path) -> None:
    """Copy the part of MathJax that pages use, if the environment has it."""
    if not MATHJAX.is_dir() or (to / MATHJAX_FILES[-1]).exists():
        return
    for part in MATHJAX_PARTS:
        shutil.copytree(MATHJAX / part, to / part, dirs_exist_ok=True)
    (to / "config").mkdir(exist_ok=True)
    for name in MATHJAX_FILES:
        shutil.copy(MATHJAX / name, to / name)


def title(notebook: NotebookNode) -> str:
    """Return the notebook's first heading."""
    text = "\n".join(c.source for c in notebook.cells if c.cell_type == "markdown")
    heading = re.search(r"^# +(.+)", text, re.MULTILINE)
    return heading[1].strip() if heading else ""


def _href(target: Path, page: Path) -> str:
    return quote(os.path.relpath(target, page.parent))
