"""The rows of `results.json`. A 95% interval is the figure plus or minus its margin."""

from typing import Any

from ptt_support.records import Record

LUCK_FREE, COUNTED = "luck-free", "counted"  # the scores that the ratings rest on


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
    exploitability: float | None = None
    exploitability_margin: float | None = None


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
    score_low: float
    score_high: float
    luck_free_score: float | None = None
    luck_free_margin: float | None = None
    first: SeatResult
    second: SeatResult
    illegal: int
    errors: int
    timeouts: int
    moves: int
    reasons: list[str]
    cautions: list[str]  # what its trial showed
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
    score_low: float
    score_high: float
    luck_free_score: float | None = None
    luck_free_margin: float | None = None
    distinct_games: int | None = None  # among the first thousand
    exact: ExactRates | None = None


class Results(Record):
    config: dict[str, Any]
    not_entered: list[str]
    challenger: str | None
    scoring: str
    pool: int | None  # how many grids the games go round, unless each grid is new
    agents: list[AgentResult]  # best first
    pairings: list[PairingResult]
