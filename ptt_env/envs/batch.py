"""A batch of games against one opponent: all that the adapters share but their calling rules."""

import copy
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np
from gymnasium.error import ResetNeeded

from ptt_env.agent import choose
from ptt_env.baselines import Optimal, Random
from ptt_env.encoding import Encoding
from ptt_env.envs import stepping
from ptt_env.envs.stepping import (
    AGENT,
    COIN,
    LOOK,
    MOVE,
    NEW_BOARD,
    NEW_GRID,
    OPPONENT,
    RESTART,
    WAIT,
    step_slots,
)
from ptt_env.games import get_game
from ptt_env.grids.samplers import NO_SAMPLER
from ptt_env.grids.source import grid_source
from ptt_env.match import read_action, require_legal
from ptt_env.positions import Positions
from ptt_env.registry import make_agent
from ptt_env.render.modes import RENDER_MODES, render
from ptt_env.render.scene import Move, Scene
from ptt_env.rules.base import LIVE
from ptt_env.rules.moves import FEATURES
from ptt_env.solver.grid_batch import GridBatch
from ptt_support.arrays import Bools, Bytes, Floats, Floats32, Ints
from ptt_support.compiled import BoundKernel
from ptt_support.errors import PttError
from ptt_support.memory import require_memory
from ptt_support.settings import read_choice, read_count

STARTERS = {"random": COIN, "agent": AGENT, "opponent": OPPONENT}
SHARED_POOL = 4096  # a larger pool is dealt by copying, lest all of it be solved and kept


class NotPlaying(PttError, ResetNeeded):
    """A step before a reset, or after the end."""


class Frame(NamedTuple):
    """What a step shows of each game."""

    observations: Floats32  # (count, cells * 6)
    masks: Bytes  # (count, cells)
    report: Bytes  # (MOVE_KEYS and ENDING, count)


@dataclass(frozen=True, eq=False)
class Snapshot:
    """What `get_state` returns. Its fields are private."""

    kind: tuple[str, str, int]
    slots: stepping.Slots
    grids: Floats
    rng: Mapping[str, Any]


