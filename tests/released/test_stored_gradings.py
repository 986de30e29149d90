"""The gradings that the releases stored open whole, and resume."""

import csv
import json
import shutil
from pathlib import Path

import pytest

from tests.released.folders import copy
from tests.support import hand_in

# Each stored grading, its download, and the flags that it was made with.
STORED = {
    "6a9b8ff/grading": ("class", "--games 8"),
    "6a9b8ff/unfinished-grading": (
        "class",
        "--games 8 --grids 2 --exact --against random alphabeta:depth=2,epsilon=0.2",
    ),
    "67f3907/from-a-zip": ("class.zip", "--games 8"),
}


def table(file):
    with Path(file).open(encoding="utf-8-sig", newline="") as opened:
        return list(csv.DictReader(opened))


def contents(folder):
    return sorted(file.read_bytes() for file in Path(folder).glob("*.json"))


def unpack(stored):
    """Copy it here, as if it had been made here."""
    copy(stored, ".")
    setup = json.loads(Path("grading/grading.json").read_text())
    for origin in setup.get("origins", ()):
        origin["paths"][-1] = str(Path("class.zip").resolve())
    Path("grading/grading.json").write_text(json.dumps(setup))


@pytest.mark.parametrize("stored", STORED)
def test_it_is_graded_again_as_a_new_one_would_be_and_its_files_are_kept(stored, ptt):
    download, flags = STORED[stored]
    unpack(stored)
    records = contents("grading/records")
    tables = [file.read_bytes() for file in Path("grading").glob("grades.csv")]
    ptt("grade --resume --out grading --workers 1")
    ptt(f"grade {download} --out new --workers 1 {flags}")
    assert table("grading/grades.csv") == table("new/grades.csv")
    assert all(Path("grading", row["page"]).is_file() for row in table("grading/grades.csv"))
    ptt("grade --resume --out grading --workers 1")
    assert contents("grading/replaced") == records
    assert [file.read_bytes() for file in Path("grading").glob("grades.format-1.csv")] == tables


@pytest.mark.parametrize("stored", ["6a9b8ff/grading", "67f3907/from-a-zip"])
def test_its_grades_stay_when_the_submissions_are_gone(stored, ptt):
    unpack(stored)
    shutil.move(STORED[stored][0], "elsewhere")
    rows = table("grading/grades.csv")
    records = contents("grading/records")
    ptt("grade --resume --out grading")
    assert contents("grading/records") == records
    for now, then in zip(table("grading/grades.csv"), rows, strict=True):
        assert now["notes"] == "its submission is gone; graded with earlier settings"
        assert all(now[key] == then[key] for key in then.keys() - {"notes", "page"})


def test_a_folder_of_the_same_name_elsewhere_takes_nobodys_row(ptt_json, monkeypatch):
    copy("6a9b8ff/grading", "course")
    hand_in("other/class", {"lowest.py": "a stranger's ("})
    monkeypatch.chdir("other")
    rows = ptt_json("grade --resume --out ../course/grading --workers 1")
    assert {row["name"]: row["status"] for row in rows}["lowest"] == "ok"
