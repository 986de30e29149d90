"""What `ptt bench` hands to a learner: environments that count its samples and keep its track.

It lives here because it runs in the learner's process, where `train` may be the user's own module.
"""

import contextlib
import functools
import os
import signal
import sys
from collections.abc import Callable, Mapping, Sequence
from pathlib import Path
from typing import Any, NoReturn

import numpy as np

from ptt_env.agent.base import UNIFORM
from ptt_env.agent.player import Player
from ptt_env.bench.tracks import MODEL_BASED, SLACK, SOLVER_ASSISTED, TRACKS
from ptt_env.codes import Winner
from ptt_env.envs.arguments import Arguments, read_arguments
from ptt_env.envs.batch import Batch, Snapshot
from ptt_env.envs.reports import Frame
from ptt_env.envs.single import NoModel, TicTacToeEnv
from ptt_env.envs.stepping import MOVE, WINNER
from ptt_env.envs.vector import TicTacToeVectorEnv
from ptt_env.games import get_game
from ptt_env.grids.source import (
    BENCHMARK,
    TEST_SETS,
    GridSource,
    grid_source,
    grids_for,
    sample_grids,
)
from ptt_env.rules import dice
from ptt_env.rules.base import LIVE
from ptt_env.uses import IN_A_RUN, TEST_GRIDS, used
from ptt_support.arrays import Bytes, Ints
from ptt_support.errors import PttError

_PROGRESS_NOTES = 200  # in a whole run
_CHILD_REFUSED = getattr(signal, "SIGURG", None)  # it harms no process that does not expect it
_TEST_GRIDS = 1000  # in a test set
_COPIED = (
    "a copy of a task or of its envs, as in another process, cannot be counted; "
    "use task.make_vec for many games"
)
_ROUNDS_UP = (
    "; Stable-Baselines3 rounds up to whole rollouts, so ask learn() for n_steps × n_envs fewer"
)


def tell_the_run() -> None:
    """If this is a learner's child, have its run fail, which might else wait for it for ever."""
    run = int(os.environ.get(IN_A_RUN, os.getpid()))
    if run != os.getpid() and _CHILD_REFUSED:
        with contextlib.suppress(OSError):
            os.kill(run, _CHILD_REFUSED)


