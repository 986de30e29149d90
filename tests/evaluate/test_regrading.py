"""Resuming a grading loses nothing."""

import contextlib
import csv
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
from evaluate.grading.reports import GONE, REPLACES, SHARES_ITS_ID
from tests.support import hand_in

QUICK = ("--game", "ultimate", "--against", "random", "--games", "4", "--workers", "1")


@pytest.fixture(autouse=True, scope="module")
def without_games():
    """A grade that quotes its submission shows whose it is, and takes no time."""

    def quote(task):
        return {
            name: Grade(status="ok", reasons=[], output=files[agent_file].decode())
            for name, (files, agent_file, _) in task.submissions.items()
        }, {}

    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(running, "measure", quote)
        patch.setattr("os.fsync", lambda _: None)  # which would take most of the time
        yield


def quotes(folder):
    records = [json.loads(file.read_text()) for file in sorted(Path(folder).glob("*.json"))]
    return [(record["name"], record.get("output")) for record in records]


def notes(out="grades"):
    with Path(out, "grades.csv").open(encoding="utf-8-sig", newline="") as file:
        return {row["name"]: row["notes"] for row in csv.DictReader(file)}


def grade(*words, out="grades"):
    main([*map(str, words), "--out", str(out), *(["--resume"] if Path(out).exists() else QUICK)])
    found = dict(quotes(Path(out, "records")))
    assert notes(out).keys() == found.keys()
    return found


def download(path, files):
    with tempfile.TemporaryDirectory() as folder:
        hand_in(folder, files)
        return shutil.make_archive(str(path).removesuffix(".zip"), "zip", folder)


# A file's text is its student's letter and a version. On Canvas, all name their file alike.
NAMES = {"plain": "{0}.py", "canvas": "alex_{1}_{1}{2}_agent.py"}
PLACES = st.sampled_from(["here/class.zip", "here/late.zip", "there/class.zip"])
CLASSES = st.dictionaries(st.sampled_from("abc"), st.sampled_from("12"), min_size=1)
STEPS = st.one_of(
    st.tuples(st.just("overwrite"), PLACES, CLASSES),
    st.tuples(st.sampled_from(["copy", "rename"]), PLACES, PLACES),
    st.tuples(st.sampled_from(["grade", "delete"]), PLACES),
    st.tuples(st.sampled_from(["resume", "change directory", "move the grades"])),
)


@pytest.mark.parametrize("platform", NAMES)
@settings(max_examples=15)
@given(st.lists(STEPS, min_size=8, max_size=14))
def test_no_sequence_loses_a_grade_or_gives_its_row_to_another_student(platform, steps):
    held = {}  # the texts in each download

    def overwrite(place, versions):
        held[place] = {who + version for who, version in versions.items()}
        name = NAMES[platform].format
        download(top / place, {name(text[0], ord(text[0]), text[1]): text for text in held[place]})

    with tempfile.TemporaryDirectory() as name, contextlib.ExitStack() as stack:
        top = Path(name)
        overwrite("here/class.zip", dict.fromkeys("abc", "1"))
        overwrite("here/late.zip", {"a": "2"})
        overwrite("there/class.zip", {"a": "1", "b": "2"})
        stack.enter_context(contextlib.chdir(top / "here"))
        out = top / "here/grades"
        earlier = {}
        ever_graded = set()
        for action, *words in [("grade", "here/class.zip"), *steps, ("resume",)]:
            other = top / ("there" if Path.cwd().name == "here" else "here")
            if action == "overwrite":
                overwrite(*words)
            elif words and words[0] not in held:
                continue
            elif action in ("copy", "rename") and words[0] != words[1]:
                shutil.copy(top / words[0], top / words[1])
                held[words[1]] = held[words[0]]
            if action == "delete" or (action == "rename" and words[0] != words[1]):
                (top / words[0]).unlink()
                del held[words[0]]
            elif action == "change directory":
                stack.enter_context(contextlib.chdir(other))
            elif action == "move the grades":
                out = out.rename(other / "grades")
            if action not in ("grade", "resume"):
                continue
            found = grade(*(top / word for word in words), out=out)
            remarks = notes(out)
            assert all(held[word] <= set(found.values()) for word in words)
            for row, text in earlier.items():
                assert found[row][0] == text[0]
                assert found[row] == text or REPLACES in remarks[row]
            existing = set(itertools.chain(*held.values()))
            assert all(text in existing or GONE in remarks[row] for row, text in found.items())
            ever_graded |= set(found.values())
            assert ever_graded <= {*found.values(), *(text for _, text in quotes(out / "replaced"))}
            earlier = found


