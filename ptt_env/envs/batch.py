"""A batch of games: all that the adapters share but their calling rules."""

import copy
import sys
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from gymnasium.error import ResetNeeded

from ptt_env.agent.memory import has_memory
from ptt_env.envs import matches, stepping
from ptt_env.envs.arguments import USUAL, Arguments
from ptt_env.envs.dealer import Dealer
from ptt_env.envs.encoding import Encoding
from ptt_env.envs.feedback import Feedback
from ptt_env.envs.greedy import greedy_replies
from ptt_env.envs.opponents import Opponents
from ptt_env.envs.reports import Frame, new_frame
from ptt_env.envs.stepping import (
    AGENT,
    LOOK,
    MOVE,
    NEW_BOARD,
    NEW_GRID,
    RESTART,
    WAIT,
    gather_waiting,
    step_slots,
)
from ptt_env.games import get_game
from ptt_env.grids.samplers import NO_SAMPLER
from ptt_env.grids.source import grid_source
from ptt_env.positions.base import Positions
from ptt_env.rules.base import LIVE
from ptt_env.rules.dice import scramble
from ptt_support.arrays import Bools, Bytes, Floats, Ints
from ptt_support.compiled import TypedKernel
from ptt_support.errors import PttError
from ptt_support.memory import require_memory
from ptt_support.settings import read_count

# Python's audit event for a new env of any kind. Its one argument is what plays the games.
NEW_ENV_EVENT = "ptt_env.new_env"
UNKNOWN_SEED = -1  # as Gymnasium marks it


class NotPlaying(PttError, ResetNeeded):
    """A step before a reset, or after the end."""


@dataclass(frozen=True, eq=False)
class Snapshot:
    """What `get_state` returns. Its fields are private."""

    kind: tuple[str, str, int]
    slots: stepping.Slots
    grids: Floats
    rng: Mapping[str, Any]
    self_play: bool = False
    draws: Floats | None = None
    lengths: Ints | None = None
    losses: Floats | None = None
    match: tuple[int, bool] = (0, False)


