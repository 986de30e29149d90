"""A native Stable-Baselines3 `VecEnv`, stepped by one compiled call, with masks for MaskablePPO."""

from typing import Any

import numpy as np

from ptt_env.envs.arguments import read_arguments
from ptt_env.envs.batch import Batch, Snapshot
from ptt_env.envs.controls import Controls
from ptt_env.envs.reports import result_info
from ptt_env.envs.stepping import REASON, WINNER
from ptt_env.games import game_names, get_game
from ptt_env.games.catalogue import env_ids
from ptt_env.render.modes import METADATA, read_render_mode
from ptt_support.errors import PttError, require_extra

require_extra("ppo", "stable_baselines3")

from stable_baselines3.common.vec_env import VecEnv  # noqa: E402

__all__ = ["make_vec_env"]


class TicTacToeVecEnv(Controls, VecEnv):
    """A game's `info` holds little, since a full dict a game costs more than the step.

    It has `winner` and `reason`, which version 0 leaves out until the game ends. At the end it also
    has `terminal_observation`, and `episode` as `Monitor` gives it. With `feedback`,
    `move_values` goes with the observation that is returned, which at the end is the next game's.
    """

    def __init__(self, batch: Batch, render_mode: str | None = None) -> None:
        self._batch, self.render_mode = batch, read_render_mode(render_mode)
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
        if batch.feedback:
            self.reset_infos = [batch.feedback.of_game(row) for row in range(self.num_envs)]
        self._print()
        return batch.encoding.present(frame.observations, frame.masks)

    def step_async(self, actions: Any) -> None:
        self._actions = self._batch.read_actions(actions)

    def step_wait(self) -> Any:
        batch = self._batch
        frame = batch.step(self._actions, batch.new_frame())
        rewards, over = frame.rewards.astype(np.float32), frame.over | batch.truncated()
        rows = np.flatnonzero(over)
        self._lengths += 1
        unfinished = result_info(batch.version, -1, -1)
        infos = [unfinished.copy() for _ in range(self.num_envs)]
        last = batch.encoding.split(frame.observations[rows], frame.masks[rows])
        numbers = rows, frame.report[WINNER, rows], frame.report[REASON, rows], self._lengths[rows]
        ended = zip(*(column.tolist() for column in numbers), last, strict=True)
        for row, winner, reason, length, observation in ended:
            infos[row] = {
                **result_info(batch.version, winner, reason),
                "terminal_observation": observation,
                "TimeLimit.truncated": winner < 0,
                "episode": {"r": rewards.item(row), "l": length},
            }
        self._lengths[rows] = 0
        self._print(over)
        losses = batch.feedback.losses.tolist() if batch.feedback else []  # a restart clears them
        batch.restart(over, frame)
        if batch.feedback:
            for row, loss in enumerate(losses):
                infos[row].update(batch.feedback.of_game(row), move_loss=loss)
            for row in rows.tolist():
                self.reset_infos[row] = batch.feedback.of_game(row)
        self._print()
        return batch.encoding.present(frame.observations, frame.masks), rewards, over, infos

    def set_state(self, state: Snapshot) -> Any:
        """Go back to a state, and return its observations."""
        self._batch.set_state(state)
        return self._batch.encoding.present(*self._batch.look()[:2])

    def get_images(self) -> list[Any]:
        return self._render(range(self.num_envs))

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
        self._require_changeable(attr_name)
        setattr(self, attr_name, value)

    def env_is_wrapped(self, wrapper_class: type, indices: Any = None) -> list[bool]:
        return [wrapper_class.__name__ == "Monitor" for _ in self._get_indices(indices)]

    def close(self) -> None:
        self._batch.close()

    def _require_all(self, indices: Any) -> None:
        if len(set(self._get_indices(indices))) != self.num_envs:
            raise PttError("the games of this VecEnv share their settings; leave `indices` out")


def make_vec_env(
    game: str = "probabilistic", n_envs: int = 1, *, seed: int | None = None, **arguments: Any
) -> TicTacToeVecEnv:
    """`game` is a game's name or its Gymnasium id. The arguments are those of `gym.make`."""
    for name in game_names():
        version = env_ids(get_game(name)).get(str(game).removeprefix("ptt_env:"))
        if version is not None:
            game, arguments = name, {"version": version} | arguments
    render_mode = arguments.pop("render_mode", None)
    env = TicTacToeVecEnv(Batch(n_envs, game, read_arguments(arguments)), render_mode)
    if seed is not None:
        env.seed(seed)
    return env
