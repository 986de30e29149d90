"""What this process has taken beside its envs. A learner's track allows only some."""

import os
from pathlib import Path

RULES = "rules"
SOLVER = "solver"
ZOO = "zoo"
TEST_GRIDS = "test sets"
BINARY_DATA = "binary data"  # as trained weights are
USES = (RULES, SOLVER, ZOO, TEST_GRIDS, BINARY_DATA)

# Variables that `ptt bench` sets in a learner's process, and which its children inherit.
IN_A_RUN = "PTT_IN_A_RUN"  # that process's id
CHILDRENS_USES = "PTT_CHILDRENS_USES"  # a file in which they note theirs

used: set[str] = set()


def note_use(use: str) -> None:
    if use in used:
        return
    used.add(use)
    if CHILDRENS_USES in os.environ and os.environ.get(IN_A_RUN) != str(os.getpid()):
        with Path(os.environ[CHILDRENS_USES]).open("a") as file:
            print(use, file=file)


def add_childrens_uses() -> None:
    file = Path(os.environ.get(CHILDRENS_USES, ""))
    if file.is_file():
        used.update({*file.read_text().splitlines()} & {*USES})
