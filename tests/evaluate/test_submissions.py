"""Which files belong to whom, and which of them is the agent. Nothing is run here."""

import io
import os
import shutil
import zipfile
from pathlib import Path

import pytest

from evaluate.arena.submissions import one_submission
from evaluate.arena.submissions.download import read_class
from ptt_support.errors import PttError
from ptt_support.folders import file_name
from tests.support import DATA, hand_in

AGENT = "def agent(position): return position.legal\n"


@pytest.fixture
def read(tmp_path_factory):
    def by_name(given="class", **options):
        found = read_class(given, tmp_path_factory.mktemp("scratch"), **options)
        return {each.name: each for each in found}

    return by_name


def zipped(files):
    with zipfile.ZipFile(buffer := io.BytesIO(), "w", zipfile.ZIP_DEFLATED) as archive:
        for name, content in files.items():
            archive.writestr(name, content)
    return buffer.getvalue()


def outline(found):
    return {
        name: (*each.student[:3], each.problem.status if each.problem else each.agent, each.note)
        for name, each in found.items()
    }


@pytest.mark.parametrize("name", ["canvas", "moodle", "gradescope", "lookalikes"])
def test_a_class_is_the_same_however_it_is_packed(name, read):
    folder = DATA / "classes" / name
    shutil.copytree(folder, "unpacked/export/inner")
    hand_in("unpacked", {"__MACOSX/export/._inner": "", ".DS_Store": ""})
    flat, wrapped = (
        shutil.make_archive(n, "zip", top) for n, top in [("a", folder), ("b", "unpacked")]
    )
    for packed in (flat, wrapped, "unpacked"):
        assert outline(read(packed)) == outline(read(folder))


def test_one_student_is_no_wrapper(read):
    hand_in("class", {"ann/agent.py": AGENT, "ann/old.py": AGENT, "ann/run_1_2_a.log": ""})
    hand_in("more", {"bob/player.py": AGENT, "bob/plot.py": ""})
    Path("late.zip").write_bytes(zipped({"late/cy.py": AGENT}))
    assert [list(read(each)) for each in ("class", "more", "late.zip")] == [
        ["ann"],
        ["bob"],
        ["cy"],
    ]


@pytest.mark.parametrize("starter", [{}, {"hw3/agent.py": AGENT}])
def test_a_folder_around_the_class_is_not_one_student(starter, read):
    files = {"hw3/ann_agent.py": AGENT, "hw3/bob_agent.py": AGENT} | starter
    Path("download.zip").write_bytes(zipped(files))
    assert {"ann_agent", "bob_agent"} <= set(read("download.zip"))


def test_a_student_whose_folder_is_a_virtual_environment_has_a_row(read):
    files = {"ann/agent.py": AGENT, "ann/pyvenv.cfg": "", "ann/lib/a.py": "", "bob.py": AGENT}
    Path("download.zip").write_bytes(zipped(files))
    assert sorted(read("download.zip")["ann"].files) == ["agent.py", "pyvenv.cfg"]


def test_canvas_keeps_real_names_and_adds_the_plain_ones_that_are_free(read):
    renamed = {
        "agent-1.py": "agent.py",
        "q-7.table.json": "q.table.json",
        "tools-0b1c7d2e-55aa-4c3f-9e10-6f2d8a4b7c91.py": "tools.py",
    }
    real = ["task-1.py", "task-2.py", "layer.npy", "layer-2.npy", "ppo-100000.txt", "a.b-1.txt"]
    files = {f"a_1_{10 + n}_{name}": name for n, name in enumerate([*renamed, *real])}
    hand_in("class", files | {"a_1_10_agent-1.py": AGENT})
    hand_in("class", {"b_LATE_2_30_hw-1.zip": zipped({"p.py": AGENT})})
    found = read()
    assert outline(found) == {
        "a_1_10_agent-1": ("a", "1", False, "agent.py", ""),
        "b_LATE_2_30_hw-1": ("b", "2", True, "hw/p.py", ""),
    }
    own = found["a_1_10_agent-1"].files
    assert set(own) == {*renamed, *renamed.values(), *real}
    assert all(own[name] == own[plain] for name, plain in renamed.items())
    assert all(own[name].read_text() == name for name in real)


