"""What is stored about one submission's games."""

from typing import Any

from ptt_support.records import Record

OK = "ok"
DOES_NOT_LOAD = "does not load"


class Grade(Record):
    status: str  # OK, or a short cause
    reasons: list[str]  # the causes in full
    # These are set when it is stored.
    name: str | None = None  # of its row
    fingerprint: str | None = None  # of the submission that was graded
    revision: int | None = None  # of the settings that it was graded with
    replaces_other_work: bool | None = None  # whether its row once had the grade of other files
    # The rest is left out for what could not be run.
    files: list[str] | None = None
    output: str | None = None
    forfeits: int | None = None
    faults: dict[str, int] | None = None  # the forfeits, by kind
    unplayed: dict[str, int] | None = None  # those of them in which it was no longer asked
    failures: list[dict[str, str]] | None = None  # each with the fields of a `Failure`
    regret: float | None = None
    regret_margin: float | None = None
    regret_is_exact: bool | None = None  # on each grid that it played, and not an estimate
    exact_grids: int | None = None  # how many different grids those were
    regret_by_marks: list[float] | None = None  # from the boards with 0, 1, ... marks
    against: list[dict[str, Any]] | None = None  # each with the fields of an `Against`
    blunders: list[dict[str, Any]] | None = None
    has_memory: bool | None = None
    uses: list[str] | None = None  # ptt's "solver" and "zoo"


class Against(Record):
    """The games against one opponent. On a solved game the score is luck-free."""

    opponent: str
    wins: int
    losses: int
    ties: int
    score: float
    score_margin: float
