"""Any game as a PettingZoo turn-based environment, for self-play and multi-agent code."""

import inspect
import sys
from typing import Any

import numpy as np
from gymnasium import spaces

from ptt_env.codes import Outcome, Reason, Winner
from ptt_env.envs.arguments import require_known_arguments, require_version
from ptt_env.envs.batch import NEW_ENV_EVENT, NotPlaying
from ptt_env.envs.encoding import Encoding
from ptt_env.envs.feedback import FEEDBACK
from ptt_env.errors import IllegalMove
from ptt_env.games import get_game
from ptt_env.games.catalogue import ENV_VERSION
from ptt_env.grids.source import grid_source
from ptt_env.positions.labels import label
from ptt_env.positions.match import Match, read_action
from ptt_env.render.modes import METADATA, read_render_mode, render
from ptt_env.render.scene import TIE
from ptt_env.rules.moves import FEATURES, write_observation
from ptt_env.solver.grid_batch import GridBatch
from ptt_support.arrays import Floats32
from ptt_support.errors import PttError, require_extra
from ptt_support.settings import read_choice

require_extra("pettingzoo", "pettingzoo")

from pettingzoo import AECEnv  # noqa: E402

__all__ = ["env"]

MARKS = {"player_0": "x", "player_1": "o"}
PLAYERS = {mark: player for player, mark in MARKS.items()}
_WINNERS = {None: Winner.NONE, "x": Winner.PLAYER_0, "o": Winner.PLAYER_1, TIE: Winner.TIE}


