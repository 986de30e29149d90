"""What every algorithm provides: its settings, and a trainer that can stop and go on."""

import abc
import contextlib
import math
import pkgutil
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Annotated, ClassVar, NamedTuple

import numpy as np

from evaluate.analysis.curves import SAMPLES, Point
from evaluate.flags import GameFlags
from ptt_env.agent.base import Agent
from ptt_env.agent.in_process import as_player
from ptt_env.agent.memory import has_memory
from ptt_env.grids.samplers import SAMPLERS
from ptt_env.grids.source import TEST_SETS, GridSource, grids_for
from ptt_env.loading.registry import make_agent
from ptt_env.rules import dice
from ptt_support.arrays import Floats, Stream
from ptt_support.errors import PttError, require_extra
from ptt_support.folders import FolderFlags
from ptt_support.settings import Option
from ptt_support.storage import Arrays

# When the curve gets a point: after 100, 200, 300, 500, 1,000 episodes and so on.
_MEASUREMENTS: list[int] = [step * 10**power for power in range(2, 20) for step in (1, 2, 3, 5)]


class Length(NamedTuple):
    """The setting that ends the training, and its value."""

    unit: str
    total: int


@dataclass(frozen=True, kw_only=True)
class RunConfig(FolderFlags, GameFlags):
    algorithm: ClassVar[str]
    unit: ClassVar[str]  # the setting that says how long to train, unless `samples` does
    about: ClassVar[str]  # for the scoreboard
    track: ClassVar[str]  # the first track of the benchmark that allows it
    may_change: ClassVar[tuple[str, ...]] = ()  # on resuming, beside the unit
    trained_by: ClassVar[str]  # "module:Class", imported once the modules that it `needs` are there
    needs: ClassVar[tuple[str, ...]]

    grid: Annotated[str | None, Option(f"a sampler ({', '.join(SAMPLERS)}) or a grid file")] = None
    grids: Annotated[int | None, Option("train on a pool of only this many grids", low=1)] = None
    samples: Annotated[
        int | None, Option("train for this many of the learner's moves, in either seat", low=1)
    ] = None

    @property
    def length(self) -> Length:
        if self.samples:
            return Length(SAMPLES, self.samples)
        return Length(self.unit, getattr(self, self.unit))

    def trainer(self) -> "Trainer":
        require_extra("ppo", *self.needs)
        return pkgutil.resolve_name(self.trained_by)(self)  # type: ignore[no-any-return]

    def source(self) -> GridSource:
        """The grids to train on."""
        if self.grid in TEST_SETS:
            raise PttError("the benchmark is never trained on; use --grid abraham for its like")
        return grids_for("training", self.get_game(), self.grid, self.grids, self.seed)

    def opponents(self) -> list[Agent | None]:
        """The opponents, ready to play. None stands for the learner itself."""
        given = vars(self)["opponent"]
        specs = [given] if isinstance(given, str) else given
        agents = [None if spec == "self" else make_agent(spec) for spec in specs]
        for agent in filter(None, agents):
            player = as_player(agent)
            player.prepare(self.get_game())
            if has_memory(player, self.get_game()):
                raise PttError(
                    f"the opponent {agent} remembers its game, but training plays many at once; "
                    "give one that looks only at the position"
                )
        return agents


class Trainer(abc.ABC):
    """One algorithm's state."""

    config: RunConfig
    source: GridSource
    opponents: Sequence[Agent | None]
    done: int = 0  # in the config's unit
    samples: int = 0
    first_measurement = 100  # after the one at the very start

    @abc.abstractmethod
    def advance(self, until: int) -> None:
        """Train for a moment, toward `until`."""

    @abc.abstractmethod
    def agent(self) -> Agent: ...

    @abc.abstractmethod
    def weights(self) -> Arrays:
        """What the agent needs in order to play."""

    @abc.abstractmethod
    def checkpoint(self) -> Arrays:
        """What training needs in order to go on."""

    @abc.abstractmethod
    def restore(self, arrays: Arrays, done: int) -> None: ...

    def pay_for_losing(self) -> None:
        """For the control run of `ptt bench`, which only a model-free trainer has."""
        raise NotImplementedError

    @property
    def progress(self) -> int:
        """How much of the config's `length` is done."""
        return self.samples if self.config.samples else self.done

    @property
    def share_left(self) -> float:
        return 1 - self.progress / self.config.length.total

    @property
    def episodes_left(self) -> int:
        """Toward a number of samples, only as many as are sure to fit, but at least one."""
        left = self.config.length.total - self.progress
        if self.config.samples:
            return math.ceil(left / (2 * self.source.cells))
        return left

    @property
    def is_finished(self) -> bool:
        return self.share_left <= 0

    def next_measurement(self) -> int:
        """The value of `done` at which the curve gets its next point."""
        earliest = max(self.done + 1, self.first_measurement)
        return min(mark for mark in _MEASUREMENTS if mark >= earliest)

    def deal(self, first: int, count: int) -> tuple[Floats, Stream]:
        """The grids and dice of some episodes, which depend only on the seed and their numbers."""
        streams = np.empty((count, 1), np.uint64)
        dice.start_streams(streams, dice.key(self.config.seed, self.config.algorithm), first)
        return self.source.take(first, count), streams

    @contextlib.contextmanager
    def logging_in(self, folder: Path) -> Iterator[None]:
        yield

    def log(self, point: Point) -> None:  # noqa: B027 (optional)
        """Note a new point of the curve."""


def files_of(opponents: Sequence[Agent | None]) -> list[Path]:
    return [file for agent in filter(None, opponents) for file in agent.files]
