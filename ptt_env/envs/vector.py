"""Many games as one Gymnasium vector environment, stepped by one compiled call."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from gymnasium.utils import seeding
from gymnasium.vector import AutoresetMode, VectorEnv
from gymnasium.vector.utils import batch_space

from ptt_env.envs.actions import read_actions
from ptt_env.envs.arguments import read_arguments
from ptt_env.envs.batch import NotPlaying, Snapshot
from ptt_env.envs.controls import GymnasiumControls
from ptt_env.envs.reports import Frame, Info, vector_info
from ptt_env.render.modes import METADATA, read_render_mode
from ptt_support.arrays import Bools
from ptt_support.errors import PttError, brief, unknown

_MODES = {mode.value: mode for mode in AutoresetMode}


class TicTacToeVectorEnv(GymnasiumControls, VectorEnv[Any, Any, Any]):
    """Takes the arguments of `TicTacToeEnv`, and `autoreset_mode` as `SyncVectorEnv` does.

    With `opponent=None` the caller plays both seats, a ply a step. The reward then goes to the
    player who moved, and the observation is seen by the next one, whom `info["to_move"]` names.
    """

    metadata = METADATA | {"autoreset_mode": AutoresetMode.NEXT_STEP}

    def __init__(
        self,
        num_envs: int = 1,
        game: str = "probabilistic",
        autoreset_mode: AutoresetMode | str = AutoresetMode.NEXT_STEP,
        *,
        render_mode: str | None = None,
        **arguments: Any,
    ) -> None:
        mode = getattr(autoreset_mode, "value", autoreset_mode)
        if mode not in _MODES:
            raise unknown("autoreset_mode", mode, _MODES)
        self.autoreset_mode = _MODES[mode]
        self.metadata = METADATA | {"autoreset_mode": self.autoreset_mode}
        self.render_mode = read_render_mode(render_mode)
        given = read_arguments(arguments)
        batch = self._new_batch(num_envs, game, given, self_play=given.opponent is None)
        self._batch = batch
        self.num_envs = batch.count
        self.single_action_space = batch.encoding.action_space()
        self.single_observation_space = batch.encoding.observation_space()
        self.action_space = batch_space(self.single_action_space, self.num_envs)
        self.observation_space = batch_space(self.single_observation_space, self.num_envs)

    def reset(
        self, *, seed: int | Sequence[int | None] | None = None, options: Info | None = None
    ) -> tuple[Any, Info]:
        chosen = self._read_reset_mask((options or {}).get("reset_mask"))
        if seed is not None or not self._batch.seeded:
            self._seed(seed, chosen)
        frame = self._batch.reset(np.flatnonzero(chosen), options, self._batch.new_frame())
        return self._show(frame), self._info(frame, chosen)

    def step(self, actions: Any) -> tuple[Any, Any, Any, Any, Info]:
        batch = self._batch
        if self.autoreset_mode is AutoresetMode.DISABLED and batch.finished().any():
            row = batch.finished().argmax()
            raise NotPlaying(f"env {row}: the game is over; reset it with the option reset_mask")
        frame = batch.step(read_actions(batch, actions), batch.new_frame())
        rewards = frame.rewards
        over = frame.over
        truncated = batch.truncated()
        final: Info = {}
        if self.autoreset_mode is AutoresetMode.SAME_STEP:
            done = over | truncated
            if done.any():
                final = self._final_info(frame, done)
                rewards = rewards.copy()  # or the restart would clear them
                over = over.copy()
                self._print(done)
                batch.restart(done, frame)
        return self._show(frame), rewards, over, truncated, self._info(frame) | final

    def set_state(self, state: Snapshot, *, seed: int | None = None) -> tuple[Any, Info]:
        """Go back to a state, and return its observations and info. A seed gives it other dice."""
        self._batch.set_state(state)
        if seed is not None:
            self._seed(seed, np.ones(self.num_envs, np.bool_))
        frame = self._batch.look()
        return self._show(frame), self._info(frame)

    def render(self) -> Any:
        if self.render_mode is None:
            return None
        return tuple(self._render(range(self.num_envs)))

    def call(self, name: str, *args: Any, **kwargs: Any) -> tuple[Any, ...]:
        """For each game, an attribute or what a method returns. The method is called only once."""
        if name in ("action_space", "observation_space"):
            name = f"single_{name}"
        if name == "np_random_seed" and not self._batch.seeded:  # Gymnasium picks one when asked
            self._seed(None, np.ones(self.num_envs, np.bool_))
        return tuple(self._each_game(name, *args, **kwargs))

    def get_attr(self, name: str) -> tuple[Any, ...]:
        return self.call(name)

    def set_attr(self, name: str, values: Any) -> None:
        """As in Gymnasium, a list has a value for each game, but here they must all be one."""
        self._require_changeable(name)
        listed = list(values) if isinstance(values, list | tuple) else [values] * self.num_envs
        if listed != listed[:1] * self.num_envs:
            raise PttError("these games share their settings; for a list, use set_opponent")
        setattr(self, name, listed[0])

    def close_extras(self, **_: Any) -> None:
        if hasattr(self, "_batch"):  # Gymnasium 1.1 also closes an env whose arguments were refused
            self._batch.close()

    def _seed(self, seed: Any, chosen: Bools) -> None:
        """As in `SyncVectorEnv`, one seed s gives env i the dice of a single env seeded s + i."""
        if seed is None:
            seed = self.np_random_seed
        if isinstance(seed, int | np.integer):
            seed = [int(seed) + row for row in range(self.num_envs)]
        if np.shape(seed) != (self.num_envs,):
            raise PttError(f"give one seed or a list of {self.num_envs}, not {brief(seed)}")
        seeds = [each if wanted else None for each, wanted in zip(seed, chosen, strict=True)]
        given = [each for each in seeds if each is not None]
        if given:
            self._np_random, self._np_random_seed = seeding.np_random(int(given[0]))
        self._batch.seed(self.np_random, seeds)

    def _read_reset_mask(self, mask: Any) -> Bools:
        if mask is None:
            return np.ones(self.num_envs, np.bool_)
        chosen = np.array(mask)
        if chosen.shape != (self.num_envs,) or chosen.dtype != np.bool_:
            raise PttError(f"reset_mask must be {self.num_envs} booleans, not {brief(mask)}")
        if not chosen.all():
            self._batch.require_started()
        return chosen

    def _show(self, frame: Frame) -> Any:
        self._print()
        return self._batch.encoding.present(frame.observations, frame.masks)

    def _final_info(self, frame: Frame, done: Bools) -> Info:
        """What `info` keeps of the games that end in this step and restart in it too."""
        rows = np.flatnonzero(done)
        ended = self._batch.encoding.split(frame.observations[rows], frame.masks[rows])
        observations = np.full(self.num_envs, None)
        observations[rows] = np.fromiter(ended, object, len(rows))
        return {
            "final_obs": observations,
            "final_info": self._info(frame, done),
            "_final_obs": done,
            "_final_info": done.copy(),
        }

    def _info(self, frame: Frame, present: Bools | None = None) -> Info:
        info = vector_info(frame, self._batch.report_keys, present)
        if self._batch.feedback:
            for key, numbers in self._batch.feedback.of_all().items():
                info[key] = numbers
                info[f"_{key}"] = info["_action_mask"].copy()
        return info