@pytest.mark.parametrize(
    ("names", "student", "files"),
    [
        (["LATE_anon_k3Qx9_7_a.py"], ("", "k3Qx9", True), ["a.py"]),
        (["anon_k3Qx9_text.html"], ("", "k3Qx9", False), ["text.html"]),
        (["anon_LATE_101_7_a.py"], ("anon", "101", True), ["a.py"]),
        (["ann_LATE_101_link.html"], ("ann", "101", True), ["link.html"]),
        (["ann_4107_9001_text.html"], ("ann", "4107", False), ["text.html"]),
        (
            ["ann101_question_55_9001_a.py", "ann101_question_56_9002_b.py"],
            ("ann", "101", False),
            ["a.py", "b.py"],
        ),
        (["team_2_4107_9001_a.py"], ("team_2", "4107", False), ["a.py"]),
        (["team_2_4107_text.html"], ("team_2", "4107", False), ["text.html"]),
        (["lab_1_2_LATE_4107_9001_a.py"], ("lab_1_2", "4107", True), ["a.py"]),
        (["lab_1_2_4107_9001_a.py"], ("lab_1_2", "4107", False), ["a.py"]),
        (["y_2026_41_901_a.py", "y_2026_41_902_b.py"], ("y_2026", "41", False), ["a.py", "b.py"]),
        (["ann_101_9001_2_a.py"], ("ann", "101", False), ["2_a.py"]),
        (["ann_4107_9001_20260101_a.py"], ("ann", "4107", False), ["20260101_a.py"]),
        (
            ["ann_101_9001_a.py", "ann_101_9002_100000_steps.npy"],
            ("ann", "101", False),
            ["100000_steps.npy", "a.py"],
        ),
        (["Default group_assignsubmission_file/a.py"], ("Default group", "", None), ["a.py"]),
        (["Default group__assignsubmission_file_a.py"], ("Default group", "", None), ["a.py"]),
        (["Team_2_7_assignsubmission_file_1_2_a.py"], ("Team_2", "7", None), ["1_2_a.py"]),
        (
            ["A B_7_assignsubmission_file_/a.py", "A B_7_assignsubmission_onlinetext_/t.html"],
            ("A B", "7", None),
            ["A B_7_assignsubmission_onlinetext_/t.html", "a.py"],
        ),
    ],
    ids=lambda value: value[0] if isinstance(value, list) else "",
)
def test_the_platforms_forms(names, student, files, read):
    hand_in("class", dict.fromkeys(names, AGENT))
    (found,) = read().values()
    assert (found.student[:3], sorted(found.files)) == (student, files)


def test_names_that_only_look_like_canvas_stand_alone(read):
    hand_in("class", {"hw_1_1_x.py": AGENT, "hw_1_1_y.py": AGENT})
    assert [each.student.id for each in read().values()] == ["", ""]


def test_a_zip_from_dropbox(read):
    inner = zipped({"/": "", "agent.py": AGENT})
    Path("class.zip").write_bytes(zipped({"/": "", "ann.py": AGENT, "bob.zip": inner}))
    assert [each.agent for each in read("class.zip").values()] == ["ann.py", "bob/agent.py"]


def test_gradescopes_teams_emails_and_damaged_metadata(read):
    members = "  - {':name': A, ':sid': 007, ':email': a@example.org}\n  - {':name': 乙}\n"
    metadata = f"submission_1:\n  :submitters:\n{members}"
    hand_in("class", {"submission_1/agent.py": AGENT, "submission_metadata.yml": metadata})
    assert read()["submission_1"].student == ("A; 乙", "007; ", None, "a@example.org; ")
    for damaged in ("- [", metadata.encode("gbk")):
        hand_in("class", {"submission_metadata.yml": damaged})
        with pytest.raises(PttError, match=r"submission_metadata\.yml is damaged"):
            read()


