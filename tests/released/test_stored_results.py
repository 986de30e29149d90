"""The tournaments, reports and entries in `stored` open whole and resume, and nothing is lost.

Those of format 1 cannot serve today's figures, so they are done again beside the old files.
"""

import json
import shutil
from pathlib import Path

import pytest

from evaluate.tournament.store import Store
from ptt_support.storage import read_record
from tests.released.folders import STORED, assert_holds, copy, snapshot
from tests.support import ROOT

TOURNAMENTS = [
    "491ced9/tournament",
    "491ced9/tournament-ultimate/tournament",
    "6a9b8ff/luck-free",
    "6a9b8ff/exact-tournaments/finished",
    "6a9b8ff/exact-tournaments/unfinished",
    "6a9b8ff/exact-tournaments/declared-exact",
    "67f3907/from-a-zip/tournament",
]


def top_files(folder):
    return {file.name: file.read_bytes() for file in Path(folder).glob("[!.]*.*")}


def assert_kept(folder, files):
    for name, content in files.items():
        assert Path(folder, name.replace(".", ".format-1.")).read_bytes() == content


def test_every_stored_record_opens():
    records = {file: json.loads(file.read_bytes()) for file in STORED.rglob("*.json")}
    kinds = set()
    for file, record in records.items():
        if isinstance(record, dict) and record.get("format") not in (None, "grading", "grade"):
            assert record.keys() <= read_record(file, record["format"]).keys()
            kinds.add(record["format"])
    assert kinds == {"run", "sweep", "tournament", "results", "report", "entry", "scoreboard"}


@pytest.mark.parametrize("stored", TOURNAMENTS)
def test_a_tournament_is_played_anew_beside_its_old_games_and_results(stored, ptt_json, read):
    copy(Path(stored).parent, ".")  # with its agents
    copy("6a9b8ff/td-odds")
    folder = Path(stored).name
    setup = read(f"{folder}/tournament.json")
    files = top_files(folder)
    parts = snapshot(f"{folder}/parts")
    old_games = len(Store(Path(folder)).results)

    found = ptt_json("tournament --resume --workers 1 --out", folder)
    assert {row["name"] for row in found["agents"]} == set(setup["entrants"])
    assert_holds(found["config"], {"openings": 0} | setup["config"] | {"workers": 1, "json": True})
    assert found["scoring"] in ("luck-free", "counted")
    assert_kept(folder, files)
    assert parts.items() < snapshot(f"{folder}/parts").items()
    assert len(Store(Path(folder)).results) >= 2 * old_games > 0


def test_a_tournament_is_played_anew_only_once_and_equals_a_new_one(ptt_json):
    def untimed(results):
        return [row | {"seconds_a_move": None} for row in results["agents"]]

    copy("67f3907/from-a-zip", ".")
    files = top_files("tournament")
    resumed = ptt_json("tournament --resume --workers 1 --out tournament")
    parts = snapshot("tournament/parts")
    assert ptt_json("tournament --resume --workers 1 --out tournament") == resumed
    assert snapshot("tournament/parts") == parts
    assert_kept("tournament", files)
    new = ptt_json("tournament --submissions class.zip --games 8 --workers 1")
    assert untimed(resumed) == untimed(new)


@pytest.mark.parametrize(
    ("stored", "line"),
    [
        ("report", "sun --references random"),
        ("unfinished-reports/report", "declared.py --references best-odds"),
        ("unfinished-reports/declared-exact", "plain.py --declare-exact --references best-odds"),
    ],
)
def test_a_report_is_measured_anew_beside_the_old_one(stored, line, ptt_json, read):
    copy(Path("6a9b8ff", stored).parent, ".")
    folder = Path(stored).name
    files = top_files(folder)
    before = read(f"{folder}/report.json")
    found = ptt_json(f"report {line} --grids 2 --resume --out", folder)
    assert_kept(folder, files)
    assert len(found["tests"]) == 5
    (agent,) = found["agents"]
    assert_holds(found["tests"][0]["regrets"][agent], before["tests"][0]["regrets"][agent])
    assert ptt_json("report --resume --out", folder) == found


def test_an_entry_keeps_its_runs_and_gains_more(ptt_json, read):
    copy("67f3907/entries", ".")
    before = read("cells/entry.json")["runs"]
    found = ptt_json("bench --resume --seeds 2 --workers 1 --out cells")
    assert found["runs"][:-1] == before
    assert found["runs"][-1]["seed"] == 2


def test_an_entry_on_a_shape_without_a_benchmark_is_marked_and_run_again(ptt, ptt_json, read):
    """Its grids were some that training meets."""
    copy("67f3907/entries", ".")
    text = Path("td/entry.json").read_text().replace('"probabilistic"', '"probabilistic-2x3-2"')
    Path("td/entry.json").write_text(text)
    assert "td‡" in ptt("scoreboard td")
    found = ptt_json("bench --resume --workers 1 --out td")
    assert Path("td/entry.format-1.json").read_text() == text
    assert found["runs"][0]["regret"] != json.loads(text)["runs"][0]["regret"]
    assert "‡" not in ptt("scoreboard td")


def test_a_scoreboard_is_written_again_with_the_same_rows(ptt_json, read):
    copy("67f3907/entries", ".")
    rows = read("scoreboard/scoreboard.json")["rows"]
    rows = [row | {"rank": None} for row in rows]  # they have too few seeds
    assert_holds(ptt_json("scoreboard cells td --force --out scoreboard"), rows)


def test_the_published_entries_resume_with_all_their_runs(ptt_json, read):
    shutil.copytree(ROOT / "docs/scoreboard/entries", "entries")
    files = list(Path("entries").rglob("entry.json"))
    assert len(files) >= 20
    for file in files:
        entry = read(file)
        learner = file.parent / "learner" / entry["code"] if entry["files"] else entry["code"]
        found = ptt_json(f"bench {entry['learner']}={learner} --resume --out", file.parent)
        assert found["runs"] == entry["runs"]
