import csv
import html
import json
import os
import re
import shlex
import shutil
from pathlib import Path

import numpy as np
import pytest

from evaluate import analyse
from evaluate.arena.failures import RecordingReferee
from evaluate.grading import main
from ptt_env import as_agent
from tests.plain import images_of
from tests.support import DATA, GRID, GRID_FILE, hand_in, start, wait_until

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
    "eve.py": (DATA / "entrants/crashes_in_numpy.py").read_bytes(),
    "max.ipynb": "{}",
    "zoe.zip": "",
}
WHO = ("student", "id", "late")
SETTINGS = ("--games", "200", "--grid", GRID_FILE, "--quiet")


def table(out):
    with Path(out, "grades.csv").open(encoding="utf-8-sig", newline="") as file:
        rows = list(csv.DictReader(file))
    assert all(Path(out, row.pop("page")).is_file() for row in rows)
    return {row.pop("name"): row for row in rows}


def references(out):
    return json.loads(Path(out, "grading.json").read_text())["references"]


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
        "eve": "errors",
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


def test_a_page_says_how_the_student_did_and_what_to_fix(graded):
    ann, dee, eve = (
        Path(graded, f"feedback/{n}.html").read_text("utf-8") for n in ("ann", "dee", "eve")
    )
    for name, (regret, _) in references(graded).items():
        assert f">{name}</td><td>{regret:.3f}<" in ann
    assert all(word in ann for word in (">random<", ">best-odds<", ">td<", "Most is lost in the"))
    record = json.loads((graded / "records/ann.json").read_text())
    assert sum(record["regret_by_marks"]) == pytest.approx(record["regret"])
    assert f"forfeited {table(graded)['dee']['forfeits']} of 400 games" in dee
    assert all(words in dee for words in ("it is taken", "position.legal", "┌"))
    assert "(eve.py, line 5)" in eve
    assert "return position.rng.choice(9, p=position.legal)" in eve


@pytest.mark.parametrize(
    ("name", "expected"),
    [
        ("canvas", ["ok,studenta,101,False", "ok,studentb,102,True", "ok,studentc,103,False"]),
        ("moodle", ["ok,Participant,203,", "ok,Student A,201,", "ok,学生 乙,202,"]),
        ("gradescope", ["ok,Student A,1001,", "ok,Student B,1002,"]),
        ("lookalikes", ["ok,,,", "ok,,,", "ok,,,", "no agent,,,", "helper,,,"]),
        ("canvas-anonymous", ["ok,,Zp7Lm,False", "ok,,k3Qx9,False"]),
        (
            "canvas-text-and-link",
            ["ok,studenta,101,False", "no agent,studentb,104,False", "no agent,studentc,105,True"],
        ),
        ("canvas-two-dots", ["ok,studenta,101,False"]),
        ("canvas-groups", ["ok,team_2,4107,False", "ok,team_3,4188,False"]),
        (
            "canvas-real-numbers",
            ["ok,studenta,101,False", "ok,studentb,102,False", "ok,studentc,103,False"],
        ),
    ],
)
def test_a_download_is_graded_as_a_zip_and_as_a_folder(name, expected, ptt):
    folder = DATA / "classes" / name
    packed = shutil.make_archive("all", "zip", folder)
    ptt("grade", packed, "--out=g", "--games=4", "--workers=1")
    rows = table("g")
    assert [",".join(row[key] for key in ("status", *WHO)) for row in rows.values()] == expected
    Path(packed).unlink()
    ptt("grade", folder, "--resume", "--out", "g")
    assert table("g") == rows  # or else the folder, read otherwise, would have added rows
    assert name != "moodle" or list(Path("g/feedback").glob("学生_乙*"))
    assert name != "lookalikes" or "agent.py was used, not my_agent.py" in rows["starter"]["notes"]