class Batch:
    def __init__(
        self,
        count: int,
        game: str = "probabilistic",
        *,
        opponent: Any = "random",
        first: str = "random",
        grid: Any = None,
        illegal: str = "lose",
        observation: str = "flat",
        render_mode: str | None = None,
        rule: str = "standard",
        version: int = 0,
    ) -> None:
        self.version = version
        self.count = count = read_count(count, "num_envs")
        if count < 1:
            raise PttError(f"num_envs must be at least 1, not {count}")
        self.game = get_game(game, rule)
        self.encoding = Encoding(self.game, observation)
        self.raises = read_choice(illegal, ("lose", "raise"), "illegal") == "raise"
        self.render_mode = render_mode and read_choice(render_mode, RENDER_MODES, "render_mode")
        self.source = grid_source(self.game, grid)
        require_memory(count * self.game.cells * 100, f"{count:,} environments")
        pool = self.source.pool
        shared = pool if pool is not None and len(pool) <= SHARED_POOL else None
        self.deals_itself = bool(self.source.sampler) or shared is not None
        grids = np.zeros((count + (0 if shared is None else len(shared)), self.game.cells, 3))
        if shared is not None:
            grids[count:] = shared
        self.grid_batch = GridBatch(self.game, grids)
        self.slots = np.zeros(count, stepping.slot_type(self.game.start))
        starter = STARTERS[read_choice(first, STARTERS, "first")]
        self.settings = np.array([starter, len(grids) - count, 0], np.int64)
        self._all_move, self._no_actions = np.full(count, MOVE, np.int8), np.zeros(count, np.int64)
        self.started = self.seeded = False
        self.rng = np.random.default_rng()
        self.set_opponent(opponent)

    def set_opponent(self, opponent: Any) -> None:
        agent = make_agent(opponent)
        agent.prepare(self.game)
        if isinstance(agent, Optimal):
            self.grid_batch.require_room()
        self.opponent = agent
        self.settings[stepping.RANDOM_REPLY] = type(agent) is Random

    def seed(self, rng: np.random.Generator, seeds: Sequence[int | None]) -> None:
        """Give each game the dice of its seed. Games without one go on with the dice they have."""
        self.rng = rng
        if not self.seeded:
            self.slots["stream"][:, 0] = rng.integers(2**63, size=self.count)
        rows = [row for row, seed in enumerate(seeds) if seed is not None]
        self.slots["stream"][rows, 0] = [_scramble(seeds[row]) for row in rows]
        self.seeded = True

    def new_frame(self) -> Frame:
        return Frame(
            np.empty((self.count, self.game.cells * FEATURES), np.float32),
            np.empty((self.count, self.game.cells), np.int8),
            np.empty((stepping.ENDING + 1, self.count), np.int8),
        )

    def bind(self, commands: Bytes, actions: Ints, frame: Frame) -> BoundKernel:
        """A quicker `run` for a caller that passes these same arrays every time."""
        return BoundKernel(step_slots, *self._arguments(commands, actions, frame))

    def _arguments(self, commands: Bytes, actions: Ints, frame: Frame) -> tuple[Any, ...]:
        dealing = self.grid_batch.grids, self.settings, self.source.sampler or NO_SAMPLER
        return self.game.start, self.slots, *dealing, commands, actions, *frame

    def run(
        self, commands: Bytes, actions: Ints, frame: Frame, bound: BoundKernel | None = None
    ) -> Frame:
        """Carry out the commands, let the opponent answer, and fill `frame`."""
        if not self.deals_itself:
            restarts = (commands == MOVE) & (self.slots["ending"] != LIVE)
            rows = np.flatnonzero(restarts | (commands == RESTART) | (commands == NEW_GRID))
            if len(rows):
                self.grid_batch.grids[rows] = self.source.draw(self.rng, len(rows))
        if bound.call() if bound else step_slots(*self._arguments(commands, actions, frame)):
            self.started = False  # and so it stays if the opponent fails
            self._reply(frame)
        self.started = True
        return frame

    def step(self, actions: Ints, frame: Frame) -> Frame:
        """Play a checked action in every game."""
        return self.run(self._all_move, actions, frame)

    def _command(self, command: int, rows: Ints, frame: Frame) -> Frame:
        """Give these rows a command that needs no action, and show all games."""
        commands = np.full(self.count, LOOK, np.int8)
        commands[rows] = command
        return self.run(commands, self._no_actions, frame)

    def _reply(self, frame: Frame) -> None:
        slots = self.slots
        self.grid_batch.changed(np.flatnonzero(slots["dealt"]))
        slots["dealt"] = False
        rows = np.flatnonzero(waiting := slots["turn"] == OPPONENT)
        positions = Positions(slots["state"][rows], self.grid_batch, slots["grid"][rows])
        actions = np.zeros(self.count, np.int64)
        actions[rows] = choose(self.opponent, positions, self.rng)
        self.run(np.where(waiting, np.int8(MOVE), np.int8(WAIT)), actions, frame)

    def reset(self, rows: Ints, options: Mapping[str, Any] | None, frame: Frame) -> Frame:
        """Start these games anew. Other options than `grid` and `board` are ignored."""
        grid, board = ((options or {}).get(key) for key in ("grid", "board"))
        state = None if board is None else self.game.read_board(board)
        if grid is not None:
            self._place(rows, grid_source(self.game, grid).draw(self.rng, len(rows)))
        if state is None:
            return self._command(RESTART if grid is None else NEW_BOARD, rows, frame)
        for field, value in (("turn", AGENT), ("ending", LIVE), ("last_mover", -1)):
            self.slots[field][rows] = value
        self.slots["state"][rows], self.slots["moves"][rows] = state, -1
        return self._command(NEW_GRID if grid is None else LOOK, rows, frame)

    def restart(self, chosen: Bools, frame: Frame) -> None:
        """Start the chosen games anew, and update their rows of `frame`."""
        self.run(np.where(chosen, np.int8(RESTART), np.int8(WAIT)), self._no_actions, frame)

    def masks(self) -> Bools:
        self.require_started()
        slots = self.slots
        legal = Positions(slots["state"].copy(), self.grid_batch, slots["grid"]).legal
        return legal | (slots["ending"] != LIVE)[:, None]  # type: ignore[no-any-return]

    def _place(self, rows: Ints, grids: Floats) -> None:
        self.grid_batch.grids[rows] = grids
        self.slots["grid"][rows], self.slots["dealt"][rows] = rows, True

    def look(self) -> Frame:
        self.require_started()
        return self.run(np.full(self.count, LOOK, np.int8), self._no_actions, self.new_frame())

    def require_started(self) -> None:
        if not self.started:
            raise NotPlaying("no game is in play: call reset() first")

    def read_actions(self, actions: Any) -> Ints:
        """One action a game, checked for the kernel. Those of finished games are ignored."""
        self.require_started()
        try:
            array = np.asarray(actions)
        except ValueError:
            array = np.asarray(None)
        if array.shape != (self.count,) or array.dtype.kind not in "iu":
            raise PttError(
                f"actions must be integers of shape ({self.count},), "
                f"not {array.dtype} of shape {array.shape}"
            )
        checked: Ints = np.require(array, np.int64, ["C", "W"])
        if checked.view(np.uint64).max() >= self.game.cells:
            checked = np.where(self.slots["ending"] == LIVE, checked, 0)
            for row in np.flatnonzero(checked.view(np.uint64) >= self.game.cells)[:1]:
                self.require_legal(int(row), int(array[row]))
        if self.raises:
            for row in np.flatnonzero(~self.masks()[np.arange(self.count), checked])[:1]:
                self.require_legal(int(row), int(checked[row]))
        return checked

    def require_legal(self, row: int, action: int) -> None:
        """Raise for an action that is out of range or against the rules."""
        try:
            state = self.game.start.load(self.slots["state"][row].tolist())
            require_legal(self.game, state, read_action(action, self.game.cells))
        except PttError as error:
            where = f"env {row}: " if self.count > 1 else ""
            raise type(error)(f"{where}action {action} is illegal: {error}") from None

    def get_state(self) -> Snapshot:
        self.require_started()
        grids = self.grid_batch.grids[self.slots["grid"]]
        return Snapshot(self._kind, self.slots.copy(), grids, self.rng.bit_generator.state)

    def set_state(self, snapshot: Snapshot) -> None:
        if not isinstance(snapshot, Snapshot) or snapshot.kind != self._kind:
            raise PttError("this is not a state from get_state() of the same game, rule and size")
        own = self.grid_batch.grids[: self.count]
        self.grid_batch.changed(np.flatnonzero(self.slots["dealt"]))
        same = (own == snapshot.grids).all(axis=(1, 2))  # a search keeps its grid's solution
        self.slots[:] = snapshot.slots
        self._place(np.arange(self.count), snapshot.grids)
        self.slots["dealt"] = ~same
        self.rng.bit_generator.state = copy.deepcopy(snapshot.rng)
        self.started = self.seeded = True

    @property
    def _kind(self) -> tuple[str, str, int]:
        return self.game.name, self.game.rule, self.count

    def render(self, row: int) -> Any:
        """One game in the render mode. The agent is x."""
        if self.render_mode is None:
            return None
        self.require_started()
        slot = self.slots[row]
        moves, last = slot["moves"].reshape(2, 2).tolist(), int(slot["last_mover"])
        sides = [] if last < 0 else [last] if slot["ending"] != LIVE else [1 - last, last]
        scene = Scene(
            self.game,
            self.game.start.load(slot["state"].tolist()),
            self.grid_batch.grids[slot["grid"]],
            moves=tuple(Move("xo"[side], *moves[side]) for side in sides if moves[side][0] >= 0),
        )
        return render(scene, self.render_mode)


def _scramble(seed: Any) -> int:
    """Spread neighbouring seeds far apart in the stream."""
    bits = int(seed)
    return (bits ^ bits >> 64) * 0xD1342543DE82EF95 % 2**64
