"""What stands for an agent in a duel: it applies time limits, counts strikes, calls forfeits."""

import contextlib
from collections.abc import Mapping
from typing import Any, NamedTuple

import numpy as np

from ptt_env.agent.answers import ERROR, ILLEGAL, TIMEOUT, Answers, Fault, checked
from ptt_env.agent.base import Agent, answer_each
from ptt_env.loading.process import Lost
from ptt_env.loading.user_code import fault_of
from ptt_env.positions.base import Positions

STRIKES = 2  # hangs or crashes in one duel, after which its other games are forfeited unplayed


class StartOver(Exception):
    """The duel is to be played again from its first game."""


class Exchange(NamedTuple):
    positions: Positions
    luck: Mapping[str, Any]  # the generator's state when the agent was asked
    answers: Answers


class Referee:
    """An illegal move always forfeits its game. If the referee is `forgiving`, so does an error.

    With a `move_time`, so does a guest's hang or crash, which costs a new process and is a strike.
    Whatever is not forfeited is raised.
    """

    def __init__(self, agent: Agent, forgiving: bool = False, move_time: float = 0.0) -> None:
        self.agent, self.forgiving, self.move_time = agent, forgiving, move_time
        self.out: Fault | None = None  # why it forfeits every game
        self.reloads = False  # whether a guest with memory gets a new process for each duel
        self.transcript: list[list[Exchange]] | None = None  # by game; filled while it is a list
        self._timeouts = self._games = 0

    def begin_duel(self, games: int, is_replay: bool) -> None:
        """What befalls a guest in one duel has no bearing on the next, but for constant hanging."""
        self.strikes: list[Fault] = []
        self.one_game_at_a_time = self.agent.remembers or self.transcript is not None
        self._one_by_one = self.one_game_at_a_time  # asking twice would disturb its memory
        self._may_start_over = self.one_game_at_a_time and not is_replay
        self._games += games
        if self.reloads and self.agent.remembers:
            self.agent.close()

    def begin_game(self) -> None:
        if self.one_game_at_a_time:
            self.agent.begin_game()
        if self.transcript is not None:
            self.transcript.append([])

    def ask(self, positions: Positions, rng: np.random.Generator) -> Answers:
        """A position that the agent fails on comes back as a fault."""
        if not (self.out or self._one_by_one):
            before = rng.bit_generator.state if self.move_time else {}
            try:
                return self.request(positions, rng)
            except Lost as lost:
                if lost.was_killed:  # perhaps from outside, which must leave no trace
                    rng.bit_generator.state = before
                    with contextlib.suppress(Lost):
                        return self.request(positions, rng)
                self._one_by_one = True  # which shows the games that are at fault
        probabilities, faults, seconds = np.zeros(positions.legal.shape), {}, 0.0
        for row in range(len(positions)):
            if self.out or len(self.strikes) >= STRIKES:
                faults[row] = self.out or self.strikes[-1]
                continue
            try:
                answer = self._noted(positions.select([row]), rng)
            except Lost as lost:
                if lost.was_killed and self._may_start_over:
                    raise StartOver from None
                answer = Answers(probabilities[:1] * 0, {0: lost.fault}, self._strike(lost.fault))
            probabilities[row], seconds = answer.probabilities[0], seconds + answer.seconds
            if answer.faults:
                faults[row] = answer.faults[0]
        return Answers(probabilities, faults, seconds)

    def request(self, positions: Positions, rng: np.random.Generator) -> Answers:
        """Ask once. Raises `Lost`."""
        agent = self.agent
        if not self.forgiving:
            return agent.try_policy(positions, rng).require(str(agent), ILLEGAL)
        if not agent.guest:
            answers = answer_each(agent, positions, rng, fault_of)
            return checked(answers, positions, positions.legal, str(agent))
        agent.guest.move_time = self.move_time
        try:
            return agent.try_policy(positions, rng)
        finally:
            agent.guest.move_time = None

    def _noted(self, position: Positions, rng: np.random.Generator) -> Answers:
        if self.transcript is None:
            return self.request(position, rng)
        exchange = Exchange(position, rng.bit_generator.state, self.request(position, rng))
        self.transcript[-1].append(exchange)
        return exchange.answers

    def _strike(self, fault: Fault) -> float:
        """Count a hang or a crash, and return the seconds that it is charged."""
        self.strikes.append(fault)
        self._timeouts += fault.kind == TIMEOUT
        if self._timeouts > max(2 * STRIKES, self._games / 100):
            self.out = Fault(TIMEOUT, f"{fault.reason} so often that it was asked no more")
        return self.move_time * (fault.kind != ERROR)