def test_check_and_tournaments_read_a_class_as_grading_does(ptt):
    packed = shutil.make_archive("class", "zip", DATA / "classes/lookalikes")
    printed = ptt("check", "--submissions", packed, "--games", 2)
    assert printed.count("is ready") == 3
    assert "tools.py: It is taken for a helper" in printed
    words = ("random", "--submissions", packed, "--games", 4, "--workers", 1, "--no-regret")
    found = json.loads(ptt("tournament", *words, "--json", "--agent-file", "my_agent.py"))
    assert found["not_entered"] == ["team_two", "tools.py"]
    assert [agent["reasons"] for agent in found["agents"]] == [[]] * 4


def test_check_shows_the_line_and_the_board(ptt, capsys):
    def complaint(*words):
        with pytest.raises(SystemExit):
            ptt("check", *words, "--games", 20)
        return "".join(capsys.readouterr())

    crash = complaint(DATA / "entrants/crashes_in_numpy.py")
    assert "20 of 20 games" in crash
    assert "line 5)\n    return position.rng.choice" in crash
    hand_in("slow", {"src/play.py": "def agent(position):\n    while True: pass"})
    assert "--move-time sets the limit\nIt was X" in complaint("slow", "--move-time", 0.05)
    illegal = complaint(DATA / "entrants/sometimes_illegal.py")
    board = illegal[illegal.index("┌") : illegal.index("┘")]
    assert board.count("X") + board.count("O") == 7
    assert "it is taken; position.legal" in illegal


def test_source_is_read_as_python_reads_it(ptt):
    assert "is ready" in ptt("check", DATA / "entrants/declares_its_encoding.py", "--games", 2)


def test_exact_regret_is_not_mixed_with_another_measure(ptt):
    hand_in("class", {"ann.py": LOWEST})
    words = ("grade", "class", "--games", 4, "--workers", 1, "--json")
    exactly = (*words, "--exact", "--declare-exact")
    assert json.loads(ptt(*exactly))[0]["regret_margin"] <= 0.5
    (plain,), (exact,) = (json.loads(ptt(*each, "--openings", 2)) for each in (words, exactly))
    assert exact == plain | {"notes": "regret is an estimate"}
    is_slow = f"p.legal.all() and np.allclose(p.grid, {GRID.tolist()})"
    slow = f"import time, numpy as np\ndef agent(p): return time.sleep(bool({is_slow})) or p.legal"
    hand_in("class", {"ann.py": slow})
    (row,) = json.loads(ptt(*exactly, "--grid", GRID_FILE, "--move-time", 0.1))
    assert (row["status"], row["notes"]) == ("too slow", "regret is an estimate")
    for name, (regret, _) in references("runs/grading-4").items():
        assert regret == pytest.approx(analyse(name, grid=GRID_FILE).regret)
    page = Path("runs/grading-4/feedback/ann.html").read_text("utf-8")
    assert "--move-time" in page
    assert "┌" in page


def test_an_exact_regret_counts_each_grid_once_and_says_when_they_are_too_few(ptt):
    hand_in("class", {"ann.py": LOWEST})
    words = ("grade", "class", "--exact", "--declare-exact", "--workers", 1, "--json")
    (once,) = json.loads(ptt(*words, "--games", 6, "--out", "once"))
    (often,) = json.loads(ptt(*words, "--games", 104, "--grids", 3))
    assert (often["regret"], often["regret_margin"]) == (once["regret"], once["regret_margin"])
    assert often["notes"] == once["notes"] == "3 grids are too few to trust the margin"
    assert "too few to trust" in Path("once/feedback/ann.html").read_text("utf-8")
    assert json.loads(ptt(*words, "--games", 60))[0]["notes"] == ""


def words_on(page, element):
    found = re.search(f'id="{element}">(.*?)</p', Path(page).read_text("utf-8"), re.DOTALL)
    return " ".join(html.unescape(re.sub("</?span>", "", found[1])).split())