@pytest.mark.parametrize("wrapper", ["", "export/"])
@pytest.mark.parametrize(
    "path",
    [
        "ann/" + "a/" * 41 + "x.py",
        "ann/" + "a/" * 1500 + "x.py",
        "ann/" + "n" * 300,
        "ann/" + "n" * 300 + "/x.py",
        "ann/" + ("n" * 200 + "/") * 30 + "x.py",
    ],
    ids=["deep", "very deep", "long name", "long folder", "long path"],
)
def test_a_path_that_is_too_deep_or_long_costs_only_its_own_row(wrapper, path, read):
    files = {"ann/agent.py": AGENT, path: "", "bob.py": AGENT, "cy.py": AGENT}
    Path("class.zip").write_bytes(zipped({wrapper + name: text for name, text in files.items()}))
    found = outline(read("class.zip"))
    assert [row[3] for row in found.values()] == ["too large", "bob.py", "cy.py"]


def test_so_does_a_long_name_on_canvas_and_a_deep_folder_on_disk(read):
    files = {f"ann_1_5_{'é' * 200}.py": AGENT, "bob_2_6_agent.py": AGENT}
    Path("class.zip").write_bytes(zipped(files))
    found = outline(read("class.zip")).values()
    assert [(row[1], row[3]) for row in found] == [("1", "too large"), ("2", "agent.py")]
    hand_in("class", {"ann/" + "a/" * 41 + "agent.py": AGENT, "bob.py": f"'ann'\n{AGENT}"})
    assert [row[3] for row in outline(read()).values()] == ["too large", "bob.py"]


def test_a_link_brings_in_nobody_elses_file(read):
    hand_in("class", {"ann/agent.py": AGENT, "bob/agent.py": AGENT})
    for name, target in {"theirs": "../bob/agent.py", "own": "agent.py", "loop": "loop"}.items():
        os.symlink(target, f"class/ann/{name}")  # noqa: PTH211
    assert set(read()["ann"].files) == {"agent.py", "own"}


def test_a_stray_byte_in_a_comment_hides_no_import(read):
    hand_in("class", {"ann.py": b"# caf\xe9\nimport tools\n" + AGENT.encode(), "tools.py": ""})
    assert set(read()["ann"].files) == {"ann.py", "tools.py"}


@pytest.mark.parametrize(
    ("files", "agent", "other"),
    [
        ({"agent.py": AGENT, "my_agent.py": "def agent(:"}, "agent.py", "my_agent.py"),
        ({"agent.py": "class Agent: ...", "play.py": "try: agent = 1\nfinally: 0"}, "play.py", ""),
        ({"agent.py": "from moves import *", "moves.py": AGENT}, "agent.py", ""),
        ({"a/b/Player.PY": AGENT, "a/test.py": "from b.Player import agent"}, "a/b/Player.py", ""),
        ({"p.py": AGENT, "a.py": "if __name__ == '__main__':\n agent = 1"}, "p.py", ""),
        ({"p.py": AGENT, "a.py": f"'''\n{AGENT}'''\ndef f():\n agent = 1"}, "p.py", ""),
        ({"p.py": AGENT, "v/pyvenv.cfg": "", "v/lib/agent.py": AGENT}, "p.py", ""),
        ({"p.py": AGENT, "pyvenv.cfg": "", "lib/agent.py": AGENT}, "p.py", ""),
        ({"p.py": AGENT, "test_agent.py": "from p import agent"}, "p.py", ""),
        ({"src/agent.py": "def play(position): 0", "src/plot.py": ""}, "src/agent.py", ""),
        ({"made.py": "globals()['ag' + 'ent'] = print"}, "made.py", ""),
        ({"agent.py": AGENT, "hw.zip": zipped({"agent.py": AGENT})}, "agent.py", "hw/agent.py"),
        ({"agent.py": AGENT, "model.zip": zipped({"policy.pth": ""})}, "agent.py", ""),
        ({"a.zip": zipped({"b.zip": zipped({"src\\p.py": AGENT})})}, "a/b/src/p.py", ""),
        ({"plot.py": "from numpy import *", "src/p.py": AGENT}, "src/p.py", ""),
        ({"setup.py": "setup(name='agent')"}, None, ""),
    ],
)
def test_the_agent_is_found_by_reading(files, agent, other, read):
    hand_in("class/ann", files)
    hand_in("class", {"bob.py": AGENT})
    found = read()["ann"]
    assert (found.agent, found.note.partition(", not ")[2]) == (agent, other)
    assert {name for name in files if name.endswith(".zip")} <= set(found.files)


