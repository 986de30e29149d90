"""A native Stable-Baselines3 `VecEnv`, stepped by one compiled call, with masks for MaskablePPO."""

from typing import Any

import numpy as np

from ptt_env.codes import Reason, Winner
from ptt_env.envs.actions import read_actions
from ptt_env.envs.arguments import read_arguments
from ptt_env.envs.batch import Batch, Snapshot
from ptt_env.envs.controls import Controls
from ptt_env.envs.stepping import EXTRA, REASON, WINNER
from ptt_env.games import game_names, get_game
from ptt_env.render.modes import METADATA, read_render_mode
from ptt_support.errors import PttError, require_extra, unknown

require_extra("ppo", "stable_baselines3")

from stable_baselines3.common.vec_env import VecEnv  # noqa: E402

__all__ = ["make_vec_env"]

_UNFINISHED = {"winner": int(Winner.NONE), "reason": int(Reason.NONE)}


class TicTacToeVecEnv(Controls, VecEnv):
    """A game's `info` holds little, since a full dict a game costs more than the step.

    It has `winner` and `reason`, and in a match `game`. At the episode's end it also has
    `terminal_observation`, and `episode` as `Monitor` gives it. With `feedback`, `move_values` goes
    with the observation that is returned, which at the end is the next episode's.
    """

    def __init__(self, batch: Batch, render_mode: str | None = None) -> None:
        self._batch = batch
        self.render_mode = read_render_mode(render_mode)
        super().__init__(
            batch.count, batch.encoding.observation_space(), batch.encoding.action_space()
        )
        self.metadata = dict(METADATA)
        self._lengths = np.zeros(batch.count, np.int64)
        self._returns = np.zeros(batch.count)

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
        self._returns[:] = 0
        if batch.feedback:
            self.reset_infos = [batch.feedback.of_game(row) for row in range(self.num_envs)]
        self._print()
        return batch.encoding.present(frame.observations, frame.masks)

    def step_async(self, actions: Any) -> None:
        self._actions = read_actions(self._batch, actions)

    def step_wait(self) -> Any:
        batch = self._batch
        frame = batch.step(self._actions, batch.new_frame())
        rewards = frame.rewards.astype(np.float32)
        over = frame.over | batch.truncated()
        rows = np.flatnonzero(over)
        self._lengths += 1
        self._returns += frame.rewards
        infos: list[dict[str, Any]] = [_UNFINISHED.copy() for _ in range(self.num_envs)]
        ended = zip(
            rows.tolist(),
            frame.report[WINNER, rows].tolist(),
            frame.report[REASON, rows].tolist(),
            frame.over[rows].tolist(),
            self._returns[rows].tolist(),
            self._lengths[rows].tolist(),
            batch.encoding.split(frame.observations[rows], frame.masks[rows]),
            strict=True,
        )
        for row, winner, reason, terminated, reward, length, observation in ended:
            infos[row] = {
                "winner": winner,
                "reason": reason,
                "terminal_observation": observation,
                "TimeLimit.truncated": not terminated,
                "episode": {"r": reward, "l": length},
            }
        if batch.match_length:  # whose games also end within an episode
            told = frame.report[[WINNER, REASON, EXTRA]].tolist()
            for info, winner, reason, game in zip(infos, *told, strict=True):
                info.update(winner=winner, reason=reason, game=game)
        self._lengths[rows] = 0
        self._returns[rows] = 0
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
        frame = self._batch.look()
        return self._batch.encoding.present(frame.observations, frame.masks)

    def get_images(self) -> list[Any]:
        return self._render(range(self.num_envs))

    def render(self, mode: str | None = None) -> Any:
        """Pictures are tiled into one; text comes as a list."""
        return super().render(mode) if self.render_mode == "rgb_array" else self.get_images()

    def env_method(self, method_name: str, *args: Any, indices: Any = None, **kwargs: Any) -> Any:
        if method_name not in ("action_masks", "render"):  # any other acts on all games
            self._require_all(indices)
        return self._select(self._each_game(method_name, *args, **kwargs), indices)

    def get_attr(self, attr_name: str, indices: Any = None) -> list[Any]:
        if attr_name == "np_random_seed":
            values = self._batch.seeds()
        else:
            values = [getattr(self, attr_name)] * self._batch.count
        return list(self._select(values, indices))

    def set_attr(self, attr_name: str, value: Any, indices: Any = None) -> None:
        self._require_all(indices)
        self._require_changeable(attr_name)
        setattr(self, attr_name, value)

    def env_is_wrapped(self, wrapper_class: type, indices: Any = None) -> list[bool]:
        return [wrapper_class.__name__ == "Monitor" for _ in self._get_indices(indices)]

    def close(self) -> None:
        self._batch.close()

    def _select(self, values: Any, indices: Any) -> Any:
        if indices is None:
            return values
        return [values[row] for row in self._get_indices(indices)]

    def _require_all(self, indices: Any) -> None:
        if len(set(self._get_indices(indices))) != self.num_envs:
            raise PttError("the games of this VecEnv share their settings; leave `indices` out")


def make_vec_env(
    game: str = "probabilistic", n_envs: int = 1, *, seed: int | None = None, **arguments: Any
) -> TicTacToeVecEnv:
    """`game` is a game's name or its Gymnasium id. The arguments are those of `gym.make`."""
    render_mode = arguments.pop("render_mode", None)
    batch = Batch(n_envs, _name_of(game), read_arguments(arguments))
    env = TicTacToeVecEnv(batch, render_mode)
    if seed is not None:
        env.seed(seed)
    return env


def _name_of(game: str) -> str:
    """The name of the game with this Gymnasium id. What is no id is returned as it is."""
    env_id = str(game).removeprefix("ptt_env:")
    names = {get_game(name).env_id: name for name in game_names()}
    if env_id in names:
        return names[env_id]
    if "/" in env_id:
        raise unknown("id", env_id, filter(None, names))
    return game
