"""A native Stable-Baselines3 `VecEnv`, stepped by one compiled call, with masks for MaskablePPO."""

from typing import Any

import numpy as np

from ptt_env.envs.batch import Batch, Snapshot
from ptt_env.envs.stepping import ENDING, REASONS, REWARDS, WINNERS
from ptt_env.games import game_names, get_game
from ptt_env.render.modes import METADATA
from ptt_support.arrays import Bools
from ptt_support.errors import PttError, require_extra

require_extra("ppo", "stable_baselines3")

from stable_baselines3.common.vec_env import VecEnv  # noqa: E402

__all__ = ["make_vec_env"]

_REWARDS = np.array(REWARDS, np.float32)


class TicTacToeVecEnv(VecEnv):
    """A game's `info` is empty until it ends, since a dict a game costs more than the step.

    It then has `winner`, `reason`, `terminal_observation`, and `episode` as `Monitor` gives it.
    """

    def __init__(self, batch: Batch) -> None:
        self._batch, self.render_mode = batch, batch.render_mode
        super().__init__(
            batch.count, batch.encoding.observation_space(), batch.encoding.action_space()
        )
        self.metadata = dict(METADATA)
        self._lengths = np.zeros(batch.count, np.int64)

    def reset(self) -> Any:
        batch = self._batch
        if self._seeds[0] is not None or not batch.seeded:
            batch.seed(np.random.default_rng(self._seeds[0]), self._seeds)
        frame = batch.reset(np.arange(self.num_envs), None, batch.new_frame())
        for row, options in enumerate(self._options):
            if options:
                batch.reset(np.array([row]), options, frame)
        self._reset_seeds()
        self._reset_options()
        self._lengths[:] = 0
        return batch.encoding.present(frame.observations, frame.masks)

    def step_async(self, actions: Any) -> None:
        self._actions = self._batch.read_actions(actions)

    def step_wait(self) -> Any:
        batch = self._batch
        frame = batch.step(self._actions, batch.new_frame())
        endings = frame.report[ENDING].copy()
        rows = np.flatnonzero(over := endings != 0)
        self._lengths += 1
        infos: list[dict[str, Any]] = [{} for _ in range(self.num_envs)]
        last = batch.encoding.split(frame.observations[rows], frame.masks[rows])
        ended = rows.tolist(), endings[rows].tolist(), self._lengths[rows].tolist(), last
        for row, ending, length, observation in zip(*ended, strict=True):
            infos[row] = {
                "winner": WINNERS[ending],
                "reason": REASONS[ending],
                "terminal_observation": observation,
                "TimeLimit.truncated": False,
                "episode": {"r": REWARDS[ending], "l": length},
            }
        self._lengths[rows] = 0
        batch.restart(over, frame)
        return (
            batch.encoding.present(frame.observations, frame.masks),
            _REWARDS[endings],
            over,
            infos,
        )

    def action_masks(self) -> Bools:
        return self._batch.masks()

    def set_opponent(self, opponent: Any) -> None:
        self._batch.set_opponent(opponent)

    def get_state(self) -> Snapshot:
        return self._batch.get_state()

    def set_state(self, state: Snapshot) -> Any:
        """Go back to a state, and return its observations."""
        self._batch.set_state(state)
        return self._batch.encoding.present(*self._batch.look()[:2])

    def get_images(self) -> list[Any]:
        return [self._batch.render(row) for row in range(self.num_envs)]

    def render(self, mode: str | None = None) -> Any:
        """Pictures are tiled into one; text comes as a list."""
        return super().render(mode) if self.render_mode == "rgb_array" else self.get_images()

    def env_method(self, method_name: str, *args: Any, indices: Any = None, **kwargs: Any) -> Any:
        if method_name == "action_masks":
            masks = self.action_masks()
            return masks if indices is None else masks[list(self._get_indices(indices))]
        self._require_all(indices)
        return [getattr(self, method_name)(*args, **kwargs)] * self.num_envs

    def get_attr(self, attr_name: str, indices: Any = None) -> list[Any]:
        count = self._batch.count if indices is None else len(list(self._get_indices(indices)))
        return [getattr(self, attr_name)] * count

    def set_attr(self, attr_name: str, value: Any, indices: Any = None) -> None:
        self._require_all(indices)
        setattr(self, attr_name, value)

    def env_is_wrapped(self, wrapper_class: type, indices: Any = None) -> list[bool]:
        return [wrapper_class.__name__ == "Monitor" for _ in self._get_indices(indices)]

    def close(self) -> None:
        pass

    def _require_all(self, indices: Any) -> None:
        if len(set(self._get_indices(indices))) != self.num_envs:
            raise PttError("the games of this VecEnv share their settings; leave `indices` out")


def make_vec_env(
    game: str = "probabilistic", n_envs: int = 1, *, seed: int | None = None, **arguments: Any
) -> TicTacToeVecEnv:
    """`game` is a game's name or its Gymnasium id. The arguments are those of `gym.make`."""
    by_id = {get_game(name).env_id: name for name in game_names()}
    env = TicTacToeVecEnv(
        Batch(n_envs, by_id.get(game.removeprefix("ptt_env:"), game), **arguments)
    )
    if seed is not None:
        env.seed(seed)
    return env
