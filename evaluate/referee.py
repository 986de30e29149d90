"""The rules of conduct for a user's agent in a duel: time limits, strikes and forfeits."""

import abc

import numpy as np

from ptt_env.agent import Agent
from ptt_env.games import Game
from ptt_env.guests.host import Answers, Guest
from ptt_env.guests.messages import ERROR, TIMEOUT, Fault
from ptt_env.guests.process import Lost
from ptt_env.positions import Positions
from ptt_support.arrays import Floats

STRIKES = 2  # hangs or crashes in one duel, after which its other games are forfeited unplayed


class StartOver(Exception):
    """The duel is to be played again from its first game."""


class Guard(Agent):
    """Stands in for an agent whose faults forfeit its games and do not end the tournament."""

    out: Fault | None = None  # why it forfeits every game
    has_memory = False  # if so, it is shown one game at a time

    def begin_duel(self, games: int, is_replay: bool) -> None: ...

    def begin_game(self) -> None: ...

    @abc.abstractmethod
    def try_policy(self, positions: Positions, rng: np.random.Generator) -> Answers:
        """A position that the agent fails on comes back as a fault."""


class Referee(Guard):
    """Stands in for one guest. A strike is a hang or a crash, which costs a new process."""

    def __init__(self, guest: Guest, move_time: float) -> None:
        self.guest, self.move_time, self.name = guest, move_time, str(guest)
        self.out: Fault | None = None  # why the guest forfeits every game
        self._timeouts = self._games = 0
        self.begin_duel(0, False)

    def prepare(self, game: Game) -> None:
        self.guest.prepare(game)

    def policy(self, positions: Positions, rng: np.random.Generator) -> Floats:
        return self.guest.policy(positions, rng)

    def begin_duel(self, games: int, is_replay: bool) -> None:
        """What befalls a guest in one duel has no bearing on the next, but for constant hanging."""
        self.strikes: list[Fault] = []
        self._one_by_one = False
        self._games += games

    def try_policy(self, positions: Positions, rng: np.random.Generator) -> Answers:
        """Never raises: a position that the guest fails on comes back as a fault."""
        if not (self.out or self._one_by_one):
            try:
                return self.guest.request(positions, rng, self.move_time)
            except Lost:  # asking again, a position at a time, shows which games are at fault
                self._one_by_one = True
        probabilities, faults, seconds = np.zeros(positions.legal.shape), {}, 0.0
        for row in range(len(positions)):
            if self.out or len(self.strikes) >= STRIKES:
                faults[row] = self.out or self.strikes[-1]
                continue
            try:
                answer = self.guest.request(positions.select(np.array([row])), rng, self.move_time)
            except Lost as lost:
                answer = probabilities[:1] * 0, {0: lost.fault}, self._strike(lost.fault)
            probabilities[row], seconds = answer[0][0], seconds + answer[2]
            if answer[1]:
                faults[row] = answer[1][0]
        return probabilities, faults, seconds

    def _strike(self, fault: Fault) -> float:
        """Count a hang or a crash, and return the seconds that it is charged."""
        self.strikes.append(fault)
        self._timeouts += fault.kind == TIMEOUT
        if self._timeouts > max(2 * STRIKES, self._games / 100):
            self.out = Fault(TIMEOUT, f"{fault.reason} so often that it was asked no more")
        return self.move_time * (fault.kind != ERROR)
