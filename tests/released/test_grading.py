"""`ptt grade`."""

import csv
import shutil
from pathlib import Path

import pytest

from evaluate import analyse
from tests.released.folders import snapshot

SETTINGS = {"game": "probabilistic", "rule": "standard", "against": [], "exact": False}
COLUMNS = {
    "name",
    "status",
    "regret",
    "regret_margin",
    "forfeits",
    "notes",
    "student",
    "id",
    "late",
}
FILES = {"grades.csv", "feedback", "records", "grading.json"}
QUICK = "grade class --games 4 --workers 1 --quiet"
FAULTY = {
    "cheat.py": ("def agent(position):\n    return 0\n", "illegal moves"),
    "crash.py": ("def agent(position):\n    raise KeyError('my own slip')\n", "errors"),
    "typo.py": ("def agent(position:\n", "does not load"),
    "work.ipynb": ("{}", "notebook"),
    "packed.zip": ("", "archive"),
    "_shared.py": ("", "helper"),
    "essay.txt": ("", "no agent"),
}


@pytest.fixture(autouse=True)
def submissions(mine):
    Path("class").mkdir()
    shutil.copy(mine, "class")


def test_the_defaults_the_table_and_the_files(ptt, read):
    assert "mine" in ptt("grade class --out g")
    assert {path.name for path in Path("g").iterdir()} >= FILES
    config = read("g/grading.json")["config"]
    assert {key: config[key] for key in SETTINGS} == SETTINGS
    with Path("g/grades.csv").open(encoding="utf-8-sig", newline="") as file:
        (row,) = csv.DictReader(file)
    assert set(row) >= COLUMNS
    assert (row["name"], row["status"], row["forfeits"]) == ("mine", "ok", "0")
    assert float(row["regret"]) == pytest.approx(0.25, abs=0.05)
    assert float(row["score_vs_random"]) > float(row["score_vs_optimal"])


def test_everything_handed_in_gets_a_row_with_its_status(ptt_json):
    for name, (text, _) in FAULTY.items():
        Path("class", name).write_text(text)
    rows = {Path(row["name"]).stem: row for row in ptt_json(QUICK, "--out", "g")}
    expected = {Path(name).stem: status for name, (_, status) in FAULTY.items()}
    assert {name: row["status"] for name, row in rows.items()} == expected | {"mine": "ok"}
    assert rows["crash"]["forfeits"] == 8
    assert "my own slip" in Path("g/feedback/crash.html").read_text("utf-8")


def test_exact_regret_and_chosen_opponents(ptt_json, grid):
    (row,) = ptt_json(f"{QUICK} --grid grid.csv --exact --declare-exact --against sun")
    exact = analyse("mine.py", grid=grid, declare_exact=True, exploitability=False)
    assert row["regret"] == pytest.approx(exact.regret, abs=1e-4)
    assert {key for key in row if "_vs_" in key} == {"score_vs_sun", "score_vs_optimal"}


def test_late_work_config_and_force(ptt_json, refused, read):
    Path("g.toml").write_text("games = 4\nworkers = 1\nseed = 3\nopenings = 1\n")
    (before,), records = ptt_json("grade class --config g.toml --out g"), snapshot("g/records")
    assert "--force" in refused("grade class --config g.toml --out g")
    shutil.copy("mine.py", "class/twin.py")
    assert ptt_json("grade --resume --out g") == [before, before | {"name": "twin"}]
    assert records.items() < snapshot("g/records").items()
    Path("class/twin.py").unlink()
    assert ptt_json(QUICK, "--out", "g", "--force") != [before]
    assert read("g/grading.json")["config"]["seed"] == 0
