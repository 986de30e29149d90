"""`ptt bench --verify` runs somebody else's entry, so it must not reach the user's own files."""

import json
from pathlib import Path

import pytest

from tests.released.folders import copy


@pytest.fixture(autouse=True)
def entries(in_scratch_folder):
    copy("67f3907/entries", ".")


def change(folder, **fields):
    file = Path(folder, "entry.json")
    file.write_text(json.dumps(json.loads(file.read_text()) | fields))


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