def test_a_page_tells_timeouts_from_unplayed_games_and_its_command_shows_them(ptt, refused):
    """The default limit lets this agent pass, and only one of the teacher's grids slows it."""
    is_slow = f"p.legal.all() and np.allclose(p.grid, {GRID.tolist()})"
    slow = f"import time, numpy as np\ndef agent(p): return time.sleep(bool({is_slow})) or p.legal"
    hand_in("class", {"submission/agent.py": slow})
    ptt("grade", "class", "--out", "g", "--games", 10, "--grid", GRID_FILE, "--move-time", 0.4)
    page = "g/feedback/submission.html"
    assert "20 of 20 games: 4 by running out of time, 16 unplayed." in words_on(page, "forfeits")
    assert "2 times in a block" in Path(page).read_text("utf-8")
    os.chdir("class")
    assert "is ready" in ptt("check", "submission", "--games", 10)
    complaint = refused(*shlex.split(words_on(page.replace("g/", "../g/"), "check"))[1:])
    assert "forfeits 20 of 20 games of probabilistic, 16 of them unplayed" in complaint


def test_the_pages_command_plays_the_very_same_games(ptt, refused):
    rarely = "def agent(p): return -1 if p.rng.random() < 0.01 else p.legal"
    hand_in("class", {"submission/mine.py": rarely, "submission/agent.py": LOWEST})
    flags = ("--game", "ultimate", "--rule", "free", "--seed", 5, "--games", 60, "--load-time", 40)
    ptt("grade", "class", "--out", "g", *flags, "--against", "random", "--agent-file", "mine.py")
    words = shlex.split(words_on("g/feedback/submission.html", "check"))
    forfeits = int(table("g")["submission"]["forfeits"])
    assert 0 < forfeits < 60
    assert words[words.index("--load-time") + 1] == "40"
    os.chdir("class")
    assert f"forfeits {forfeits} of 60 games" in refused(*words[1:])


def test_the_worst_blunders_are_the_worst_of_all_its_moves(ptt, monkeypatch):
    """The agent plays the first open cell, so the positions alone say what each move gave away."""
    losses = {}
    ask = RecordingReferee.ask

    def watched(referee, positions, rng):
        if referee.transcript is None:  # its trial does not count
            values = positions.move_values()
            played = values[np.arange(len(values)), positions.legal.argmax(axis=1)]
            for board, loss in zip(positions.board, np.nanmax(values, 1) - played, strict=True):
                losses[images_of(board)] = max(loss, losses.get(images_of(board), 0))
        return ask(referee, positions, rng)

    monkeypatch.setattr(RecordingReferee, "ask", watched)
    hand_in("class", {"ann.py": LOWEST})
    ptt("grade", "class", "--out", "g", "--games", 100, "--workers", 1)
    shown = re.findall(r"Gives away (\d\.\d+)", Path("g/feedback/ann.html").read_text("utf-8"))
    assert shown == [f"{loss:.3f}" for loss in sorted(losses.values(), reverse=True)[:3]]


def test_even_a_killed_grading_leaves_no_copy_behind():
    temporary = Path("tmp").resolve()
    hand_in("class", {f"{n}.py": "open('asked', 'w')\nwhile True: pass" for n in "ab"})
    temporary.mkdir()
    process = start("grade", "class", "--workers", 2, env=os.environ | {"TMPDIR": str(temporary)})
    wait_until(lambda: any("asked" in files for _, _, files in os.walk(temporary)))
    assert list(temporary.rglob("*.py"))
    process.kill()
    process.communicate()
    wait_until(lambda: not any(temporary.iterdir()), 30)


def test_names_that_cannot_be_copied_cost_only_their_own_row(ptt):
    own = "A_1_assignsubmission_file"
    hand_in("class", {f"{own}/agent.py": LOWEST, f"{own}/data/a": "", f"{own}_data": ""})
    hand_in("class", {"B_2_assignsubmission_file_../agent.py": LOWEST})
    ptt("grade", "class", "--out", "g", "--games", 4, "--workers", 1)
    assert [row["status"] for row in table("g").values()] == ["unreadable", "ok"]


