"""Telling whose file is whose."""

from pathlib import Path, PurePosixPath

from ..course.collect import owners


def test_layouts_of_submissions(_: Path) -> None:
    layouts = {
        "Ana/hw.ipynb": ["Ana"],
        "submitted/Ana/hw/hw.ipynb": ["Ana"],
        "week 1/Ana/hw.ipynb|week 1/Ana/scratch.ipynb|week 1/Bo/deep/mine.ipynb": ["Ana", "Bo"],
        "all/Ana.ipynb|all/Bo_hw.ipynb|all/hw - Cy.ipynb|all/index.html": ["Ana", "Bo", "Cy"],
        "Ashwin.ipynb|Bo.ipynb": ["Ashwin", "Bo"],
        "Zoe\u0308 O'Neil_17_assignsubmission_file_/hw.ipynb": ["Zoë O'Neil"],
        "Li_1_assignsubmission_file/hw.ipynb|Li_2_assignsubmission_file/hw.ipynb": ["Li 1", "Li 2"],
        "doejane_LATE_41_900_hw-1.ipynb|roerick_42_901_hw.ipynb": ["doejane_41", "roerick_42"],
        "Week 1_jd7_attempt_2026-01-05-10-00-00_hw.ipynb|Week 1_jd7_attempt_2026-01-05-10-00-00.txt": ["jd7"],
        "123-456 - Jane Doe - Jan 5, 2026 1000 AM/hw.ipynb": ["Jane Doe"],
        "<b>[x]/hw.ipynb|Bo/essay.pdf": ["Bo", "_b__x_"],
    }
    for paths, students in layouts.items():
        found = sorted(owners([PurePosixPath(p) for p in paths.split("|")], "hw"))
        assert found == students, (paths, found)
