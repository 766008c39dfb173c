"""Run Sphinx on a set of documents."""

import html
import io
import shutil
import sys
import tempfile
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from pathlib import Path

import nbformat
from docutils import nodes  # type: ignore[import-untyped]
from myst_parser.mdit_to_docutils.base import default_slugify
from nbformat import NotebookNode
from pygments import highlight
from pygments.formatters import HtmlFormatter
from pygments.lexers import GoLexer, TextLexer
from sphinx.application import Sphinx
from sphinx.util.docutils import docutils_namespace, patch_docutils

from . import sources
from .links import Links, href

MATHJAX = Path(sys.prefix, "lib", "mathjax")
MATHJAX_PARTS = ("extensions", "jax/element", "jax/input/TeX", "jax/output/CommonHTML", "fonts/HTML-CSS/TeX/woff")
MATHJAX_FILES = ("MathJax.js", "config/TeX-AMS_CHTML-full.js", "config/Safe.js")

# On a page read from the disk, a browser ignores a link's download attribute and shows the notebook's JSON.
FROM_DISK = """<script>
if (location.protocol == "file:") document.querySelector(".download").append(" (right-click, and save the link)")
</script>"""

SETTINGS = {
    "extensions": ["myst_nb"],
    "root_doc": "index",
    "nb_execution_mode": "off",
    "myst_enable_extensions": ["dollarmath", "strikethrough"],
    "myst_dmath_double_inline": True,
    "myst_dmath_allow_labels": False,
    "myst_all_links_external": True,  # Links resolves them, from where each document really is
    "myst_update_mathjax": False,  # it would hide the page from MathJax 2
    "html_show_search_summary": False,  # summaries need a server, and show raw TeX
    "smartquotes": False,
    "highlight_language": "none",
    "html_theme": "furo",
    "html_static_path": [str(Path(__file__).with_name("static"))],
    "html_css_files": ["book.css"],
    "html_copy_source": False,
    "html_use_index": False,
    "html_show_copyright": False,
    "html_show_sphinx": False,
}


@dataclass
class Site:
    """A folder of pages that mirrors documents under a root."""

    out: Path
    root: Path
    title: str = "Notebooks"
    preface: str = ""
    lists_code: bool = False  # whether other files under the root get a page when a document links to them

    def build(self, documents: Mapping[Path, NotebookNode | str]) -> dict[Path, list[str]]:
        """Write a page for each notebook or Markdown text, in order. Return each one's links that lead nowhere."""
        pages = {path: self._name(path) for path in documents}
        links = Links(self.out, pages, self.root if self.lists_code else None)
        settings = {**SETTINGS, "project": self.title, "html_title": self.title}
        if MATHJAX.is_dir():
            _copy_mathjax(self.out / "_static" / "mathjax")
            settings["mathjax_path"] = "mathjax/MathJax.js?config=TeX-AMS_CHTML-full,Safe"
        with tempfile.TemporaryDirectory() as tmp, patch_docutils(), docutils_namespace():
            staged, built = Path(tmp, "in"), Path(tmp, "out")  # MyST-NB writes beside the output folder
            for path, document in documents.items():
                self._stage(document, staged / (pages[path] + path.suffix), pages[path])
            (staged / "index.md").write_text(sources.contents(self.title, self.preface, list(pages.values())), "utf-8")
            app = Sphinx(staged, None, built, Path(tmp, "trees"), "html", settings, None, io.StringIO())
            hooks = _Hooks(links, pages)
            app.connect("doctree-read", _as_in_jupyter, priority=100)
            app.connect("html-page-context", hooks.finish_page)
            app.connect("html-collect-pages", hooks.listings)
            app.build()
            shutil.copytree(built, self.out, dirs_exist_ok=True, ignore=shutil.ignore_patterns(".buildinfo", "*.map"))
        return links.broken

    def _name(self, path: Path) -> str:
        name = path.relative_to(self.root).with_suffix("").as_posix()
        return f"{name}-page" if name in ("index", "search", "genindex", "self") else name

    def _stage(self, document: NotebookNode | str, file: Path, name: str) -> None:
        file.parent.mkdir(parents=True, exist_ok=True)
        if isinstance(document, str):
            file.write_text(document, "utf-8")
            return
        nbformat.write(sources.for_page(document, file.stem), file)
        download = self.out / _download(name)
        download.parent.mkdir(parents=True, exist_ok=True)
        nbformat.write(document, download)


class _Hooks:
    """What the site adds to Sphinx's pages."""

    def __init__(self, links: Links, pages: dict[Path, str]) -> None:
        self._links, self._documents = links, {name: path for path, name in pages.items()}

    def finish_page(self, _app: Sphinx, name: str, _template: str, context: dict[str, str], _tree: object) -> None:
        if document := self._documents.get(name):
            context["body"] = self._links.rewrite(context["body"], document)
            if document.suffix == ".ipynb":
                link = f'<a download href="{href(_download(name), name)}">Download this notebook</a>'
                context["body"] = f'<p class="download">{link}</p>{FROM_DISK}{context["body"]}'

    def listings(self, _app: Sphinx) -> Iterator[tuple[str, dict[str, str], str]]:
        for name, path in self._links.listings.items():
            lexer = GoLexer() if path.suffix == ".go" else TextLexer()
            title, code = html.escape(name.removeprefix("code/")), path.read_text("utf-8", "replace")
            yield (
                name,
                {"title": title, "body": f"<h1>{title}</h1>{highlight(code, lexer, HtmlFormatter())}"},
                "page.html",
            )


def _as_in_jupyter(_app: Sphinx, tree: nodes.document) -> None:
    """Give headings the anchors of Jupyter and GitHub, and keep Sphinx from reworking images and equations."""
    for section in tree.findall(nodes.section):
        heading = section[0].astext()
        section["ids"] = list(dict.fromkeys([*section["ids"], default_slugify(heading), heading.replace(" ", "-")]))
    for image in list(tree.findall(nodes.image)):
        tag = f'<img alt="{html.escape(image.get("alt", ""))}" src="{html.escape(image["uri"])}">'
        image.replace_self(nodes.raw("", tag, format="html"))
    for equation in tree.findall(nodes.math_block):
        equation["nowrap"] = equation["no-wrap"] = True
        equation[:] = [nodes.Text(rf"\[{equation.astext()}\]")]


def _download(name: str) -> str:
    return f"_downloads/{name}.ipynb"


def _copy_mathjax(to: Path) -> None:
    """Copy the part of MathJax that pages use."""
    if (to / MATHJAX_FILES[-1]).exists():
        return
    for part in MATHJAX_PARTS:
        shutil.copytree(MATHJAX / part, to / part, dirs_exist_ok=True)
    (to / "config").mkdir(exist_ok=True)
    for name in MATHJAX_FILES:
        shutil.copy(MATHJAX / name, to / name)
