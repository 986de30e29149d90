"""A player is an agent as ptt runs it: in this process or in another, behind one interface."""

import abc
import contextlib
import hashlib
from collections.abc import Iterator, Mapping
from types import MappingProxyType
from typing import Any, NamedTuple

import numpy as np

from ptt_env.agent.answers import Answers
from ptt_env.agent.base import Agent
from ptt_env.agent.origins import digest
from ptt_env.positions.base import Positions
from ptt_support.arrays import Floats
from ptt_support.settings import Option, Setting

EPSILON = Setting("epsilon", float, False, Option("the share of random moves", 0, 1), 0.0)


class Activity(NamedTuple):
    """What an agent was seen to do. Only one that has a process of its own can be watched."""

    uses: tuple[str, ...] = ()  # of `ptt_env.uses.USES`
    drew: bool = False  # from a generator of its own, since this was last asked


class Player(Agent):
    """Its answers are checked. `InProcessAgent` and `SubprocessAgent` are the two kinds."""

    epsilon = 0.0
    recipe = ""  # how it was made, for its fingerprint
    is_shipped = False  # whether ptt's own code is all that plays
    batched = True  # whether it answers a batch in one go
    remembers = False  # whether it must see one game at a time; `prepare` and its trial find out
    has_game_hook = False  # whether `begin_game` calls a method of the agent
    may_be_declared_exact = True  # since a function has no way to say so itself
    may_be_copied = False  # whether copies play just as it does, and gain by running on threads
    can_restart = False  # whether `restart` takes it back to how it was loaded
    # The digests, by path, of the files that it first read after its trial.
    late_files: Mapping[str, str] = MappingProxyType({})

    @abc.abstractmethod
    def _answer(
        self, positions: Positions, rng: np.random.Generator, forgiving: bool, move_time: float
    ) -> Answers:
        """The agent's own checked answers, before epsilon."""

    def answer(
        self,
        positions: Positions,
        rng: np.random.Generator,
        forgiving: bool = False,
        move_time: float = 0.0,
    ) -> Answers:
        """Checked answers, in which an illegal move is a fault of its own row only.

        If `forgiving`, so is an exception. With a `move_time`, a hang or a crash raises `Lost`.
        """
        answers = self._answer(positions, rng, forgiving, move_time)
        return self.with_random_moves(answers, positions)

    def with_random_moves(self, answers: Answers, positions: Positions) -> Answers:
        if not self.epsilon:
            return answers
        uniform = positions.legal / positions.legal.sum(axis=1, keepdims=True)
        mixed = (1 - self.epsilon) * answers.probabilities + self.epsilon * uniform
        mixed[list(answers.faults)] = 0
        return answers._replace(probabilities=mixed)

    def policy(self, positions: Positions, rng: np.random.Generator) -> Floats:
        return self.answer(positions, rng).require(str(self)).probabilities

    def add_epsilon(self, epsilon: Any) -> None:
        """Make this share of its moves random. That mixes probabilities, so it stays exact."""
        share = EPSILON.read(epsilon)
        self.epsilon += share * (1 - self.epsilon)
        self.hints = self.hints._replace(known_policy=None, greedy_table=None)

    def declare_exact(self) -> None:
        """Take the user's word that it makes no random draws, unless it is known to remember."""
        if self.may_be_declared_exact and not self.remembers:
            self.exact = True

    def note_memory(self) -> None:
        """An agent that remembers is not exact, whoever says so."""
        self.remembers = True
        self.exact = False
        self.may_be_copied = False

    def fingerprint(self) -> str:
        """What its stored games are filed under."""
        made_of = self.recipe, self.version, self.epsilon, sorted(map(digest, self.files))
        return hashlib.sha256(repr(made_of).encode()).hexdigest()[:16]

    def unwrapped(self) -> Agent:
        """The agent to show to a user: their own object, if this only runs it."""
        return self

    def identity(self) -> int:
        """Equal for players that ask one and the same object, and so would share its memory."""
        return id(self)

    def explain_move(self, position: Positions) -> dict[str, Any]:
        """What `ptt explain` adds for it: `keys` of JSON, other `scores`, `words`, a `program`."""
        return {}

    def load(self) -> None:
        """Load the agent's code, if that is not done yet. Raises `Lost`."""

    def begin_game(self) -> None:
        """Tell the agent that a game begins."""

    def restart(self) -> None:
        """Make the agent forget everything since it was loaded, if it `can_restart`."""

    def take_activity(self) -> Activity:
        """What the agent has done so far. The code and data that it has read join `files`."""
        return Activity()

    def take_log(self) -> bytes:
        """What the agent has printed since this was last asked, where that is collected."""
        return b""

    def memory_used(self) -> int:
        """The bytes that the agent takes outside this process."""
        return 0

    def pack(self, for_cluster: bool) -> None:
        """Get ready to be pickled for workers, which on a cluster need not share our disk."""

    @contextlib.contextmanager
    def unpacked(self) -> Iterator[None]:
        """For a worker: the player is ready to play inside this block, and closed after it."""
        with contextlib.closing(self):
            yield
