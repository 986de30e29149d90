"""Reading a class, and grading it."""

import shutil

from benchmarks.measure import Measurement, at_most, figure, seconds
from benchmarks.tournaments import on_a_class
from evaluate.arena.classes.archives import scratch_folder
from evaluate.arena.classes.submissions import read_class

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


def rows():
    for layout in LAYOUTS:
        what = f"Listing 3,000 submissions of three files each, as {layout}"
        yield at_most(what, listing(3000, layout), 3, " s")
    (few, small), (many, large) = on_a_class(30, "grade"), on_a_class(300, "grade")
    yield Measurement("Grading 30 plain files at 100 games", f"{figure(few)} s")
    yield at_most("The time for 300 files, relative to 30", many / few, 11, "×")
    yield at_most("The memory for 300 files, relative to 30", large / small, 1.2, "×")
