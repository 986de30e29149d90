"""Resuming a grading loses nothing."""

import contextlib
import itertools
import json
import shutil
import tempfile
from pathlib import Path

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from evaluate.grading import main, running
from evaluate.grading.grades import Grade
from evaluate.tournament.config import Config
from evaluate.tournament.roster import gather_players
from tests.released.folders import copy, snapshot
from tests.support import DATA, hand_in

QUICK = ("--game", "ultimate", "--against", "random", "--games", "4", "--workers", "1")


@pytest.fixture(autouse=True, scope="module")
def without_games():
    """A grade that quotes its submission shows whose it is, and takes no time."""

    def quote(task):
        return [
            Grade(name=name, fingerprint=mark, status="ok", reasons=[], files=[], output=text)
            for name, mark, _, agent, files in task.parcels
            for text in [files[agent].decode()]
        ], {}

    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(running, "measure", quote)
        patch.setattr("os.fsync", lambda _: None)  # which would take most of the time
        yield


def grade(*words, out="grades"):
    main([*map(str, words), "--out", str(out), *(["--resume"] if Path(out).exists() else QUICK)])
    records = [json.loads(file.read_text()) for file in Path(out).glob("records/*.json")]
    assert len(Path(out, "grades.csv").read_text("utf-8").splitlines()) == len(records) + 1
    return {record["name"]: record.get("output") for record in records}


FOLDERS = st.sampled_from(["here/class", "here/late", "there/class"])
STEPS = st.one_of(
    st.tuples(st.just("write"), FOLDERS, st.sampled_from("abc"), st.sampled_from("12")),
    st.tuples(st.just("remove"), FOLDERS, st.sampled_from("abc")),
    st.tuples(st.sampled_from(["swap", "copy"]), FOLDERS, FOLDERS),
    st.tuples(st.sampled_from(["grade", "put away"]), FOLDERS),
    st.tuples(st.sampled_from(["resume", "change directory", "move the grades"])),
)


@settings(max_examples=30)
@given(st.lists(STEPS, min_size=8, max_size=14))
def test_no_sequence_loses_the_grade_of_a_submission_that_still_exists(steps):
    def files_by_inode():
        return {(file.stat().st_ino, file.read_text()) for file in top.rglob("*.py")}

    with tempfile.TemporaryDirectory() as name, contextlib.ExitStack() as stack:
        top, spare = Path(name), (Path(name, f"spare{n}") for n in itertools.count())
        for folder, texts in {"here/class": "111", "here/late": "2", "there/class": "12"}.items():
            hand_in(
                top / folder, {f"{n}.py": n + text for n, text in zip("abc", texts, strict=False)}
            )
        stack.enter_context(contextlib.chdir(top / "here"))
        out, graded = top / "here/grades", set()
        for action, *words in [("grade", "here/class"), *steps, ("resume",)]:
            folder = top / words[0] if words else top
            other = top / ("there" if Path.cwd().name == "here" else "here")
            if action == "write":
                hand_in(folder, {f"{words[1]}.py": words[1] + words[2]})
            elif action == "remove":
                (folder / f"{words[1]}.py").unlink(missing_ok=True)
            elif action == "put away":
                folder.rename(next(spare))
                folder.mkdir()
            elif action in ("swap", "copy") and words[0] != words[1]:
                aside = (top / words[1]).rename(next(spare))
                (shutil.move if action == "swap" else shutil.copytree)(folder, top / words[1])
                if action == "swap":
                    aside.rename(folder)
            elif action == "change directory":
                stack.enter_context(contextlib.chdir(other))
            elif action == "move the grades":
                out = out.rename(other / "grades")
            graded &= files_by_inode()
            if action in ("grade", "resume"):
                path = folder.name if folder.parent == Path.cwd() else folder
                found = grade(*[path] * len(words), out=out)
                listed = folder.glob("*.py") if words else ()
                graded |= {(file.stat().st_ino, file.read_text()) for file in listed}
                assert {text for _, text in graded} <= set(found.values())