def test_what_a_submission_does_to_its_own_folder_costs_only_its_own_row(ptt):
    dies = "def agent(position): os._exit(1)"  # so that it has to be loaded again
    vandals = {
        "deletes": f"shutil.rmtree(os.getcwd())\n{dies}",
        "locks": f"os.mkdir('locked', 0)\n{dies}",
        "nests": f"for _ in range(1200): os.mkdir('a'); os.chdir('a')\n{LOWEST}",
        "pipes": f"os.remove(__file__); os.mkfifo(__file__)\n{dies}",
    }
    hand_in("class", {f"{n}/agent.py": f"import os, shutil\n{code}" for n, code in vandals.items()})
    hand_in("class", {"tidy.py": LOWEST})
    ptt("grade", "class", "--out", "g", "--games", 4, "--workers", 1, "--load-time", 5)
    rows = table("g")
    assert rows.keys() == {*vandals, "tidy"}
    assert rows["tidy"]["status"] == "ok"


def test_a_refused_access_is_told_alike_on_the_page_and_by_check(ptt, refused):
    Path("notes.txt").write_text("the teacher's own")
    reads = f"print(open({str(Path('notes.txt').resolve())!r}).read())\n{LOWEST}"
    hand_in("class", {"ann/agent.py": reads})
    ptt("grade", "class", "--out", "g", "--games", 4, "--workers", 1)
    (reason,) = json.loads(Path("g/records/ann.json").read_text())["reasons"]
    assert "only its own files" in reason
    assert reason in html.unescape(Path("g/feedback/ann.html").read_text("utf-8"))
    for given in ("class/ann", shutil.make_archive("ann", "zip", "class/ann")):
        assert reason in refused("check", given)
    assert "is ready" in ptt("check", "class/ann", "--games", 2, "--unconfined")


def test_only_what_changed_is_graded_again(capsys, refused):
    def graded_anew(*words):
        main([*words, "--out", "class/out", "--games", "4", "--workers", "1"])
        return int(re.search(r"Graded (\d+) anew", capsys.readouterr().err)[1])

    hand_in("class", {"a.py": LOWEST, "b/agent.py": "from moves import agent"})
    assert (graded_anew("class"), table("class/out")["b"]["status"]) == (2, "does not load")
    assert "--resume" in refused("grade", "class", "--out", "class/out")
    hand_in("class", {"b/moves.py": LOWEST, "d.ipynb": ""})
    assert graded_anew("--resume") == 1
    rows = table("class/out")
    assert (list(rows), rows["a"]["regret"]) == (["a", "b", "d.ipynb"], rows["b"]["regret"])
    assert graded_anew("--resume", "--seed", "1") == 2
    assert graded_anew("--resume") == 0


def test_an_unsolved_game_on_a_cluster_is_graded_as_it_is_here(ptt):
    distributed = pytest.importorskip("distributed")
    Path("class").mkdir()
    shutil.copy(DATA / "entrants/own_generator.py", "class")
    words = ("grade", "class", "--game", "ultimate", "--games", 4, "--against", "random", "--json")
    here = json.loads(ptt(*words))
    place = {"host": "127.0.0.1", "protocol": "tcp", "dashboard_address": None}
    with distributed.LocalCluster(n_workers=1, processes=False, **place) as cluster:
        assert json.loads(ptt(*words, "--scheduler", cluster.scheduler_address)) == here
    assert list(here[0]) == [
        "name",
        "status",
        "score_vs_random",
        "forfeits",
        "notes",
        *WHO,
        "email",
    ]
    assert here[0]["notes"] == "keeps memory"


@pytest.mark.parametrize(
    ("words", "cause"),
    [
        ([], "name the folder"),
        (["nowhere"], "no such folder"),
        (["class", "--out", "class"], "must not be the folder"),
        (["class", "--agent-file", "typo.py"], "no submission has a file typo.py"),
        (["class", "--against", "class/bob.py"], "opponent bob cannot play"),
    ],
)
def test_mistakes_store_nothing(words, cause, refused):
    hand_in("class", {"bob.py": "def agent(:"})
    assert cause in refused("grade", *words)
    assert not Path("runs").exists()
