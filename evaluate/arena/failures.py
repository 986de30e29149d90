"""What went wrong in an agent's games, told so that its author can put it right."""

from collections.abc import Callable

import numpy as np

from evaluate.arena.referee import Referee
from ptt_env.agent.answers import ILLEGAL, TIMEOUT, Answers, Fault
from ptt_env.agent.player import Player
from ptt_env.positions.base import Positions
from ptt_env.render.text import board_as_text
from ptt_support.records import Record

MOST_FAILURES = 5


class Failure(Record):
    """An example of one thing that goes wrong."""

    reason: str
    code: str  # the line of the agent's own code that failed, if one did
    board: str  # that it was asked about, drawn as text with the agent as X


def failure_of(fault: Fault, position: Positions | None = None) -> Failure:
    """Without a position, the agent failed to load."""
    reason = fault.reason
    if fault.kind == TIMEOUT:
        flag = "--load-time" if reason.endswith("to load") else "--move-time"
        reason += f"; {flag} sets the limit"
    if fault.kind == ILLEGAL and "position.legal" not in reason:
        reason += "; position.legal shows the moves that may be played"
    board = ""
    if position is not None:
        board = board_as_text(position.scene(0))
    return Failure(reason=reason, code=fault.code, board=board)


class RecordingReferee(Referee):
    """A referee that keeps one example of each thing that goes wrong."""

    def __init__(
        self, player: Player, move_time: float, on_question: Callable[[], None] = lambda: None
    ) -> None:
        super().__init__(player, forgiving=True, move_time=move_time)
        self._on_question = on_question
        self._examples: dict[tuple[str, str], Failure] = {}

    @property
    def failures(self) -> list[Failure]:
        if self.disqualified and not self._examples:
            return [failure_of(self.disqualified)]
        return list(self._examples.values())

    def end_trial(self) -> None:
        """Forget the trial's failures, unless they disqualified the agent.

        `ptt check` restarts an agent during its trial, but like grading never after it.
        """
        self.restarts = False
        if not self.disqualified:
            self._examples.clear()

    def ask(self, positions: Positions, rng: np.random.Generator) -> Answers:
        answers = super().ask(positions, rng)
        for row, fault in sorted(answers.faults.items()):
            # The rest of a reason tells of the board, and so differs every time.
            cause = fault.kind, fault.code or " ".join(fault.reason.split()[:3])
            if cause not in self._examples and len(self._examples) < MOST_FAILURES:
                asked = None if fault.unplayed else positions.select([row])
                self._examples[cause] = failure_of(fault, asked)
        return answers

    def request(self, positions: Positions, rng: np.random.Generator) -> Answers:
        self._on_question()
        return super().request(positions, rng)
