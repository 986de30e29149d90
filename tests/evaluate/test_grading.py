import csv
import json
import shutil
from pathlib import Path

import pytest

from evaluate import analyse
from evaluate.grading import main
from ptt_env import as_agent
from tests.support import DATA, GRID_FILE

LOWEST = "def agent(position): return position.legal.argmax()\n"
CLASS = {
    "ann.py": f"print('<b>loaded</b>')\nimport heapq, helpers\n{LOWEST}",
    "helpers.py": "open('weights2.txt').close()",
    "weights2.txt": "",
    "heapq.py": "raise ValueError('a classmate hides a library')",
    "=twin/agent.py": "from .moves import agent",
    "=twin/moves.py": LOWEST,
    "bob.py": "def agent(:",
    "cy.py": "import agents\nagent = agents.make('optimal')",
    "dee.py": "def agent(position): return int(position.legal.argmax()) + 1",
    "max.ipynb": "{}",
    "zoe.zip": "",
}
SETTINGS = ("--games", "200", "--grid", GRID_FILE, "--quiet")


def hand_in(folder, files):
    for name, code in files.items():
        Path(folder, name).parent.mkdir(parents=True, exist_ok=True)
        Path(folder, name).write_text(code)


def table(out):
    with Path(out, "grades.csv").open(encoding="utf-8-sig", newline="") as file:
        return {row.pop("name"): row for row in csv.DictReader(file)}


@pytest.fixture(scope="module")
def graded(tmp_path_factory):
    home = tmp_path_factory.mktemp("grading")
    hand_in(home / "class", CLASS)
    main([str(home / "class"), "--out", str(home / "out"), "--workers", "2", *SETTINGS])
    return home / "out"


def test_everything_handed_in_has_a_row(graded):
    rows = table(graded)
    assert {name: row["status"] for name, row in rows.items()} == {
        "'=twin": "ok",
        "ann": "ok",
        "bob": "does not load",
        "cy": "ok",
        "dee": "illegal moves",
        "heapq.py": "helper",
        "helpers.py": "helper",
        "max.ipynb": "notebook",
        "weights2.txt": "no agent",
        "zoe.zip": "archive",
    }
    assert len(list(graded.glob("feedback/*.html"))) == len(rows)
    assert (rows["cy"]["regret"], rows["cy"]["notes"]) == ("0.0", "uses ptt's solver and zoo")
    assert rows["ann"]["notes"] == rows["bob"]["regret"] == ""


def test_grades_are_right_and_depend_on_the_play_alone(graded):
    rows, lowest = table(graded), as_agent(lambda p: p.legal.argmax(1), batched=True, exact=True)
    assert rows["ann"] == rows["'=twin"]
    exact = analyse(lowest, against="random", grid=GRID_FILE)
    assert abs(float(rows["ann"]["regret"]) - exact.regret) < float(rows["ann"]["regret_margin"])
    assert float(rows["ann"]["score_vs_random"]) == pytest.approx(exact.score, abs=0.05)


@pytest.mark.parametrize("width", [1280, 375])
def test_the_feedback_pages(graded, page, width):
    page.set_viewport_size({"width": width, "height": 800})
    page.goto((graded / "feedback/ann.html").as_uri())
    assert page.locator("pre").text_content() == "<b>loaded</b>\n"  # once, and as text
    assert page.locator(".board .played").count() >= 1
    assert page.evaluate("document.documentElement.scrollWidth") <= width
    page.goto((graded / "feedback/bob.html").as_uri())
    assert "SyntaxError" in page.locator("li").text_content()


def test_only_what_changed_is_graded_again(ptt, refused):
    loads = Path("loads").resolve()
    noting = "open({!r}, 'a').write({!r})\n".format
    hand_in("class", {f"{n}.py": noting(str(loads), n) + LOWEST for n in "ac"})
    hand_in("class", {"b/agent.py": noting(str(loads), "b") + "from moves import agent"})
    ptt("grade", "class", "--out", "class/out", "--games", 4, "--workers", 1)
    assert (loads.read_text(), table("class/out")["b"]["status"]) == ("abc", "does not load")
    assert "--resume" in refused("grade", "class", "--out", "class/out")
    hand_in("class", {"b/moves.py": LOWEST, "d.ipynb": ""})
    Path("class/c.py").unlink()
    ptt("grade", "--resume", "--out", "class/out", "--workers", 1)
    rows = table("class/out")
    assert (loads.read_text(), list(rows), rows["a"]) == ("abcb", ["a", "b", "d.ipynb"], rows["b"])
    assert not Path("class/out/feedback/c.html").exists()
    ptt("grade", "--resume", "--out", "class/out", "--workers", 1, "--seed", 1)
    assert loads.read_text() == "abcbab"


def test_an_unsolved_game_on_a_cluster_is_graded_as_it_is_here(ptt):
    distributed = pytest.importorskip("distributed")
    Path("class").mkdir()
    shutil.copy(DATA / "entrants/own_generator.py", "class")
    words = ("grade", "class", "--game", "ultimate", "--games", 4, "--against", "random", "--json")
    here = json.loads(ptt(*words))
    place = {"host": "127.0.0.1", "protocol": "tcp", "dashboard_address": None}
    with distributed.LocalCluster(n_workers=1, processes=False, **place) as cluster:
        assert json.loads(ptt(*words, "--scheduler", cluster.scheduler_address)) == here
    assert list(here[0]) == ["name", "status", "score_vs_random", "forfeits", "notes"]
    assert here[0]["notes"] == "keeps memory"


@pytest.mark.parametrize(
    ("words", "cause"),
    [
        ([], "name the folder"),
        (["nowhere"], "no such folder"),
        (["class", "--out", "class"], "must not be the folder"),
        (["class", "--against", "class/bob.py"], "opponent bob cannot play"),
    ],
)
def test_mistakes_store_nothing(words, cause, refused):
    hand_in("class", {"bob.py": "def agent(:"})
    assert cause in refused("grade", *words)
    assert not Path("runs").exists()
