"""What is stored about one submission."""

from typing import Any

from ptt_support.records import Record

OK = "ok"


class Grade(Record):
    name: str
    fingerprint: str  # of its files, the opponents and the settings
    status: str  # OK, or a short cause
    reasons: list[str]  # the causes in full
    files: list[str]
    # The rest is left out for what could not be run.
    output: str | None = None
    forfeits: int | None = None
    regret: float | None = None
    regret_margin: float | None = None
    regret_is_exact: bool | None = None  # on each grid that it played, and not an estimate
    against: list[dict[str, Any]] | None = None  # each with the fields of an `Against`
    blunders: list[dict[str, Any]] | None = None
    faults: dict[str, int] | None = None  # the forfeits, by kind
    mishaps: list[dict[str, str]] | None = None  # each with the fields of a `Mishap`
    regret_by_marks: list[float] | None = None  # from the boards with 0, 1, ... marks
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
