"""Reading a class, and grading it."""

import shutil
import sys
import tempfile
from pathlib import Path

from benchmarks.measure import (
    LAST_RELEASE,
    Measurement,
    at_most,
    beside,
    figure,
    seconds,
    since,
    source_of,
)
from benchmarks.tournaments import on_a_class
from evaluate.arena.submissions.archives import scratch_folder
from evaluate.arena.submissions.download import read_class

# Each student hands in an agent of about 100 lines, a helper and a data file.
FUNCTIONS = "".join(f"def rule{n}(board):\n    return board[{n % 9}] * {n}\n\n" for n in range(33))
AGENT = (
    "import tools{0}\nDATA = 'table{0}.txt'\n" + FUNCTIONS + "def agent(p):\n    return p.legal\n"
)
LAYOUTS = {
    "loose files": ("student{0}.py", "tools{0}.py", "table{0}.txt"),
    "a Canvas zip": ("s_{0}_1_agent.py", "s_{0}_2_tools{0}.py", "s_{0}_3_table{0}.txt"),
}


def listing(size, layout):
    def read():
        found = read_class(given, scratch)
        assert sum(len(each.files) == 3 for each in found if each.agent) == size

    with scratch_folder() as scratch:
        (given := scratch / "class").mkdir()
        for number in range(size):
            for name, text in zip(LAYOUTS[layout], (AGENT, FUNCTIONS, "1"), strict=True):
                (given / name.format(number)).write_text(text.format(number))
        if layout.endswith("zip"):
            given = shutil.make_archive(str(given), "zip", given)
        return seconds(read)


def beside_the_release():
    """The seconds that grading 30 plain files takes now, and took before they were confined."""
    with tempfile.TemporaryDirectory() as folder, source_of(LAST_RELEASE) as release:
        for number in range(30):
            weights = [1 + (number + 1) * cell % 11 for cell in range(9)]
            code = f"def agent(position):\n    return position.legal * {weights}\n"
            Path(folder, f"student{number}.py").write_text(code)
        return beside(release, sys.executable, "-m", "evaluate.grading", folder, "--quiet")


def rows():
    for layout in LAYOUTS:
        what = f"Listing 3,000 submissions of three files each, as {layout}"
        yield at_most(what, listing(3000, layout), 3, " s")
    now, then = beside_the_release()
    what = "Grading 30 plain files with the default settings"
    yield since(LAST_RELEASE, what, f"{figure(now)} s", then / now, 1 / 1.25)
    few, small = on_a_class(30, "grade")
    many, large = on_a_class(300, "grade")
    yield Measurement("Grading 30 plain files at 100 games", f"{figure(few)} s")
    yield at_most("The time for 300 files, relative to 30", many / few, 11, "×")
    yield at_most("The memory for 300 files, relative to 30", large / small, 1.2, "×")
