"""The rows of `results.json`. A margin is half of a 95% interval."""

from typing import Any

from ptt_support.records import Record


class SeatResult(Record):
    games: int
    score: float
    win: float
    loss: float
    tie: float


class ExactGaps(Record):
    grids: int
    regret: float
    regret_margin: float | None
    exploitability: float
    exploitability_margin: float | None


class AgentResult(Record):
    rank: int
    name: str
    detail: str
    rating: float
    rating_margin: float
    tied_with_next: bool
    games: int
    score: float
    win: float
    loss: float
    tie: float
    score_margin: float
    first: SeatResult
    second: SeatResult
    illegal: int
    errors: int
    timeouts: int
    moves: int
    reasons: list[str]
    seconds_a_move: float | None
    regret: float | None
    regret_margin: float | None
    blunders: list[dict[str, Any]]  # each with the fields of a `Blunder`
    exact: ExactGaps | None = None
    exact_failure: str | None = None


class ExactRates(Record):
    score: float
    win: float
    loss: float
    tie: float


class PairingResult(Record):
    """Seen by `a`."""

    a: str
    b: str
    games: int
    wins: int
    losses: int
    ties: int
    score: float
    score_margin: float
    exact: ExactRates | None = None


class Results(Record):
    config: dict[str, Any]
    not_entered: list[str]
    challenger: str | None
    agents: list[AgentResult]  # best first
    pairings: list[PairingResult]
