"""`ptt bench --verify` runs somebody else's entry, so it must not reach the user's own files."""

import hashlib
import json
from pathlib import Path

import pytest

from tests.released.folders import copy

READS_A_SECRET = """from pathlib import Path

def learn(task):
    Path({secret!r}).read_text()
    return lambda position: position.legal.argmax()
"""


@pytest.fixture(autouse=True)
def entries(in_scratch_folder):
    copy("67f3907/entries", ".")


def change(folder, **fields):
    file = Path(folder, "entry.json")
    file.write_text(json.dumps(json.loads(file.read_text()) | fields))


def test_the_entrys_code_is_confined_unless_the_user_says_otherwise(ptt, refused):
    secret = Path("secret.txt").resolve()
    secret.write_text("mine")
    code = READS_A_SECRET.format(secret=str(secret)).encode()
    Path("cells/learner/cells.py").write_bytes(code)
    run = json.loads(Path("cells/entry.json").read_text())["runs"][0] | {"regret": 0.0}
    files = {"cells.py": hashlib.sha256(code).hexdigest()}
    change("cells", files=files, game="classic", runs=[run])
    assert "secret.txt" in refused("bench", "--verify", "cells", "--quiet")
    with pytest.raises(SystemExit, match="1"):  # it has run, and its regret is not 0
        ptt("bench", "--verify", "cells", "--unconfined")


@pytest.mark.parametrize(
    ("entry", "code", "cause"),
    [
        ("cells", "../../cells.py:learn", "none of its own files"),
        ("td", "cells.py:learn", "neither its own file nor a trainer"),
        ("td", "td:opponent=cells.py", "add --unconfined"),
        ("td", "td:grid=mine.csv", "add --unconfined"),
    ],
)
def test_code_that_names_other_files_is_refused(entry, code, cause, refused):
    change(entry, code=code)
    assert cause in refused("bench", "--verify", entry)


def test_a_link_among_its_files_is_refused(refused):
    Path("cells/learner/data.txt").symlink_to(Path("cells.py").resolve())
    assert "data.txt is a link" in refused("bench", "--verify", "cells")