class Batch:
    """Games that one kernel steps. With `self_play` the caller moves for both sides."""

    def __init__(
        self, count: int, game: str, arguments: Arguments, *, self_play: bool = False
    ) -> None:
        sys.audit(NEW_ENV_EVENT, self)
        count = read_count(count, "num_envs")
        if count < 1:
            raise PttError(f"num_envs must be at least 1, not {count}")
        self.count = count
        self.game = get_game(game, arguments.rule)
        arguments.require_fit_for(self.game)
        self.match_length = arguments.games or self.game.match_length  # 0 for single games
        self._latest = arguments.evidence == "latest"
        most_evidence = matches.MOST_LATEST if self._latest else 1
        self.encoding = Encoding(self.game, arguments.observation, most_evidence)
        self.self_play = self_play
        self.raises = arguments.illegal == "raise"
        self.step_limit = arguments.max_episode_steps
        require_memory(count * self.game.cells * 100, f"{count:,} environments")
        self.dealer = Dealer(self.game, arguments.grid, count, arguments.threads)
        self.feedback = Feedback(self.dealer) if arguments.feedback else None

        if self.match_length:
            self.slots = np.zeros(count, matches.match_slot_type(self.game))
            self._step_slots = TypedKernel(matches.step_matches)
            self._kernel_table = matches.blind_replies(self.game)
            extra_keys = ["game"]
        else:
            self.slots = np.zeros(count, stepping.slot_type(self.game.start))
            self._step_slots = TypedKernel(step_slots)
            self._kernel_table = np.zeros((3, stepping.STRIP), np.uint32)  # for its queues
            extra_keys = ["to_move"] if self_play else []
        self.report_keys = {key: f"_{key}" for key in (*stepping.REPORT_KEYS, *extra_keys)}
        self.draws = np.zeros(count)  # each game's draw from a list of opponents
        self.lengths = np.zeros(count, np.int64)  # each game's steps, counted under a limit
        self.started = False
        self.seeded = False
        self._seeds: dict[int, int] = {}  # by row, where the seed is known
        self.rng = np.random.default_rng()

        self.settings = np.array(
            [
                arguments.starter,
                self.dealer.pool_size,
                stepping.CALLER,
                self.match_length,
                self._latest,
            ]
        )
        self._all_move = np.full(count, MOVE, np.int8)
        self._no_actions = np.zeros(count, np.int64)
        self._gather = TypedKernel(gather_waiting)

        self.opponents: Opponents | None = None
        self._several = False  # whether each game draws its opponent from a list
        self._remembers = False  # whether an opponent must be told when a game begins
        self._may_go_back = False  # whether the opponents are known to have no memory
        if arguments.opponent is not USUAL:
            self.set_opponent(arguments.opponent)
        elif not self.match_length:
            self.set_opponent("random")

    def set_opponent(self, opponent: Any) -> None:
        self.game.require_choice_of_opponent()
        if self.self_play != (opponent is None):
            raise PttError(
                "opponent=None, where you play both seats, is only for gym.make_vec, and is "
                "settled when the env is made; for one game, use ptt_env.aec"
            )
        if opponent is None:
            return
        opponents = Opponents(opponent, self.game, self.count)
        if opponents.solve_grids:
            self.dealer.require_room_for_solutions()
        self.opponents = opponents
        self._several = opponents.several
        self._may_go_back = False
        self._remembers = bool(opponents.remembering)
        if self.started:  # it takes over a game in progress
            opponents.begin_game()
        self.settings[stepping.REPLIER] = stepping.DICE if opponents.random else stepping.POLICY
        if opponents.several:
            self.draws[:] = self.rng.random(self.count)

    def close(self) -> None:
        if self.opponents:
            self.opponents.close()

    def seed(self, rng: np.random.Generator, seeds: Sequence[int | None]) -> None:
        """Give each game the dice of its seed. Games without one go on with the dice they have."""
        if not self.seeded:
            self._seeds.clear()
        self._seeds.update((row, seed) for row, seed in enumerate(seeds) if seed is not None)
        self._seed_dice(rng, seeds)
        self.seeded = True

    def _seed_dice(self, rng: np.random.Generator, seeds: Sequence[int | None]) -> None:
        self.rng = rng
        # Drawn even if unused, so that the opponent's draws do not depend on earlier seeds.
        streams = rng.integers(2**63, size=self.count)
        if not self.seeded:
            self.slots["stream"][:, 0] = streams
        given = {row: scramble(seed) for row, seed in enumerate(seeds) if seed is not None}
        self.slots["stream"][list(given), 0] = list(given.values())

    def seeds(self) -> list[int]:
        """The latest seed of each game."""
        return [self._seeds.get(row, UNKNOWN_SEED) for row in range(self.count)]

    def new_frame(self) -> Frame:
        return new_frame(self.game, self.count)

    def arguments(self, commands: Bytes, actions: Ints, frame: Frame) -> tuple[Any, ...]:
        """The kernel's arguments. A caller whose arrays never change may keep them for `run`."""
        return (
            self.game.start,
            self.slots,
            self.dealer.grids,
            self.settings,
            self.dealer.source.sampler or NO_SAMPLER,
            commands,
            actions,
            self._kernel_table,
            *frame,
        )

    def run(self, commands: Bytes, actions: Ints, frame: Frame, kept: Any = None) -> Frame:
        """Carry out the commands, let the opponent answer, and fill `frame`."""
        if self._several or self._remembers or self.step_limit or not self.dealer.in_kernel:
            self._prepare(commands)
        waits_on_opponent = self._step_slots(*(kept or self.arguments(commands, actions, frame)))
        if waits_on_opponent:
            self.started = False  # and so it stays if the opponent fails
            self._reply(commands, frame)
        if self.feedback:
            self.started = False  # and so it stays if solving is interrupted
            self._note_deals()
            self.feedback.update(self.slots, commands, actions)
        self.started = True
        return frame

    def _prepare(self, commands: Bytes) -> None:
        """What the kernel leaves to Python: counting steps, and some of what begins a game."""
        moves = commands == MOVE
        restarts = (commands == RESTART) | (moves & (self.slots["ending"] != LIVE))
        self.lengths += moves
        self._begin(np.flatnonzero(restarts | (commands == NEW_BOARD)))
        rows = np.flatnonzero(restarts | (commands == NEW_GRID))
        if len(rows) and not self.dealer.in_kernel:
            self.dealer.grids[rows] = self.dealer.source.draw(self.rng, len(rows))

    def _begin(self, rows: Ints) -> None:
        self.lengths[rows] = 0
        if self._several:
            self.draws[rows] = self.rng.random(len(rows))
        if self.opponents and len(rows):
            self.opponents.begin_game()

    def _reply(self, commands: Bytes, frame: Frame) -> None:
        """Play the opponent's moves, and show all games that `commands` concerned."""
        assert self.opponents
        rows, grid_rows, actions = np.zeros((3, self.count), np.int64)
        states = np.empty((self.count, len(self.game.start)), np.int64)
        replies = np.empty(self.count, np.int8)
        count = self._gather(self.slots, commands, replies, rows, states, grid_rows)
        rows = rows[:count]
        states = states[:count]
        grid_rows = grid_rows[:count]
        table = self.opponents.table
        if table is not None:
            actions[rows] = greedy_replies(
                self.game, table, states, self.dealer.grids, grid_rows, self.rng.random(count)
            )
        else:
            self._note_deals()
            draws = self.draws[rows] if self._several else self.draws
            positions = self.dealer.positions(states, grid_rows)
            actions[rows] = self.opponents.reply(positions, draws, self.rng)
        self._step_slots(*self.arguments(replies, actions, frame))

    def _note_deals(self) -> None:
        self.dealer.grid_batch.changed(np.flatnonzero(self.slots["dealt"]))
        self.slots["dealt"] = False

    def step(self, actions: Ints, frame: Frame) -> Frame:
        """Play a checked action in every game. One that is over or cut short restarts instead."""
        if not self.step_limit:
            return self.run(self._all_move, actions, frame)
        commands = np.where(self.truncated(), np.int8(RESTART), self._all_move)
        return self.run(commands, actions, frame)

    def truncated(self) -> Bools:
        if not self.step_limit:
            return np.zeros(self.count, np.bool_)
        return self.lengths >= self.step_limit

    def finished(self) -> Bools:
        return (self.slots["ending"] != LIVE) | self.truncated()  # type: ignore[no-any-return]

    def _command(self, command: int, rows: Ints, frame: Frame) -> Frame:
        """Give these rows a command that needs no action, and show all games."""
        commands = np.full(self.count, LOOK, np.int8)
        commands[rows] = command
        return self.run(commands, self._no_actions, frame)

    def reset(self, rows: Ints, options: Mapping[str, Any] | None, frame: Frame) -> Frame:
        """Start these games anew. Other options than `grid` and `board` are ignored."""
        options = options or {}
        grid = options.get("grid")
        board = options.get("board")
        state = None if board is None else self.game.read_board(board)
        if grid is not None:
            self._place(rows, grid_source(self.game, grid).draw(self.rng, len(rows)))
        if state is None:
            return self._command(RESTART if grid is None else NEW_BOARD, rows, frame)
        self.slots["state"][rows] = state
        self.slots["turn"][rows] = AGENT
        self.slots["ending"][rows] = LIVE
        self.slots["last_mover"][rows] = -1
        self.slots["moves"][rows] = -1
        if self.match_length:
            matches.begin_matches(self.slots, rows)
        self._begin(rows)
        if self.feedback:
            self.feedback.losses[rows] = 0
        return self._command(NEW_GRID if grid is None else LOOK, rows, frame)

    def restart(self, chosen: Bools, frame: Frame) -> None:
        """Start the chosen games anew, and update their rows of `frame`."""
        self.run(np.where(chosen, np.int8(RESTART), np.int8(WAIT)), self._no_actions, frame)

    def masks(self) -> Bools:
        self.require_started()
        slots = self.slots
        legal = Positions(slots["state"].copy(), self.dealer.grid_batch, slots["grid"]).legal
        return legal | (slots["ending"] != LIVE)[:, None]  # type: ignore[no-any-return]

    def _place(self, rows: Ints, grids: Floats) -> None:
        self.dealer.grids[rows] = grids
        self.slots["grid"][rows] = rows
        self.slots["dealt"][rows] = True

    def look(self) -> Frame:
        self.require_started()
        return self.run(np.full(self.count, LOOK, np.int8), self._no_actions, self.new_frame())

    def require_started(self) -> None:
        if not self.started:
            raise NotPlaying("no game is in play: call reset() first")

    def get_state(self) -> Snapshot:
        self.require_started()
        return Snapshot(
            kind=self._kind,
            slots=self.slots.copy(),
            grids=self.dealer.grids[self.slots["grid"]],
            rng=self.rng.bit_generator.state,
            self_play=self.self_play,
            match=(self.match_length, self._latest),
            draws=self.draws.copy() if self._several else None,
            lengths=self.lengths.copy() if self.step_limit else None,
            losses=self.feedback.losses.copy() if self.feedback else None,
        )

    def set_state(self, snapshot: Snapshot) -> None:
        if not isinstance(snapshot, Snapshot) or snapshot.kind != self._kind:
            raise PttError("this is not a state from get_state() of the same game, rule and size")
        if snapshot.match != (self.match_length, self._latest):
            raise PttError("a state cannot pass between envs that differ in games or evidence")
        if snapshot.self_play != self.self_play:
            raise PttError("a state cannot pass between an env with an opponent and one without")
        self._require_no_memory()
        self._note_deals()
        # A search keeps its grid's solution.
        same = (self.dealer.grids[: self.count] == snapshot.grids).all(axis=(1, 2))
        self.slots[:] = snapshot.slots
        self._place(np.arange(self.count), snapshot.grids)
        self.slots["dealt"] = ~same
        self.lengths[:] = 0 if snapshot.lengths is None else snapshot.lengths
        if snapshot.draws is not None:
            self.draws[:] = snapshot.draws
        if self.feedback:
            self.feedback.losses[:] = 0 if snapshot.losses is None else snapshot.losses
        self.rng.bit_generator.state = copy.deepcopy(snapshot.rng)
        self.started = True
        self.seeded = True

    def _require_no_memory(self) -> None:
        """A state does not hold an opponent's memory, which would stay at the later move."""
        if self._may_go_back or not self.opponents:
            return
        for player in self.opponents.agents:
            if has_memory(player, self.game):
                raise PttError(
                    f"the opponent {player} remembers its game, and set_state cannot take that "
                    "back; use an opponent without memory, or replay the game from its seed"
                )
        self._may_go_back = True

    @property
    def _kind(self) -> tuple[str, str, int]:
        return self.game.name, self.game.rule, self.count
