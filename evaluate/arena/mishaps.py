"""What went wrong in an agent's games, told so that its author can put it right."""

from collections.abc import Callable

import numpy as np

from evaluate.arena.referee import Referee
from ptt_env.agent.answers import ILLEGAL, TIMEOUT, Answers, Fault
from ptt_env.agent.base import Agent
from ptt_env.positions.base import Positions
from ptt_env.render.scene import Scene
from ptt_env.render.text import board_as_text
from ptt_support.records import Record

MOST_MISHAPS = 5


class Mishap(Record):
    reason: str
    code: str  # the line of the agent's own code that failed, if one did
    board: str  # that it was asked about, drawn as text with the agent as X


def mishap_of(fault: Fault, position: Positions | None = None) -> Mishap:
    """Without a position, it failed to load."""
    reason, board = fault.reason, ""
    if fault.kind == TIMEOUT:
        flag = "--load-time" if reason.endswith("to load") else "--move-time"
        reason += f"; {flag} sets the limit"
    if fault.kind == ILLEGAL and "position.legal" not in reason:
        reason += "; position.legal shows the moves that may be played"
    if position is not None:
        grid = position.grids[position.grid_index[0]]
        board = board_as_text(Scene(position.game, position.state(0), grid))
    return Mishap(reason=reason, code=fault.code, board=board)


class NotingReferee(Referee):
    """A guest's referee that keeps one example of each thing that goes wrong."""

    def __init__(self, agent: Agent, move_time: float, beat: Callable[[], None] = lambda: None):
        super().__init__(agent, True, move_time)
        self._beat = beat  # called with each question
        self._examples: dict[tuple[str, ...], Mishap] = {}

    @property
    def mishaps(self) -> list[Mishap]:
        return list(self._examples.values()) or ([mishap_of(self.out)] if self.out else [])

    def end_trial(self) -> None:
        """From now on it keeps its process. The trial's mishaps count only if they put it out."""
        self.reloads = False
        if not self.out:
            self._examples.clear()

    def ask(self, positions: Positions, rng: np.random.Generator) -> Answers:
        answers = super().ask(positions, rng)
        for row, fault in sorted(answers.faults.items()):
            # The rest of a reason tells of the board, and so differs every time.
            cause = fault.kind, fault.code or " ".join(fault.reason.split()[:3])
            if cause not in self._examples and len(self._examples) < MOST_MISHAPS:
                self._examples[cause] = mishap_of(fault, positions.select([row]))
        return answers

    def request(self, positions: Positions, rng: np.random.Generator) -> Answers:
        self._beat()
        return super().request(positions, rng)
