"""Each folder in `data/stored` was written when its format was new. Never write one again."""

import json
import shutil
from pathlib import Path

import pytest

from tests.released.test_stored import assert_holds
from tests.support import DATA


@pytest.fixture(autouse=True)
def stored(in_scratch_folder):
    shutil.copytree(DATA / "stored", ".", dirs_exist_ok=True)


def test_a_luck_free_tournament_with_openings_resumes_without_playing(ptt, monkeypatch):
    recorded = json.loads(Path("luck-free/results.json").read_text())
    monkeypatch.setattr("evaluate.tournament.running.run_tasks", None)
    found = json.loads(ptt("tournament", "--resume", "--out", "luck-free", "--json"))
    assert (found["scoring"], found["config"]["openings"]) == ("luck-free", 1)
    assert_holds(found, {key: recorded[key] for key in ("agents", "pairings")})


def test_a_grading_resumes_without_playing(ptt, monkeypatch):
    recorded = Path("grading/grades.csv").read_text()
    Path("grading/grades.csv").unlink()
    monkeypatch.setattr("evaluate.grading.running.run_tasks", None)
    ptt("grade", "--resume", "--out", "grading")
    assert Path("grading/grades.csv").read_text() == recorded
    assert "Worst blunders" in Path("grading/feedback/lowest.html").read_text("utf-8")


def test_a_tournament_of_the_first_release_stays_plain_when_it_grows(ptt):
    shutil.copytree(DATA / "format-1", ".", dirs_exist_ok=True)
    for games in (10, 12):
        words = ("--resume", "--out", "tournament", "--games", games, "--workers", 1, "--json")
        found = json.loads(ptt("tournament", *words))
        assert (found["scoring"], found["config"]["openings"]) == ("plain", 0)