class Task:
    """`game` is what to learn, from at most `budget` samples. `samples` is how many were used.

    `lines` has a row of cells for each line that wins the game.
    """

    def __init__(
        self,
        game: str,
        seed: int,
        budget: int,
        track: str,
        is_control: bool = False,
        notes: str = "",
    ) -> None:
        self.game = game
        self.seed = seed
        self.budget = budget
        self.track = track
        self.lines = np.array(get_game(game).lines)
        self.is_control = is_control
        self.on_record: Callable[[Any, int], None] | None = None
        self._samples = 0
        self._next_check = 0  # the count of samples at which `_check` is due
        self._envs = 0
        self._notes = notes
        self._process = os.getpid()
        self.broken: PttError | None = None  # kept, since a learner might catch it

    @property
    def samples(self) -> int:
        return self._samples

    def make(self, **arguments: Any) -> TicTacToeEnv:
        return _Env(self, **arguments)

    def make_vec(self, num_envs: int = 1, **arguments: Any) -> TicTacToeVectorEnv:
        return _VectorEnv(self, num_envs=num_envs, **arguments)

    def make_sb3(self, n_envs: int = 1, *, seed: int | None = None, **arguments: Any) -> Any:
        from ptt_env.sb3 import TicTacToeVecEnv  # late, since it needs an extra

        render_mode = arguments.pop("render_mode", None)
        batch = CountedBatch(self, n_envs, self.game, read_arguments(arguments))
        env = TicTacToeVecEnv(batch, render_mode)
        env.action_space.seed(dice.key(self.seed, self._envs))
        if seed is not None:
            env.seed(seed)
        return env

    def record(self, agent: Any) -> None:
        """Add the agent's regret on validation grids to the run's learning curve."""
        if os.getpid() != self._process:
            self.fail(_COPIED)
        if self.on_record:
            self.on_record(agent, self._samples)

    def __getstate__(self) -> dict[str, Any]:
        """A saved model may hold a copy of it, but that copy can count nothing."""
        return vars(self) | {"_process": None, "_next_check": 0, "on_record": None}

    # The rest is for ptt's own learners and environments.

    def fail(self, cause: str) -> NoReturn:
        tell_the_run()
        self.broken = PttError(cause)
        raise self.broken

    def spend(self, samples: int) -> None:
        if self._samples + samples >= self._next_check:
            self._check(self._samples + samples)
        self._samples += samples

    def _check(self, total: int) -> None:
        """Check the budget and note the progress, which is too slow to do at every step."""
        limit = int(self.budget * (1 + SLACK))
        if total > limit:
            advice = _ROUNDS_UP if "stable_baselines3" in sys.modules else ""
            self.fail(
                f"this step would make {total:,} samples, but the budget is {self.budget:,}, "
                f"which a run may pass by {SLACK:.0%}{advice}"
            )
        if os.getpid() != self._process:
            self.fail(_COPIED)
        self._next_check = min(total + self.budget // _PROGRESS_NOTES, limit)
        if self._notes:
            with contextlib.suppress(OSError):  # it only shows progress
                Path(self._notes).write_text(str(total))

    def watch_children(self) -> None:
        """From now on, a child of this process that makes an env or steps one fails the run."""
        os.environ[IN_A_RUN] = str(self._process)
        if _CHILD_REFUSED:  # which Windows lacks, as it does `fork`
            signal.signal(_CHILD_REFUSED, lambda *_: self.broken or self.fail(_COPIED))
            os.register_at_fork(after_in_child=lambda: setattr(self, "_next_check", 0))

    def require_track(self, least: str, what: str) -> None:
        if TRACKS.index(self.track) < TRACKS.index(least):
            self.fail(f"{what} needs the track {least}, but this is {self.track}")

    def checked_grid(self, grid: Any) -> GridSource:
        source = grid_source(get_game(self.game), grid)
        if grid is not None:
            self.require_track(SOLVER_ASSISTED, "`grid`")
            if source.pool is not None and not self._test_grids.isdisjoint(map(bytes, source.pool)):
                self.fail("no track may train on a test set")
        return source

    @functools.cached_property
    def _test_grids(self) -> set[bytes]:
        game = get_game(self.game)
        was_used = TEST_GRIDS in used
        grids: set[bytes] = set()
        for name in TEST_SETS:
            if name == BENCHMARK and not game.benchmark:
                test_set = grids_for("test", game).take(0, _TEST_GRIDS)
            else:
                test_set = sample_grids(_TEST_GRIDS, name, game=game)
            grids.update(map(bytes, test_set))
        if not was_used:
            used.discard(TEST_GRIDS)  # the learner has not seen them
        return grids

    def number_an_env(self) -> int:
        self._envs += 1
        return self._envs


class CountedBatch(Batch):
    """A batch that charges its moves to a task, and refuses what the task's track forbids."""

    def __init__(
        self, task: Task, count: int, game: str, arguments: Arguments, *, self_play: bool = False
    ) -> None:
        self.task = task
        self.number = task.number_an_env()
        arguments.grid = task.checked_grid(arguments.grid)
        if arguments.feedback:
            task.require_track(SOLVER_ASSISTED, "`feedback`")
        super().__init__(count, game, arguments, self_play=self_play)

    def set_opponent(self, opponent: Any) -> None:
        super().set_opponent(opponent)
        if not self.opponents:
            return
        for player in self.opponents.agents:
            if player.is_shipped and player.hints.known_policy != UNIFORM:
                self.task.require_track(SOLVER_ASSISTED, f"the opponent {player}")
        self.opponents.on_question = self._count_replies

    def _count_replies(self, opponent: Player, moves: int) -> None:
        """The moves of an opponent that is the learner's own code are samples too."""
        if not opponent.is_shipped:
            self.task.spend(moves)

    def _seed_dice(self, rng: np.random.Generator, seeds: Sequence[int | None]) -> None:
        """All luck depends on the run's seed too, and a game without a seed gets one from it."""
        if not seeds:  # the generator was assigned, and stands for them
            seeds = rng.integers(2**62, size=self.count).tolist()
        mixed = [self._mixed_seed(row, seed) for row, seed in enumerate(seeds)]
        super()._seed_dice(np.random.default_rng(dice.key(*mixed)), mixed)

    def _mixed_seed(self, row: int, seed: int | None) -> int | None:
        if seed is not None:
            return dice.key("task", self.task.seed, int(seed))
        if self.seeded:
            return None
        return dice.key("task", self.task.seed, self.number, row)

    def run(self, commands: Bytes, actions: Ints, frame: Frame, kept: Any = None) -> Frame:
        if commands is self._all_move:
            moves = self._live
        else:
            moves = int(np.count_nonzero((commands == MOVE) & (self.slots["ending"] == LIVE)))
        self.task.spend(moves)
        Batch.run(self, commands, actions, frame, kept)
        if self.task.is_control:
            _pay_for_losing(frame)
        self._live: int = self.count - frame.over.tobytes().count(1)  # quicker than NumPy's count
        return frame

    def reset(self, rows: Ints, options: Mapping[str, Any] | None, frame: Frame) -> Frame:
        options = options or {}
        self.task.checked_grid(options.get("grid"))
        if options.get("board") is not None:
            self.task.require_track(MODEL_BASED, "setting a board")
        return super().reset(rows, options, frame)

    def set_state(self, snapshot: Snapshot) -> None:
        self.task.require_track(MODEL_BASED, "`set_state`")
        super().set_state(snapshot)


def _pay_for_losing(frame: Frame) -> None:
    np.subtract(0.0, frame.rewards, out=frame.rewards)  # never −0
    winners = frame.report[WINNER]
    decided = (winners == Winner.AGENT) | (winners == Winner.OPPONENT)
    winners[decided] = Winner.AGENT + Winner.OPPONENT - winners[decided]


class _OfTask:
    """Makes a Gymnasium env play a counted batch, seeded from the run's seed."""

    _batch: Any
    action_space: Any

    def __init__(self, task: Task, **arguments: Any) -> None:
        self._new_batch: Any = functools.partial(CountedBatch, task)
        super().__init__(game=task.game, **arguments)  # type: ignore[call-arg]
        key = dice.key(task.seed, self._batch.number)
        self.np_random = np.random.default_rng(key)
        self.action_space.seed(key)
        getattr(self, "single_action_space", self.action_space).seed(key + 1)


class _Env(_OfTask, TicTacToeEnv):
    @property
    def P(self) -> Any:
        if self._batch.task.track != SOLVER_ASSISTED:
            raise NoModel(f"P holds the whole game, so it needs the track {SOLVER_ASSISTED}")
        return super().P


class _VectorEnv(_OfTask, TicTacToeVectorEnv):
    pass
