"""Running notebooks headless, and their pages."""

from pathlib import Path

from nbformat import v4

from .. import notebooks
from ..execute import execute
from ..pages import Site


def test_every_failed_cell_is_named(tmp: Path) -> None:
    cases = {
        '%%\nprintln("only a remark on stderr")': None,
        "%%\nx := ": "expected operand",
        "func f() int {\n\treturn missing\n}": "line 2: undefined: missing",
        '%%\npanic("boom")': "panic: boom",
        "!false": "exit status 1",
        "%%bash\nexit 3": "exit status 3",
        "%nonsense": "unknown",
        "%test -test.run=Nothing\nfunc TestA(t *testing.T) {}": "no tests to run",
        "%%\n%%": "only one %% line",
    }
    notebook = v4.new_notebook(cells=[v4.new_code_cell(source) for source in cases])
    failures = execute(notebook, tmp, 300)
    expected = [(n, reason) for n, reason in enumerate(cases.values(), 1) if reason]
    for failure, (number, reason) in zip(failures, expected, strict=True):
        assert failure.startswith(f"cell [{number}]") and reason in failure, failure
    assert "gonb_" not in str(notebook), "the kernel's temporary folder would be saved"


def test_pages_link_to_pages(tmp: Path) -> None:
    first, second = tmp / "in" / "a.ipynb", tmp / "in" / "more" / "b c.ipynb"
    second.parent.mkdir(parents=True)
    text = "# x < y\n[next](more/b%20c.ipynb#Part) [notes](notes.md) [gone](gone.ipynb)"
    notebook = v4.new_notebook(cells=[v4.new_markdown_cell(text)])
    notebooks.write(second, notebook)
    (tmp / "in" / "notes.md").touch()
    site = Site(tmp / "out", tmp / "in", [first, second])
    assert site.write(first, notebook) == ["gone.ipynb"]
    page = site.page(first).read_text()
    assert 'href="more/b%20c.html#Part"' in page and 'href="../in/notes.md"' in page
    site.write_index()
    assert '<a href="a.html">x &lt; y</a>' in site.index.read_text()
