"""What the single, vector and Stable-Baselines3 environments offer alike."""

import inspect
from collections.abc import Callable, Iterable, Sequence
from typing import Any

import numpy as np

from ptt_env.envs.arguments import ARGUMENT_NAMES
from ptt_env.envs.batch import UNKNOWN_SEED, Batch, Snapshot
from ptt_env.envs.stepping import AGENT, REWARDS
from ptt_env.render.modes import render
from ptt_env.render.scene import TIE, MatchScene, Move, Scene
from ptt_env.rules.base import LIVE
from ptt_support.arrays import Bools
from ptt_support.errors import PttError


class Controls:
    _batch: Batch
    _new_batch: Callable[..., Batch] = Batch
    render_mode: str | None

    @property
    def opponent(self) -> Any:
        """The agent, or the list of them. Assigning to it is `set_opponent`."""
        opponents = self._batch.opponents
        if opponents is None:
            return None
        agents = [player.unwrapped() for player in opponents.agents]
        return agents if opponents.several else agents[0]

    @opponent.setter
    def opponent(self, opponent: Any) -> None:
        self.set_opponent(opponent)

    def set_opponent(self, opponent: Any) -> None:
        """Play this opponent from its next move on. From a list, each game draws one."""
        self._batch.set_opponent(opponent)

    def action_masks(self) -> Bools:
        """Which actions are legal, for MaskablePPO. All true where the game is over."""
        return self._batch.masks()

    def get_state(self) -> Snapshot:
        """A copy of the boards, the grids and the dice, for `set_state`."""
        return self._batch.get_state()

    def _render(self, rows: Iterable[int]) -> list[Any]:
        if self.render_mode is None:
            return [None for _ in rows]
        return [render(_scene(self._batch, row), self.render_mode) for row in rows]

    def _print(self, chosen: Bools | None = None) -> None:
        """In the mode `human`, show these games or else all."""
        if self.render_mode == "human":
            self._render(range(self._batch.count) if chosen is None else np.flatnonzero(chosen))

    def _each_game(self, name: str, *args: Any, **kwargs: Any) -> Sequence[Any]:
        """For each game, what its own env would give for this attribute or method."""
        if name in ("reset", "step", "get_state", "set_state"):
            raise PttError(f"these games are one batch, so call {name}() on the vector env itself")
        if name == "np_random_seed":
            return self._batch.seeds()
        if name == "render":
            return self._render(range(self._batch.count))
        if name == "action_masks":
            return self.action_masks()  # type: ignore[return-value]
        shared = getattr(self, name)
        if inspect.ismethod(shared):
            shared = shared(*args, **kwargs)
        return [shared] * self._batch.count

    def _require_changeable(self, name: str) -> None:
        """A library's `set_attr` would store the value where nothing reads it."""
        if name in ("game", *ARGUMENT_NAMES) and name != "opponent":
            raise PttError(f"{name} is settled when the env is made; only opponent can be set")


class GymnasiumControls(Controls):
    """Gymnasium's `np_random`, which here seeds the dice too."""

    _np_random: np.random.Generator | None
    _np_random_seed: int | None

    @property
    def np_random(self) -> np.random.Generator:
        return super().np_random  # type: ignore[misc, no-any-return]

    @np_random.setter
    def np_random(self, rng: np.random.Generator) -> None:
        if not isinstance(rng, np.random.Generator):
            raise PttError("np_random must be a NumPy generator, such as default_rng(seed) gives")
        self._np_random = rng
        self._np_random_seed = UNKNOWN_SEED
        self._batch.seeded = False
        self._batch.seed(rng, [])


def _scene(batch: Batch, row: int) -> Scene:
    """One game, in which the agent is x."""
    batch.require_started()
    slot = batch.slots[row]
    state = batch.game.start.load(slot["state"].tolist())
    turn = int(slot["turn"])
    last_mover = int(slot["last_mover"])
    if last_mover < 0:
        movers = []
    elif slot["ending"] != LIVE:
        movers = [last_mover]
    else:
        movers = [1 - last_mover, last_mover]
    moves = []
    for side in movers:
        action, outcome = slot["moves"].reshape(2, 2)[side].tolist()
        if action >= 0:
            moves.append(Move("xo"[side], action, outcome))
    seen_by_x = state if turn == AGENT else state.turned()
    if not batch.match_length:
        grid = batch.dealer.grids[slot["grid"]]
        return Scene(batch.game, seen_by_x, grid, "xo"[turn], tuple(moves))
    is_live = slot["ending"] == LIVE
    last_winner = None
    if is_live and slot["told_ending"] != LIVE:
        last_winner = {1: "x", -1: "o", 0: TIE}[REWARDS[AGENT, slot["told_ending"]]]
    number = int(slot["games_over"] + is_live)
    return MatchScene(batch.game, seen_by_x, slot["counts"], "x", tuple(moves), number, last_winner)
