"""A referee asks one player for its moves, applies the time limit, and decides its forfeits."""

import contextlib
from collections.abc import Mapping
from typing import Any, NamedTuple

import numpy as np

from ptt_env.agent.answers import ILLEGAL, TIMEOUT, Answers, Fault, Lost
from ptt_env.agent.base import Agent
from ptt_env.agent.in_process import as_player
from ptt_env.positions.base import Positions

STRIKES = 2  # hangs or crashes in one duel, after which its other games are forfeited unplayed


class StartOver(Exception):
    """The duel is to be played again from its first game."""


class Exchange(NamedTuple):
    """One question to an agent, and its answer."""

    positions: Positions
    rng_state: Mapping[str, Any]  # when the agent was asked
    answers: Answers


class Referee:
    """An illegal move always forfeits its game. If the referee is `forgiving`, so does an error.

    With a `move_time`, so does a hang or a crash, which costs a new process and is a strike.
    Whatever is not forfeited is raised. With `restarts`, an agent with memory begins each duel as
    it was loaded.
    """

    def __init__(
        self, agent: Agent, forgiving: bool = False, move_time: float = 0.0, restarts: bool = False
    ) -> None:
        self.player = as_player(agent)
        self.forgiving = forgiving
        self.move_time = move_time
        self.restarts = restarts
        self.disqualified: Fault | None = None  # why it forfeits every game
        self.strikes: list[Fault] = []
        self.transcript: list[list[Exchange]] | None = None  # by game; filled while it is a list
        self._timeouts = 0
        self._games = 0

    @property
    def one_game_at_a_time(self) -> bool:
        return self.player.remembers or self.transcript is not None

    def begin_duel(self, games: int, is_replay: bool) -> None:
        """An agent's faults in one duel have no bearing on the next, unless it keeps hanging."""
        self.strikes = []
        self._row_by_row = self.one_game_at_a_time  # asking twice would disturb its memory
        self._may_start_over = self.one_game_at_a_time and not is_replay
        self._games += games
        if self.restarts and self.player.remembers:
            self.player.restart()

    def begin_game(self) -> None:
        self.player.begin_game()
        if self.transcript is not None:
            self.transcript.append([])

    def ask(self, positions: Positions, rng: np.random.Generator) -> Answers:
        """A position that the agent fails on comes back as a fault."""
        if not (self.disqualified or self._row_by_row):
            with contextlib.suppress(Lost):
                return self._ask_all_at_once(positions, rng)
            self._row_by_row = True  # which shows the games that are at fault
        probabilities = np.zeros(positions.legal.shape)
        faults = {}
        seconds = 0.0
        for row in range(len(positions)):
            answer = self._ask_one(positions.select([row]), rng)
            probabilities[row] = answer.probabilities[0]
            seconds += answer.seconds
            if answer.faults:
                faults[row] = answer.faults[0]
        return Answers(probabilities, faults, seconds)

    def request(self, positions: Positions, rng: np.random.Generator) -> Answers:
        """Ask once. Raises `Lost`."""
        answers = self.player.answer(positions, rng, self.forgiving, self.move_time)
        return answers if self.forgiving else answers.require(str(self.player), ILLEGAL)

    def _ask_all_at_once(self, positions: Positions, rng: np.random.Generator) -> Answers:
        rng_state = rng.bit_generator.state if self.move_time else {}
        try:
            return self.request(positions, rng)
        except Lost as lost:
            if not lost.was_killed:
                raise
        # Its process may have been killed from outside, which must leave no trace.
        rng.bit_generator.state = rng_state
        return self.request(positions, rng)

    def _ask_one(self, position: Positions, rng: np.random.Generator) -> Answers:
        no_move = np.zeros(position.legal.shape)
        if self.disqualified:
            return Answers(no_move, {0: self.disqualified.as_unplayed()})
        if len(self.strikes) >= STRIKES:
            return Answers(no_move, {0: self.strikes[-1].as_unplayed()})
        rng_state = {} if self.transcript is None else rng.bit_generator.state
        try:
            answers = self.request(position, rng)
        except Lost as lost:
            if lost.was_killed and self._may_start_over:
                raise StartOver from None
            self._strike(lost.fault)
            charged = self.move_time if lost.fault.kind == TIMEOUT else 0.0
            return Answers(no_move, {0: lost.fault}, charged)
        if self.transcript is not None:
            self.transcript[-1].append(Exchange(position, rng_state, answers))
        return answers

    def _strike(self, fault: Fault) -> None:
        self.strikes.append(fault)
        if fault.kind == TIMEOUT:
            self._timeouts += 1
        if self._timeouts > max(2 * STRIKES, self._games / 100):
            self.disqualified = Fault(TIMEOUT, f"{fault.reason} so often that it was asked no more")
