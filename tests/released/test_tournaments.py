"""`ptt tournament`, `evaluate.run_tournament` and `ptt check`."""

import csv
import shutil
from pathlib import Path

from evaluate import run_tournament
from tests.released.interface import FILES, KEYS, MEMBERS

QUICK = "tournament --workers 1 --games 4"
SLOW_TO_MOVE = "import time\n\ndef agent(position):\n    time.sleep(1)\n"
SLOW_TO_LOAD = "import time\n\ntime.sleep(20)\n"


def counts(pairings):
    return {(p["a"], p["b"]): (p["wins"], p["losses"], p["ties"]) for p in pairings}


def by_name(results):
    return {row["name"]: row for row in results["agents"]}


def test_the_keys_and_the_files(ptt_json, read):
    printed = ptt_json("tournament sun random --games 20 --grids 2 --exact --workers 1 --quiet")
    folder = Path("runs/tournament-1")
    assert FILES["tournament"] <= {path.name for path in folder.iterdir()}
    stored = read(folder / "results.json")
    assert KEYS["record"] <= set(stored)
    assert all(printed[key] == stored[key] for key in KEYS["results"])
    for row in stored["agents"]:
        assert KEYS["results agent"] <= set(row)
        assert KEYS["results seat"] <= set(row["first"]) & set(row["second"])
        assert KEYS["results exact"] <= set(row["exact"])
        assert KEYS["blunder"] <= set(row["blunders"][0])
        assert (row["games"], row["first"]["games"], row["exact"]["grids"]) == (20, 10, 2)
        assert row["regret"] > 0
    assert [row["rank"] for row in stored["agents"]] == [1, 2]
    (pairing,) = stored["pairings"]
    assert KEYS["pairing"] <= set(pairing)
    assert KEYS["pairing exact"] <= set(pairing["exact"])
    assert pairing["wins"] + pairing["losses"] + pairing["ties"] == pairing["games"] == 20
    with (folder / "leaderboard.csv").open(encoding="utf-8-sig", newline="") as file:
        rows = list(csv.DictReader(file))
    assert KEYS["csv"] | KEYS["csv exact"] <= set(rows[0])
    assert [float(row["rating"]) for row in rows] == [row["rating"] for row in stored["agents"]]


def test_what_decides_the_games(ptt_json, grid):
    def played(flags):
        found = ptt_json("tournament a=random b=random --workers 1 --games 400", *flags.split())
        return str(counts(found["pairings"])), found["agents"][0]["moves"]

    flags = ["", "--seed 1", "--grid grid.csv", "--grids 1", "--game classic", "--game ultimate"]
    flags.append("--game ultimate --rule free")
    results = list(map(played, flags))
    assert len(set(results)) == len(flags)
    assert played("--seed 0") == results[0]


def test_a_challenger_without_regret(ptt_json):
    found = ptt_json(QUICK, "random", "--challenger", "new=sun", "--no-regret")
    assert found["challenger"] == "new"
    assert by_name(found)["new"]["regret"] is None


def test_config_force_and_resume(ptt_json, refused):
    Path("t.toml").write_text('agents = ["sun", "random"]\ngames = 6\nseed = 3\nworkers = 1\n')
    found = ptt_json("tournament --config t.toml --seed 4 --out t")
    assert (found["pairings"][0]["games"], found["config"]["seed"]) == (6, 4)
    assert "--force" in refused("tournament --config t.toml --out t")
    found = ptt_json("tournament td --resume --out t --games 8 --workers 1")
    assert [pairing["games"] for pairing in found["pairings"]] == [8] * 3
    assert len(ptt_json("tournament --config t.toml --out t --force")["agents"]) == 2


def test_submissions_and_their_time_limits(ptt_json, mine):
    Path("class").mkdir()
    Path("class/good.py").write_text("print('hello')\n" + mine.read_text())
    Path("class/slow.py").write_text(SLOW_TO_MOVE)
    Path("class/notes.txt").write_text("")
    found = ptt_json(QUICK, "--submissions", "class", "--move-time", 0.2, "--out", "t")
    rows = by_name(found)
    assert {"good", "slow", "random", "optimal"} <= set(rows)
    assert found["not_entered"] == ["notes.txt"]
    assert rows["slow"]["timeouts"] > 0 == rows["good"]["errors"]
    assert rows["slow"]["reasons"]
    assert any("hello" in log.read_text() for log in Path("t/logs").iterdir())
    Path("late.py").write_text(SLOW_TO_LOAD + mine.read_text())
    late = by_name(ptt_json(QUICK, "late.py", "random", "--load-time", 0.1))["late"]
    assert (late["moves"], late["loss"]) == (0, 1)


def test_an_agent_that_fails_exact_analysis(ptt_json):
    Path("frail.py").write_text(
        "from ptt_env import as_agent\n\n@as_agent(batched=True, exact=True)\n"
        "def agent(positions):\n"
        "    if (positions.board == 1).sum(axis=1).max() > 5:\n"
        "        raise ValueError('never met in play')\n"
        "    return positions.legal\n"
    )
    row = by_name(ptt_json(QUICK, "frail.py", "random", "--game", "classic", "--exact"))["frail"]
    assert KEYS["results failure"] <= set(row)
    assert "never met in play" in row["exact_failure"]


def test_from_python(ptt_json, read):
    settings = {"games": 4, "workers": 1, "out": "t", "quiet": True}
    board = run_tournament(["sun", "random"], force=False, resume=False, **settings)
    assert all(hasattr(board, name) for name in MEMBERS["leaderboard"])
    assert board.folder == Path("t")
    assert board.agents == board.results["agents"] == read("t/results.json")["agents"]
    assert counts(board.pairings) == counts(ptt_json(QUICK, "sun", "random")["pairings"])
    assert "sun" in str(board)
    assert "sun" in board._repr_markdown_()

    def lowest(position):
        return position.legal.argmax()

    board = run_tournament({"a": "sun", "b": "td"}, challenger=lowest, games=4, workers=1)
    assert set(map(frozenset, counts(board.pairings))) == {frozenset({n, "lowest"}) for n in "ab"}


def test_check(ptt, refused, mine):
    Path("free.py").write_text(
        "def agent(position):\n"
        "    assert (position.game.name, position.game.rule) == ('ultimate', 'free')\n"
        "    return position.legal.argmax()\n"
    )
    assert "is ready" in ptt("check free.py --game ultimate --rule free --seed 1")
    Path("class").mkdir()
    shutil.copy(mine, "class/good.py")
    shutil.copy("free.py", "class/bad.py")
    printed = refused("check --submissions class")
    assert "good is ready" in printed
    assert "AssertionError" in printed


def test_checks_time_limits(refused, mine):
    Path("slow.py").write_text(SLOW_TO_MOVE)
    Path("late.py").write_text(SLOW_TO_LOAD + mine.read_text())
    assert "0.05" in refused("check slow.py --move-time 0.05")
    assert "0.1" in refused("check late.py --load-time 0.1")