class TicTacToeAECEnv(AECEnv):  # type: ignore[misc]
    """`player_0` is x and `player_1` is o. Each sees the board from its own side."""

    metadata: dict[str, Any] = METADATA | {
        "name": f"ptt_v{ENV_VERSION}",
        "is_parallelizable": False,
    }

    def __init__(
        self,
        game: str = "probabilistic",
        *,
        first: str = "random",
        grid: Any = None,
        illegal: str = "lose",
        observation: str = "dict",
        render_mode: str | None = None,
        rule: str = "standard",
        version: int = ENV_VERSION,
        feedback: bool = False,
    ) -> None:
        super().__init__()
        sys.audit(NEW_ENV_EVENT, self)
        require_version(version)
        self._game = get_game(game, rule)
        self._game.require_open_odds("the PettingZoo env")
        self._source = grid_source(self._game, grid)
        self._encoding = Encoding(self._game, observation)
        self._first = read_choice(first, ("random", *MARKS), "first")
        self._raises = read_choice(illegal, ("lose", "raise"), "illegal") == "raise"
        self._feedback = FEEDBACK.read(feedback)
        self._grid_batch = GridBatch(self._game, np.zeros((1, self._game.cells, 3)))
        if self._feedback:
            self._grid_batch.require_room()
        self._values = np.zeros(self._game.cells)  # of the moves of the player whose turn it is
        self._rng = np.random.default_rng()
        self._current: Match | None = None
        self.render_mode = read_render_mode(render_mode)
        self.possible_agents = list(MARKS)
        self.observation_spaces = {player: self._encoding.observation_space() for player in MARKS}
        self.action_spaces = {player: self._encoding.action_space() for player in MARKS}
        self.state_space = spaces.Box(0.0, 1.0, (self._game.cells * FEATURES + 1,), np.float32)

    def observation_space(self, agent: str) -> Any:
        return self.observation_spaces[agent]

    def action_space(self, agent: str) -> Any:
        return self.action_spaces[agent]

    def reset(self, seed: int | None = None, options: dict[str, Any] | None = None) -> None:
        """The options are `grid`, and `board`, on which `player_0` moves next."""
        if seed is not None:
            self._rng = np.random.default_rng(seed)
        options = options or {}
        grid = options.get("grid")
        board = options.get("board")
        game = self._game
        source = self._source if grid is None else grid_source(game, grid)
        grids = source.draw(self._rng, 1)
        first = "xo"[self._rng.integers(2)] if self._first == "random" else MARKS[self._first]
        state = game.start
        if board is not None:
            state = game.read_board(board)
            first = "x"
        self.agents = list(MARKS)
        self._cumulative_rewards = dict.fromkeys(MARKS, 0.0)
        self.truncations = dict.fromkeys(MARKS, False)
        if not (self._feedback and np.array_equal(grids, self._grid_batch.grids)):
            self._grid_batch = GridBatch(game, grids)  # or else its solution is kept
        self._enter(Match(self._grid_batch, state, first))

    def step(self, action: Any) -> None:
        match = self._match
        if not self.agents:
            raise NotPlaying("the game is over: call reset() to start the next")
        if self.terminations[self.agent_selection]:
            if action is not None:
                raise PttError("the game is over: the only action left is None")
            self._was_dead_step(None)
            return
        cell = read_action(action, self._game.cells)
        try:
            self._enter(match.play(cell, self._rng))
        except IllegalMove:
            if self._raises:
                raise
            self._enter(match.forfeit(cell))

    def observe(self, agent: str) -> Any:
        return self._encoding.present(self._flat(MARKS[agent]), self._mask(agent))

    def state(self) -> Floats32:
        """The flat observation of `player_0`, and then 1 if it is the turn of `player_1`."""
        return np.append(self._flat("x"), np.float32(self._match.to_move == "o"))

    def render(self) -> Any:
        if self.render_mode is None:
            return None
        return render(self._match.scene, self.render_mode)

    def close(self) -> None:
        pass

    @property
    def _match(self) -> Match:
        if self._current is None:
            raise NotPlaying("no game is in play: call reset() first")
        return self._current

    def _flat(self, mark: str) -> Floats32:
        flat = np.empty(self._game.cells * FEATURES, np.float32)
        write_observation(self._match.seen_by(mark), self._match.grid, flat)
        return flat

    def _mask(self, agent: str) -> Any:
        is_to_move = MARKS[agent] == self._match.to_move
        return (self._match.scene.legal & is_to_move).astype(np.int8)

    def _enter(self, match: Match) -> None:
        """Make this the game in play, and set all that PettingZoo reads of it."""
        self._current = match
        winner = match.scene.winner
        self.agent_selection: str = PLAYERS[match.to_move]
        self.terminations = dict.fromkeys(MARKS, winner is not None)
        self.rewards = {player: _reward(mark, winner) for player, mark in MARKS.items()}
        action = -1
        outcome = int(Outcome.NONE)
        if match.moves:
            _, action, outcome = match.moves[-1]
        info = {
            "last_action": action,
            "last_outcome": outcome,
            "winner": int(_WINNERS[winner]),
            "reason": int(_reason(winner, outcome)),
        }
        self.infos: dict[str, dict[str, Any]] = {player: info.copy() for player in MARKS}
        # TorchRL fails on a mask that is both in the observation and here.
        if self._encoding.kind != "dict":
            for player in MARKS:
                self.infos[player]["action_mask"] = self._mask(player)
        if self._feedback:
            self._add_feedback(action, is_over=winner is not None)
        self._accumulate_rewards()
        if self.render_mode == "human":
            self.render()

    def _add_feedback(self, last_action: int, is_over: bool) -> None:
        """Both players are told the loss, as they are the action. Only one has moves to value."""
        loss = 0.0
        if last_action >= 0:
            loss = float(self._values.max() - self._values[last_action])
        self._values = np.zeros(self._game.cells)
        if not is_over:
            shown = self._match.positions
            self._values = label(shown.grid_batch, shown.states, shown.grid_index)[0]
        for player, info in self.infos.items():
            is_to_move = player == self.agent_selection
            info["move_values"] = self._values.copy() if is_to_move else np.zeros(self._game.cells)
            info["move_loss"] = loss


def _reward(mark: str, winner: str | None) -> float:
    if winner in (None, TIE):
        return 0.0
    return 1.0 if winner == mark else -1.0


def _reason(winner: str | None, last_outcome: int) -> Reason:
    if winner is None:
        return Reason.NONE
    if winner == TIE:
        return Reason.FULL_BOARD
    return Reason.ILLEGAL_MOVE if last_outcome == Outcome.NONE else Reason.LINE


def env(game: str = "probabilistic", **arguments: Any) -> TicTacToeAECEnv:
    """The arguments are those of `gym.make`, less `opponent`. `first` may name a player."""
    require_known_arguments(arguments, inspect.signature(TicTacToeAECEnv).parameters)
    return TicTacToeAECEnv(game, **arguments)