def test_another_folder_adds_its_grades_and_a_removal_is_named(capsys):
    hand_in("class", {"ann.py": "a", "bob.py": "b", "cy.py": "c"})
    hand_in("late", {"ann.py": "again", "bob.py": "b", "dee.py": "d"})
    grade("class")
    everybody = {"ann": "a", "bob": "b", "cy": "c", "dee": "d", "late/ann": "again"}
    assert grade("late") == everybody
    for name in ("bob", "cy"):
        Path(f"class/{name}.py").unlink()
    del everybody["cy"]
    assert grade() == everybody
    assert "left its folder: cy\n" in capsys.readouterr().err
    shutil.rmtree("late")
    Path("class/ann.py").unlink()
    assert grade("--seed", 1) == everybody
    assert "Kept the grades of ann, bob, dee, late/ann" in capsys.readouterr().err
    assert Path("grades/grades.csv").read_text().count("graded with earlier settings") == 4


def test_a_grading_finds_its_folder_from_anywhere_and_after_a_move(monkeypatch):
    hand_in("course/class", {"ann.py": "a", "bob.py": "b"})
    hand_in("other/class", {"ann.py": "a stranger"})
    monkeypatch.chdir("course")
    grade("class")
    monkeypatch.chdir("../other")
    Path("../course").rename("../moved")
    hand_in("../moved/class", {"ann.py": "mended"})
    Path("../moved/class/bob.py").unlink()
    assert grade(out="../moved/grades") == {"ann": "mended"}


def test_a_stored_grading_keeps_its_rows_and_the_names_of_its_pages(monkeypatch):
    copy("6a9b8ff/grading", "course")
    hand_in("other/class", {"lowest.py": "a stranger"})
    stored = snapshot(Path("course/grading/records").resolve())
    monkeypatch.chdir("other")
    assert set(grade(out="../course/grading")) == {"lowest", "class/lowest"}
    assert stored.items() < snapshot(Path("../course/grading/records").resolve()).items()
    monkeypatch.chdir("../course")
    hand_in("class", {"lowest.py": "mended", "é_1_2_a.py": "a", "é_1_3_b.py": "b"})
    page = Path("grading/feedback", f"{running.record_of(Path(), 'é_1_2_a').stem}.html")
    page.touch()
    found = grade(out="grading")
    assert found == {
        "lowest": "mended",
        "class/lowest": "a stranger",
        "é_1_2_a": "a",
        "é_1_3_b": "b",
    }
    assert "é_1_2_a" in page.read_text("utf-8")


def test_a_file_with_a_helper_keeps_the_fingerprint_that_the_release_gave_it():
    main([str(DATA / "classes/lookalikes"), "--out", "g", "--games", "4", "--workers", "1"])
    assert (
        json.loads(Path("g/records/imports.json").read_text())["fingerprint"] == "627f63d6144c087f"
    )


def test_a_stored_tournament_keeps_the_entrants_that_the_release_found():
    def entrants(**settings):
        config = Config(submissions="class", **settings)
        with contextlib.ExitStack() as stack:
            return [str(agent) for agent, _ in gather_players(config, [], None, stack)[0]]

    hand_in("class", {"imports.py": "import heapq, tools", "tools.py": ""})
    shutil.copytree(DATA / "classes/canvas", "class", dirs_exist_ok=True)
    copy("6a9b8ff/luck-free", "stored")
    setup = json.loads(Path("stored/tournament.json").read_text())
    setup["config"]["submissions"] = "class"
    Path("stored/tournament.json").write_text(json.dumps(setup))
    both = {
        "imports",
        "studenta_101_5001_agent",
        "studentb_LATE_102_5002_my_agent-1",
    }
    assert set(entrants()) == both | {"studentc_103_5004_Agent"}
    assert set(entrants(resume=True, out="stored")) == both | {
        "tools",
        "studentb_LATE_102_5003_weights",
    }


def test_another_game_brings_its_own_openings():
    def openings(*words):
        grade(*words)
        return json.loads(Path("grades/grading.json").read_text())["config"]["openings"]

    hand_in("class", {"ann.py": "a"})
    assert (openings("class"), openings("--game", "classic")) == (2, 0)
    assert (openings("--game", "ultimate", "--openings", 1), openings()) == (1, 1)
