"""Who answers the learner: one agent, or a list from which each game draws one."""

import weakref
from collections.abc import Callable
from typing import Any

import numpy as np

from ptt_env.agent.answers import draw_actions
from ptt_env.agent.base import UNIFORM
from ptt_env.agent.memory import has_memory
from ptt_env.agent.player import Player
from ptt_env.games import Game
from ptt_env.loading.registry import make_player
from ptt_env.positions.base import Positions
from ptt_support.arrays import Floats, Ints
from ptt_support.errors import PttError

# By `Player.identity`, the player that used it last. Several envs may have been given one object.
_used_last: weakref.WeakValueDictionary[int, Player] = weakref.WeakValueDictionary()


class Opponents:
    """The opponents of `count` games side by side. One with memory never sees two at once."""

    def __init__(self, given: Any, game: Game, count: int) -> None:
        listed = given if isinstance(given, list | tuple) else [given]
        if not listed:
            raise PttError("the list of opponents is empty")
        distinct = {id(entry): entry for entry in listed}  # a repeated entry is loaded once
        made = {key: make_player(entry) for key, entry in distinct.items()}
        for player in made.values():
            player.prepare(game)
            if count > 1 and has_memory(player, game):
                raise PttError(
                    f"the opponent {player} remembers its game, so it cannot play several at once; "
                    'use single envs, as gym.make_vec(..., vectorization_mode="sync") does'
                )
        self.agents = [made[id(entry)] for entry in listed]
        self.several = len(self.agents) > 1
        self.table = None if self.several else self.agents[0].hints.greedy_table
        self.remembering = [player for player in made.values() if player.remembers]
        self._game = game
        self._may_be_shared = [player for player in made.values() if not player.is_shipped]
        self._have_played: list[Player] = []
        self.on_question: Callable[[Player, int], None] | None = None  # is told how many positions

    @property
    def random(self) -> bool:
        return all(player.hints.known_policy == UNIFORM for player in self.agents)

    @property
    def solve_grids(self) -> bool:
        return any(player.hints.uses_solver for player in self.agents)

    def begin_game(self) -> None:
        for player in self.remembering:
            self._require_own_memory(player)
            player.begin_game()

    def reply(self, positions: Positions, draws: Floats, rng: np.random.Generator) -> Ints:
        """One action a position. Its game's draw, from 0 to 1, says which agent plays it."""
        if not self.several:
            return self._choose(self.agents[0], positions, rng)
        drawn = (draws * len(self.agents)).astype(np.int64)
        actions = np.empty(len(draws), np.int64)
        for number in np.unique(drawn):
            rows = np.flatnonzero(drawn == number)
            actions[rows] = self._choose(self.agents[number], positions.select(rows), rng)
        return actions

    def _choose(self, player: Player, positions: Positions, rng: np.random.Generator) -> Ints:
        self._require_own_memory(player)
        if self.on_question:
            self.on_question(player, len(positions))
        return draw_actions(player.policy(positions, rng), rng)

    def _require_own_memory(self, player: Player) -> None:
        """Refuse an agent with memory once another env has used it between two uses of ours."""
        if player not in self._may_be_shared:
            return
        last_user = _used_last.get(player.identity(), player)
        _used_last[player.identity()] = player
        if player not in self._have_played:
            self._have_played.append(player)
            return
        if last_user is player:
            return
        if has_memory(player, self._game):
            raise PttError(
                f"the opponent {player} remembers its game, but several envs share it; give "
                "each env an opponent of its own, or give the path of its .py file"
            )
        self._may_be_shared.remove(player)

    def close(self) -> None:
        for player in self.agents:
            player.close()
