"""The rules of conduct for other people's agents in a duel: time limits, strikes and forfeits."""

import abc
import contextlib

import numpy as np

from ptt_env.agent import Agent
from ptt_env.epsilon import with_random_moves
from ptt_env.errors import AgentError
from ptt_env.games import Game
from ptt_env.guests.answering import answer_each, checked
from ptt_env.guests.host import Guest
from ptt_env.guests.messages import ERROR, TIMEOUT, Answers, Fault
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


class Catcher(Guard):
    """Stands in for an agent that another package registers, which runs in this process."""

    def __init__(self, agent: Agent) -> None:
        self.agent, self.name = agent, str(agent)
        self.exact, self.detail, self.files = agent.exact, agent.detail, agent.files

    def policy(self, positions: Positions, rng: np.random.Generator) -> Floats:
        probabilities, faults, _ = self.try_policy(positions, rng)
        if faults:
            raise AgentError(f"{self}: {next(iter(faults.values())).reason}")
        return probabilities

    def try_policy(self, positions: Positions, rng: np.random.Generator) -> Answers:
        return checked(answer_each(self.agent, positions, rng), positions, str(self))


class Referee(Guard):
    """Stands in for one guest. A strike is a hang or a crash, which costs a new process."""

    def __init__(self, guest: Guest, move_time: float) -> None:
        self.guest, self.move_time, self.name = guest, move_time, str(guest)
        self.reloads = True  # whether a guest with memory gets a new process for each duel
        self.epsilon = 0.0  # the share of its moves that are made at random
        self._timeouts = self._games = 0
        self.begin_duel(0, False)

    def prepare(self, game: Game) -> None:
        self.guest.prepare(game)

    def policy(self, positions: Positions, rng: np.random.Generator) -> Floats:
        return with_random_moves(self.guest.policy(positions, rng), positions, self.epsilon)

    def close(self) -> None:
        self.guest.close()

    def begin_duel(self, games: int, is_replay: bool) -> None:
        """What befalls a guest in one duel has no bearing on the next, but for constant hanging."""
        self.strikes: list[Fault] = []
        self._one_by_one = self.has_memory  # asking twice would disturb its memory
        self._may_start_over = self.has_memory and not is_replay
        self._games += games
        if self.has_memory and self.reloads:
            self.guest.close()

    def begin_game(self) -> None:
        self.guest.starts_a_game = self.has_memory

    def try_policy(self, positions: Positions, rng: np.random.Generator) -> Answers:
        answers = self._ask(positions, rng)
        mixed = with_random_moves(answers.probabilities, positions, self.epsilon)
        return answers._replace(probabilities=mixed)

    def _ask(self, positions: Positions, rng: np.random.Generator) -> Answers:
        if not (self.out or self._one_by_one):
            before = rng.bit_generator.state
            try:
                return self.guest.request(positions, rng, self.move_time)
            except Lost as lost:
                if lost.was_killed:  # perhaps from outside, which must leave no trace
                    rng.bit_generator.state = before
                    with contextlib.suppress(Lost):
                        return self.guest.request(positions, rng, self.move_time)
                self._one_by_one = True  # which shows the games that are at fault
        probabilities, faults, seconds = np.zeros(positions.legal.shape), {}, 0.0
        for row in range(len(positions)):
            if self.out or len(self.strikes) >= STRIKES:
                faults[row] = self.out or self.strikes[-1]
                continue
            try:
                answer = self.guest.request(positions.select(np.array([row])), rng, self.move_time)
            except Lost as lost:
                if lost.was_killed and self._may_start_over:
                    raise StartOver from None
                answer = Answers(probabilities[:1] * 0, {0: lost.fault}, self._strike(lost.fault))
            probabilities[row], seconds = answer.probabilities[0], seconds + answer.seconds
            if answer.faults:
                faults[row] = answer.faults[0]
        return Answers(probabilities, faults, seconds)

    def _strike(self, fault: Fault) -> float:
        """Count a hang or a crash, and return the seconds that it is charged."""
        self.strikes.append(fault)
        self._timeouts += fault.kind == TIMEOUT
        if self._timeouts > max(2 * STRIKES, self._games / 100):
            self.out = Fault(TIMEOUT, f"{fault.reason} so often that it was asked no more")
        return self.move_time * (fault.kind != ERROR)