def test_a_late_download_saved_over_the_first_keeps_everybodys_grade(capsys):
    first = {"ann_1_11_agent.py": "a", "bob_2_12_agent.py": "b", "cy_3_13_agent.py": "c"}
    grade(download("class.zip", first))
    late = {"bob_2_12_agent.py": "b", "cy_LATE_3_14_agent.py": "c2", "dee_LATE_4_15_agent.py": "d"}
    assert list(grade(download("class.zip", late)).values()) == ["a", "b", "c2", "d"]
    assert list(notes().values()) == [GONE, "", REPLACES, ""]
    assert f"ann_1_11_agent: {GONE}" in capsys.readouterr().err
    assert quotes("grades/replaced") == [("cy_3_13_agent", "c")]
    assert Path("grades/replaced/cy_3_13_agent.1.html").is_file()
    grade(download("again.zip", {"bob_LATE_2_16_agent.py": "b2"}))
    assert notes()["bob_2_12_agent"] == notes()["bob_LATE_2_16_agent"] == SHARES_ITS_ID
    main(["again.zip", "--out", "grades", "--force", *QUICK])
    assert list(notes()) == ["bob_LATE_2_16_agent"]
    assert not Path("grades/replaced").exists()


def test_another_folder_adds_its_grades_and_what_is_gone_says_so():
    hand_in("class", {"ann.py": "a", "bob.py": "b", "cy.py": "c"})
    hand_in("late", {"ann.py": "again", "bob.py": "b", "Cy.py": "another"})
    grade("class")
    everybody = {"ann": "a", "bob": "b", "cy": "c", "late/Cy": "another", "late/ann": "again"}
    assert grade("late") == everybody
    for name in ("bob", "cy"):
        Path(f"class/{name}.py").unlink()
    assert grade() == everybody
    assert [name for name, text in notes().items() if text] == ["cy"]
    shutil.rmtree("late")
    assert grade("--seed", 1) == everybody
    assert list(notes().values()) == ["", *[f"{GONE}; graded with earlier settings"] * 4]


def test_two_students_never_share_or_overwrite_a_row():
    def gradescope(email):
        metadata = f"submission_1:\n  :submitters:\n  - {{':name': Alex, ':email': {email}}}"
        return {"submission_1/agent.py": "the template", "submission_metadata.yml": metadata}

    grade(download("class.zip", gradescope("a@example.org")))
    assert len(grade(download("class.zip", gradescope("b@example.org")))) == 2
    assert all(f"{n}@example.org" in Path("grades/grades.csv").read_text() for n in "ab")
    hand_in("class", {"ann.py": "one", "ann/agent.py": "another"})
    before = grade("class", out="plain")
    Path("class/ann.py").unlink()
    assert grade(out="plain") == before


def test_another_agent_file_changes_the_grade_and_not_the_row(refused):
    hand_in("class", {"a_1_5_agent.py": "agent = 1", "a_1_6_mine.py": "agent = 2"})
    grade("class")
    assert grade("--agent-file", "mine.py") == {"a_1_5_agent": "agent = 2"}
    assert "typo.py" in refused("grade", "--resume", "--out", "grades", "--agent-file", "typo.py")
    hand_in("late", {"b_2_7_agent.py": "agent = 3"})
    assert len(grade("late")) == 2


def test_a_grading_finds_its_folder_from_anywhere_and_after_a_move(monkeypatch):
    hand_in("course/class", {"ann.py": "a"})
    hand_in("other/class", {"ann.py": "a stranger"})
    monkeypatch.chdir("course")
    grade("class")
    monkeypatch.chdir("../other")
    Path("../course").rename("../moved")
    hand_in("../moved/class", {"ann.py": "mended"})
    assert grade(out="../moved/grades") == {"ann": "mended"}


def test_a_table_that_cannot_be_replaced_is_the_last_word(capsys):
    hand_in("class", {"ann.py": "a"})
    grade("class")
    Path("grades/grades.csv").unlink()
    Path("grades/grades.csv").mkdir()
    hand_in("class", {"bob.py": "b"})
    with pytest.raises(SystemExit) as stop:
        grade()
    last_line = capsys.readouterr().err.splitlines()[-1]
    assert stop.value.code == 2
    assert last_line.startswith("error: grades/grades.csv was not updated")
    Path("grades/grades.csv").rmdir()
    assert grade() == {"ann": "a", "bob": "b"}
    assert "Graded 0 anew" in capsys.readouterr().err


def test_another_game_brings_its_own_openings():
    def openings(*words):
        grade(*words)
        return json.loads(Path("grades/grading.json").read_text())["config"]["openings"]

    hand_in("class", {"ann.py": "a"})
    assert (openings("class"), openings("--game", "classic")) == (2, 0)
    assert (openings("--game", "ultimate", "--openings", 1), openings()) == (1, 1)


def test_what_did_not_load_is_tried_again(monkeypatch):
    """The teacher may have installed the library that it lacked."""
    hand_in("class", {"ann.py": "def agent(position): ..."})
    with monkeypatch.context() as patch:
        failed = Grade(status="does not load", reasons=["No module named 'sklearn'"])
        patch.setattr(running, "measure", lambda task: ({"ann": Grade(**failed)}, {}))
        main(["class", *QUICK, "--out", "grades"])
        main(["--resume", "--out", "grades"])
        assert not Path("grades/replaced").exists()
    main(["--resume", "--out", "grades"])
    assert json.loads(Path("grades/records/ann.json").read_text())["status"] == "ok"
