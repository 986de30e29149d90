"""The tournaments, gradings and reports in `stored` open whole, and resume without replaying."""

import csv
import json
from pathlib import Path

import pytest

from tests.released.folders import assert_holds, copy, snapshot

REPORT = "--references best-odds optimal:epsilon=0.2 --grids 2 --resume --out"


def by_name(rows):
    return {row["name"]: row for row in rows}


def copy_exact_tournaments():
    copy("6a9b8ff/exact-tournaments", ".")
    copy("6a9b8ff/td-odds")


def assert_resumes_without_playing(folder, ptt_json, read):
    """The rows hold `seconds_a_move`, which no second playing would repeat."""
    recorded, parts = read(f"{folder}/results.json"), snapshot(f"{folder}/parts")
    found = ptt_json("tournament --resume --out", folder)
    assert snapshot(f"{folder}/parts") == parts
    assert_holds(found, {key: recorded[key] for key in ("agents", "pairings")})
    return found


@pytest.mark.parametrize(
    ("stored", "to", "scoring", "openings"),
    [
        ("491ced9", ".", "plain", 0),
        ("491ced9/tournament-ultimate", ".", "plain", 0),
        ("6a9b8ff/luck-free", "tournament", "luck-free", 1),
    ],
)
def test_a_finished_tournament(stored, to, scoring, openings, ptt_json, read):
    copy(stored, to)
    found = assert_resumes_without_playing("tournament", ptt_json, read)
    assert (found["scoring"], found["config"]["openings"]) == (scoring, openings)


def test_a_tournament_of_the_first_release_stays_plain_when_it_grows(ptt_json):
    copy("491ced9", ".")
    for games in (10, 12):
        found = ptt_json("tournament --resume --out tournament --workers 1 --games", games)
        assert (found["scoring"], found["config"]["openings"]) == ("plain", 0)
        assert {pairing["games"] for pairing in found["pairings"]} == {games}


@pytest.mark.parametrize("folder", ["finished", "declared-exact"])
def test_a_finished_exact_tournament_of_every_kind_of_agent(folder, ptt_json, read):
    copy_exact_tournaments()
    assert_resumes_without_playing(folder, ptt_json, read)


def test_an_unfinished_tournament_plays_only_what_is_missing(ptt_json, read):
    """100 of each pairing's 104 games are stored, and `remembers` prints a line as each begins."""

    def resume():
        found = ptt_json("tournament --resume --out unfinished")
        return found, Path("unfinished/logs/remembers.log").read_text().count("a game begins")

    copy_exact_tournaments()
    expected = read("uninterrupted.json")
    for row in expected["agents"]:
        del row["seconds_a_move"]
    (found, once), (_, twice) = resume(), resume()
    assert_holds(found, {key: expected[key] for key in ("agents", "pairings")})
    in_the_trial = twice - once
    assert 0 < once - in_the_trial < 100


def test_a_finished_grading(ptt):
    def table():
        with Path("grading/grades.csv").open(encoding="utf-8-sig", newline="") as file:
            return list(csv.DictReader(file))

    copy("6a9b8ff/grading", ".")
    recorded, records = table(), snapshot("grading/records")
    Path("grading/grades.csv").unlink()
    ptt("grade --resume --out grading")
    assert snapshot("grading/records") == records
    assert_holds(table(), recorded)
    assert "blunder" in Path("grading/feedback/lowest.html").read_text("utf-8").lower()


def test_an_unfinished_grading_grades_only_who_is_missing(ptt_json, read):
    copy("6a9b8ff/unfinished-grading", ".")
    records = snapshot("grading/records")
    found = ptt_json("grade --resume --out grading")
    assert records.items() < snapshot("grading/records").items()
    assert_holds(found, read("uninterrupted.json"))
    assert {page.stem for page in Path("grading/feedback").iterdir()} == set(by_name(found))


def marked(file, read):
    """Put a figure in a stored report that only reading it, and no measuring, gives back."""
    stored = read(file)
    stored["tests"][0]["regrets"][stored["agents"][0]]["regret"] = 0.123
    Path(file).write_text(json.dumps(stored))
    return stored


def test_a_finished_report(ptt_json, read):
    copy("6a9b8ff/report")
    stored = marked("report/report.json", read)
    found = ptt_json("report sun --references random --grids 2 --resume --out report")
    assert_holds(found, {key: stored[key] for key in ("agents", "references", "tests", "details")})
    assert "0.123" in Path("report/report.html").read_text("utf-8")


def test_an_unfinished_report_measures_only_what_is_missing(ptt_json, read):
    copy("6a9b8ff/unfinished-reports", ".")
    stored, expected = marked("report/report.json", read), read("uninterrupted.json")["tests"][3:]
    found = ptt_json(f"report declared.py plain.py {REPORT} report")
    assert_holds(found["tests"][:3], stored["tests"])
    assert_holds(found["details"], stored["details"])
    for test in expected:  # an estimate may come from other games
        test["regrets"]["plain"]["regret"] = pytest.approx(
            test["regrets"]["plain"]["regret"], abs=0.03
        )
    assert_holds(found["tests"][3:], expected)


def test_an_unfinished_report_with_declare_exact(ptt_json, read):
    """It lacks its last test set. The three before that are estimates, and need not be kept."""
    copy("6a9b8ff/unfinished-reports", ".")
    stored = marked("declared-exact/report.json", read)
    found = ptt_json(f"report plain.py --declare-exact {REPORT} declared-exact")
    assert_holds(found["tests"][0], stored["tests"][0])
    (exact,) = ptt_json(
        "exact plain.py --declare-exact --no-exploitability --grid benchmark-wild --grids 2"
    )
    assert_holds(
        found["tests"][4]["regrets"]["plain"], {"regret": exact["regret"], "estimated": False}
    )
