"""Running notebooks headless."""

import argparse
import contextlib
import io
from pathlib import Path

from nbformat import v4

from .. import notebooks
from ..execute import execute, text_of
from ..run import run_one


def test_every_failed_cell_is_named(tmp: Path) -> None:
    cases = {
        '%%\nprintln("only a remark on stderr")': None,
        "%%\nx := ": "expected operand",
        "func f() int {\n\treturn missing\n}": "line 2: undefined: missing",
        '%%\npanic("boom")': "Stopped: boom.",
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


def test_printed_text_keeps_its_place_among_claims(tmp: Path) -> None:
    cell = v4.new_code_cell("""import "github.com/mogica/mogica/pkg/viz"
%%
fmt.Println("first")
time.Sleep(200 * time.Millisecond)
fmt.Println("second")
time.Sleep(200 * time.Millisecond)
viz.Claim("third", true, "")
fmt.Println("fourth")""")
    assert execute(v4.new_notebook(cells=[cell]), tmp, 300) == []
    assert [text_of(o) for o in cell.outputs] == ["first\nsecond\n", "✓ third ()", "fourth\n"], cell.outputs


def test_a_notebook_without_its_recording_is_skipped(tmp: Path) -> None:
    load = """import "github.com/mogica/mogica/data/public"
%%
os.Setenv("MOGICA_OFFLINE", "1")
_, err := public.EEG(context.Background(), 2, 3, public.Options{Folder: "empty"})
panic(err)"""
    path, stored = tmp / "a.ipynb", v4.new_output("stream", text="an earlier result")
    options = argparse.Namespace(timeout=300, save=True)
    notebooks.write(path, v4.new_notebook(cells=[v4.new_code_cell(load, outputs=[stored])]))
    before = path.read_bytes()
    with contextlib.redirect_stdout(io.StringIO()) as printed:
        passed, page = run_one(path, options)
    line = printed.getvalue()
    assert line.startswith("skip ") and line.endswith("a.ipynb: EEG of subject 2, run 3 is not in the cache\n"), line
    assert path.read_bytes() == before and passed is None and page and page.cells[0].outputs == [stored]

    notebooks.write(path, v4.new_notebook(cells=[v4.new_code_cell("!false"), v4.new_code_cell(load)]))
    assert run_one(path, options)[0] is False, "a skip hid an earlier failure"
