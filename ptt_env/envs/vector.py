"""Many games as one Gymnasium vector environment, stepped by one compiled call."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from gymnasium.utils import seeding
from gymnasium.vector import AutoresetMode, VectorEnv
from gymnasium.vector.utils import batch_space

from ptt_env.envs.batch import Batch, Frame, NotPlaying, Snapshot
from ptt_env.envs.stepping import (
    ENDING,
    MOVE_KEYS,
    REASON_CODES,
    REASONS,
    REWARDS,
    WINNER_CODES,
    WINNERS,
)
from ptt_env.render.modes import METADATA
from ptt_support.arrays import Bools
from ptt_support.errors import PttError, brief, unknown

_REWARDS = np.array(REWARDS)
_WINNERS, _REASONS = np.array(WINNERS, object), np.array(REASONS, object)
_MODES = {mode.value: mode for mode in AutoresetMode}

Info = dict[str, Any]


class TicTacToeVectorEnv(VectorEnv[Any, Any, Any]):
    """Takes the arguments of `TicTacToeEnv`, and `autoreset_mode` as `SyncVectorEnv` does."""

    metadata = METADATA | {"autoreset_mode": AutoresetMode.NEXT_STEP}

    def __init__(
        self,
        num_envs: int = 1,
        game: str = "probabilistic",
        autoreset_mode: AutoresetMode | str = AutoresetMode.NEXT_STEP,
        **arguments: Any,
    ) -> None:
        mode = getattr(autoreset_mode, "value", autoreset_mode)
        if mode not in _MODES:
            raise unknown("autoreset_mode", mode, _MODES)
        self.autoreset_mode = _MODES[mode]
        self.metadata = METADATA | {"autoreset_mode": self.autoreset_mode}
        self._batch = batch = Batch(num_envs, game, **arguments)
        self.num_envs, self.render_mode = batch.count, batch.render_mode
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
        return self._show(frame), _info(self._batch.version, frame, chosen)

    def step(self, actions: Any) -> tuple[Any, Any, Any, Any, Info]:
        batch = self._batch
        if self.autoreset_mode is AutoresetMode.DISABLED and batch.slots["ending"].any():
            row = np.flatnonzero(batch.slots["ending"])[0]
            raise NotPlaying(f"env {row}: the game is over; reset it with the option reset_mask")
        frame = batch.step(batch.read_actions(actions), batch.new_frame())
        rewards, over = _REWARDS.take(frame.report[ENDING]), frame.report[ENDING] != 0
        final: Info = {}
        if self.autoreset_mode is AutoresetMode.SAME_STEP and over.any():
            rows, last = np.flatnonzero(over), np.full(self.num_envs, None)
            ended = batch.encoding.split(frame.observations[rows], frame.masks[rows])
            last[rows] = np.fromiter(ended, object, len(rows))
            final = {"final_obs": last, "final_info": _info(self._batch.version, frame, over)}
            final |= {"_final_obs": over.copy(), "_final_info": over.copy()}
            batch.restart(over, frame)
        return (
            self._show(frame),
            rewards,
            over,
            np.zeros_like(over),
            _info(self._batch.version, frame) | final,
        )

    def action_masks(self) -> Bools:
        """Which actions are legal, shape (num_envs, cells). All true where the game is over."""
        return self._batch.masks()

    def set_opponent(self, opponent: Any) -> None:
        """Play this opponent in every game, from its next move on."""
        self._batch.set_opponent(opponent)

    def get_state(self) -> Snapshot:
        """A copy of all boards, grids and dice, for `set_state`."""
        return self._batch.get_state()

    def set_state(self, state: Snapshot, *, seed: int | None = None) -> tuple[Any, Info]:
        """Go back to a state, and return its observations and info. A seed gives it other dice."""
        self._batch.set_state(state)
        if seed is not None:
            self._seed(seed, np.ones(self.num_envs, np.bool_))
        frame = self._batch.look()
        return self._show(frame), _info(self._batch.version, frame)

    def render(self) -> Any:
        if self.render_mode is None:
            return None
        return tuple(self._batch.render(row) for row in range(self.num_envs))

    def _seed(self, seed: Any, chosen: Bools) -> None:
        """As in `SyncVectorEnv`, one seed s gives env i the dice of a single env seeded s + i."""
        if seed is None or isinstance(seed, int | np.integer):
            seed = [None if seed is None else int(seed) + row for row in range(self.num_envs)]
        if np.shape(seed) != (self.num_envs,):
            raise PttError(f"give one seed or a list of {self.num_envs}, not {brief(seed)}")
        seeds = [each if wanted else None for each, wanted in zip(seed, chosen, strict=True)]
        if (first := next((each for each in seeds if each is not None), None)) is not None:
            self._np_random, self._np_random_seed = seeding.np_random(int(first))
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
        if self.render_mode == "human":
            self.render()
        return self._batch.encoding.present(frame.observations, frame.masks)


def _info(version: int, frame: Frame, present: Bools | None = None) -> Info:
    """In Gymnasium's vector form, where `_key` says which envs have `key`."""
    ending = frame.report[ENDING]
    masks = frame.masks if present is None else frame.masks.copy()  # or a restart would alter it
    info: Info = {"action_mask": masks}
    info.update(zip(MOVE_KEYS, frame.report[:ENDING].astype(np.int64), strict=True))
    if version:
        info |= {"winner": WINNER_CODES.take(ending), "reason": REASON_CODES.take(ending)}
    flags = np.empty((len(info), len(ending)), np.bool_)
    flags[:] = True if present is None else present
    info.update(zip([f"_{key}" for key in info], flags, strict=True))
    over = (ending != 0) & flags[0]
    if not version and over.any():
        info["winner"], info["_winner"] = _WINNERS.take(ending), over
        info["reason"], info["_reason"] = _REASONS.take(ending), over.copy()
    return info
