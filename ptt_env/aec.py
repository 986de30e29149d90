"""Any game as a PettingZoo turn-based environment, for self-play and multi-agent code."""

from typing import Any

import numpy as np

from ptt_env.encoding import Encoding
from ptt_env.envs.batch import NotPlaying
from ptt_env.errors import IllegalMove
from ptt_env.games import get_game
from ptt_env.grids.source import grid_source
from ptt_env.match import Match, read_action
from ptt_env.render.modes import METADATA, RENDER_MODES, render
from ptt_env.render.scene import TIE
from ptt_env.rules.moves import FEATURES, write_observation
from ptt_env.solver.grid_batch import GridBatch
from ptt_support.errors import PttError, require_extra
from ptt_support.settings import read_choice

require_extra("pettingzoo", "pettingzoo")

from pettingzoo import AECEnv  # noqa: E402

__all__ = ["env"]

MARKS = {"player_0": "x", "player_1": "o"}
PLAYERS = {mark: player for player, mark in MARKS.items()}


class TicTacToeAECEnv(AECEnv):  # type: ignore[misc]
    """`player_0` is x and `player_1` is o. Each sees the board from its own side."""

    metadata = METADATA | {"name": "ptt_v0", "is_parallelizable": False}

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
    ) -> None:
        super().__init__()
        self._game = get_game(game, rule)
        self._source, self._encoding = (
            grid_source(self._game, grid),
            Encoding(self._game, observation),
        )
        self._first = read_choice(first, ("random", *MARKS), "first")
        self._raises = read_choice(illegal, ("lose", "raise"), "illegal") == "raise"
        self._rng = np.random.default_rng()
        self._current: Match | None = None
        self.render_mode = render_mode and read_choice(render_mode, RENDER_MODES, "render_mode")
        self.possible_agents = list(MARKS)
        self.observation_spaces = {player: self._encoding.observation_space() for player in MARKS}
        self.action_spaces = {player: self._encoding.action_space() for player in MARKS}

    def observation_space(self, agent: str) -> Any:
        return self.observation_spaces[agent]

    def action_space(self, agent: str) -> Any:
        return self.action_spaces[agent]

    def reset(self, seed: int | None = None, options: dict[str, Any] | None = None) -> None:
        """The options are `grid`, and `board`, on which `player_0` moves next."""
        if seed is not None:
            self._rng = np.random.default_rng(seed)
        game, (grid, board) = self._game, ((options or {}).get(key) for key in ("grid", "board"))
        grids = (self._source if grid is None else grid_source(game, grid)).draw(self._rng, 1)
        first = MARKS.get(self._first) or "xo"[self._rng.integers(2)]
        state, first = (game.start, first) if board is None else (game.read_board(board), "x")
        self.agents = list(MARKS)
        self._cumulative_rewards = dict.fromkeys(MARKS, 0.0)
        self.truncations = dict.fromkeys(MARKS, False)
        self._enter(Match(GridBatch(game, grids), state, first))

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
        match = self._match
        flat, mask = np.empty(self._game.cells * FEATURES, np.float32), self._mask(agent)
        write_observation(match.seen_by(MARKS[agent]), match.grid, flat)
        return self._encoding.present(flat, mask)

    def render(self) -> Any:
        return self.render_mode and render(self._match.scene, self.render_mode)

    def close(self) -> None:
        pass

    @property
    def _match(self) -> Match:
        if self._current is None:
            raise NotPlaying("no game is in play: call reset() first")
        return self._current

    def _mask(self, agent: str) -> Any:
        return (self._match.scene.legal & (MARKS[agent] == self._match.to_move)).astype(np.int8)

    def _enter(self, match: Match) -> None:
        self._current, winner = match, match.scene.winner
        self.agent_selection: str = PLAYERS[match.to_move]
        self.terminations = dict.fromkeys(MARKS, winner is not None)
        self.rewards = {
            player: 0.0 if winner in (None, TIE) else 1.0 if winner == mark else -1.0
            for player, mark in MARKS.items()
        }
        _, action, outcome = match.moves[-1] if match.moves else ("", -1, -1)
        info: dict[str, Any] = {"last_action": action, "last_outcome": outcome}
        if winner:
            reason = "full board" if winner == TIE else "line" if outcome >= 0 else "illegal move"
            info |= {"winner": PLAYERS.get(winner, TIE), "reason": reason}
        self.infos = {player: info | {"action_mask": self._mask(player)} for player in MARKS}
        self._accumulate_rewards()
        if self.render_mode == "human":
            self.render()


def env(game: str = "probabilistic", **arguments: Any) -> TicTacToeAECEnv:
    """The arguments are those of `gym.make`, less `opponent`. `first` may name a player."""
    return TicTacToeAECEnv(game, **arguments)
