"""The tracker as a Stable-Baselines3 callback."""

import os
from typing import Any

from agents.ppo.agent import NetworkPlayer
from agents.ppo.sb3_files import policy_scores
from evaluate.analysis.tracker import Tracker
from ptt_env.positions.base import Positions
from ptt_support.errors import require_extra
from ptt_support.settings import read_count

require_extra("ppo", "stable_baselines3")

from stable_baselines3.common.callbacks import BaseCallback  # noqa: E402

__all__ = ["RegretCallback"]


class RegretCallback(BaseCallback):
    """Records the regret of the model's best legal moves: at the start, the end and `every` steps.

    The figures go to `tracker`, to the model's logger under `validation/`, and at the end to the
    folder `out`. The other arguments are those of `Tracker`.
    """

    def __init__(
        self,
        game: str = "probabilistic",
        *,
        every: int = 10_000,
        out: str | os.PathLike[str] | None = None,
        **arguments: Any,
    ) -> None:
        super().__init__()
        self.tracker = Tracker(game, unit="steps", **arguments)
        self.every, self.out = read_count(every, "every", low=1), out
        self._earlier_steps = 0

    def _on_training_start(self) -> None:
        # Unless told otherwise, each `learn()` counts its steps from 0 again.
        curve, steps = self.tracker.curve, self.model.num_timesteps
        if curve and steps + self._earlier_steps < curve[-1][self.tracker.unit]:
            self._earlier_steps = int(curve[-1][self.tracker.unit]) - steps
        self._record()

    def _on_step(self) -> bool:
        if self._steps - self.tracker.curve[-1][self.tracker.unit] >= self.every:
            self._record()
        return True

    def _on_training_end(self) -> None:
        self._record()
        self.logger.dump(self.model.num_timesteps)  # the model writes nothing after this
        if self.out is not None:
            self.tracker.save(self.out)

    @property
    def _steps(self) -> int:
        return self._earlier_steps + int(self.model.num_timesteps)

    def _record(self) -> None:
        curve, unit = self.tracker.curve, self.tracker.unit
        if curve and curve[-1][unit] == self._steps:
            curve.pop()  # the model may have been updated since, without taking a step
        player = NetworkPlayer({self.tracker.game.name: self._scores})
        _, *figures = self.tracker.record(self._steps, player).items()
        for name, value in figures:
            self.logger.record(f"validation/{name}", value)

    def _scores(self, positions: Positions) -> Any:
        scaler = self.model.get_vec_normalize_env()
        return policy_scores(self.model.policy, positions, scaler.normalize_obs if scaler else None)
