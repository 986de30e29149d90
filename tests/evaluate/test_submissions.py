"""Which files belong to whom, and which of them is the agent. Nothing is run here."""

import io
import shutil
import zipfile
from pathlib import Path

import pytest

from evaluate.arena.classes import handed_in
from evaluate.arena.classes.submissions import read_class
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
        name: (*each.student, each.problem.status if each.problem else each.agent, each.note)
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


def test_canvas_gives_files_their_own_names_back(read):
    names = [
        "a_1_9_agent.py",
        "a_1_10_agent-1.py",
        "a_1_11_layer-2.npy",
        "hw_1_1_x.py",
        "hw_1_1_y.py",
    ]
    hand_in(
        "class", dict.fromkeys(names, AGENT) | {"b_LATE_2_12_hw-1.zip": zipped({"p.py": AGENT})}
    )
    found = read()
    assert list(found) == ["a_1_10_agent-1", "b_LATE_2_12_hw-1", "hw_1_1_x", "hw_1_1_y"]
    assert set(found["a_1_10_agent-1"].files) == {"agent.py", "layer.npy", "layer-2.npy"}
    assert outline(found)["b_LATE_2_12_hw-1"] == ("b", "2", True, "hw/p.py", "")


def test_gradescopes_teams_and_damaged_metadata(read):
    team = "submission_1:\n  :submitters:\n  - {':name': A, ':sid': 007}\n  - {':name': B}\n"
    hand_in("class", {"submission_1/agent.py": AGENT, "submission_metadata.yml": team})
    assert read()["submission_1"].student == ("A; B", "007; ", None)
    hand_in("class", {"submission_metadata.yml": "- ["})
    with pytest.warns(UserWarning, match="no names or ids"):
        assert list(read()) == ["submission_1"]


@pytest.mark.parametrize(
    ("files", "agent", "other"),
    [
        ({"agent.py": AGENT, "my_agent.py": "def agent(:"}, "agent.py", "my_agent.py"),
        ({"agent.py": "class Agent: ...", "play.py": "try: agent = 1\nfinally: 0"}, "play.py", ""),
        ({"agent.py": "from moves import *", "moves.py": AGENT}, "agent.py", ""),
        ({"a/b/Player.PY": AGENT, "a/test.py": "from b.Player import agent"}, "a/b/Player.py", ""),
        ({"p.py": AGENT, "a.py": "if __name__ == '__main__':\n agent = 1"}, "p.py", ""),
        ({"p.py": AGENT, "a.py": f"'''\n{AGENT}'''\ndef f():\n agent = 1"}, "p.py", ""),
        ({"p.py": AGENT, "v/pyvenv.cfg": "", "v/agent.py": AGENT}, "p.py", ""),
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
    with pytest.warns(UserWarning, match="has a file my_agnet.py"):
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
    monkeypatch.setattr(handed_in, "MOST_MB", 1)
    monkeypatch.setattr(handed_in, "MOST_FILES", 10)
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