def test_agent_file_settles_it_for_the_class(read):
    found = read(DATA / "classes/lookalikes", agent_file="My_Agent.py")
    assert (found["starter"].agent, found["starter"].note) == ("my_agent.py", "")
    assert found["team"].agent == "team.py"
    with pytest.raises(PttError, match=r"has a file my_agnet\.py"):
        read(DATA / "classes/lookalikes", agent_file="my_agnet.py")


def test_a_single_file_gets_what_is_its_own_and_nobody_elses(read):
    others = {
        "team_two/part1.py": "",
        "team_two/part2.py": "",
        "team_two.npy": "",
        "team_3.zip": zipped({"a.py": "", "b.py": ""}),
        "team_4.zip": "damaged",
        "team_5/work.ipynb": "",
        "team_6.tar.gz": "",
        "team_7.py": AGENT,
        "team_7_weights.npy": "",
    }
    own = {
        "team_weights.npy": "",
        "team_10_20_final.npy": "",
        "table1.npy": "",
        "layer1.npy": "",
        "layer2.npy": "",
        "data/a": "",
    }
    own |= {"lib/moves.py": "", "tools.py": "open('more.txt')", "more.txt": ""}
    own |= {"model.zip": zipped({"policy.pth": ""})}
    code = "import heapq, tools, lib\n'table1.npy', f'layer{n}.npy', 'data/a', 'model.zip'\n"
    code += repr([name.partition("/")[0] for name in others])
    unnamed = {"table2.npy": "", "team_8/essay.txt": "", "heapq.py": ""}
    hand_in("class", others | own | unnamed | {"team.py": f"{code}\n{AGENT}"})
    found = read()
    assert set(found["team"].files) == {"team.py", *own}
    assert set(found["team_7"].files) == {"team_7.py", "team_7_weights.npy"}


def encrypted():
    """Bit 0 of the flags in its index says so."""
    data = bytearray(zipped({"agent.py": AGENT}))
    data[data.index(b"PK\1\2") + 8] |= 1
    return bytes(data)


@pytest.mark.parametrize(
    ("archive", "status", "cause"),
    [
        (zipped({"agent.py": AGENT})[:-30], "archive", "damaged"),
        (zipped({"agent.py": AGENT}).replace(b"agent.py", b"agent.px", 1), "archive", "damaged"),
        (zipped({"a": "", "a/agent.py": AGENT}), "archive", "damaged"),
        (encrypted(), "archive", "encrypted"),
        (zipped({"agent.py": AGENT, "../../out.py": ""}), "archive", "outside itself"),
        (zipped({"agent.py": AGENT, "..\\..\\out.py": ""}), "archive", "outside itself"),
        (zipped({"agent.py": AGENT, "big": bytes(2**20)}), "too large", "1 MB"),
        (zipped({f"{n}.zip": zipped({"a": bytes(2**19)}) for n in "ab"}), "too large", "1 MB"),
        (zipped({f"{n}.py": "" for n in range(11)}), "too large", "10 files"),
        (zipped({"a/" * 41 + "agent.py": AGENT}), "too large", "40 levels"),
        (zipped({"a.zip": zipped({"b.zip": zipped({"c.zip": ""})})}), "too large", "3 deep"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_a_bad_archive_gets_a_row_of_its_own(archive, status, cause, monkeypatch):
    monkeypatch.setattr(one_submission, "MOST_MB", 1)
    monkeypatch.setattr(one_submission, "MOST_FILES", 10)
    hand_in("class", {"ann.zip": archive, "bob.zip": zipped({"agent.py": AGENT})})
    Path("scratch").mkdir()
    ann, bob = read_class("class", Path("scratch"))
    assert (ann.name, ann.problem.status, bob.agent) == ("ann.zip", status, "bob/agent.py")
    assert cause in str(ann.problem)
    assert sorted(path.name for path in Path().iterdir()) == ["class", "scratch"]


def test_names_in_any_script_survive(read):
    name = "हिन्दी_1_assignsubmission_file"
    blank = "x" * len(name.encode())  # so that the zip does not say that it is in UTF-8
    packed = zipped({f"{blank}/agent.py": AGENT}).replace(blank.encode(), name.encode())
    Path("class.zip").write_bytes(packed)
    assert [file_name(each, any_script=True) for each in read("class.zip")] == [name]
    Path(file_name("𠮷" * 200, any_script=True) + ".html").touch()
