"""The tracker as a Stable-Baselines3 callback."""

import os
from typing import Any

from agents.ppo.agent import NetworkPlayer
from agents.ppo.sb3_files import policy_scores
from evaluate.tracker import Tracker
from ptt_env.positions import Positions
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

    def _on_training_start(self) -> None:
        self._record()

    def _on_step(self) -> bool:
        if self.num_timesteps - self.tracker.curve[-1][self.tracker.unit] >= self.every:
            self._record()
        return True

    def _on_training_end(self) -> None:
        self._record()
        if self.out is not None:
            self.tracker.save(self.out)

    def _record(self) -> None:
        curve, unit = self.tracker.curve, self.tracker.unit
        if curve and curve[-1][unit] == self.model.num_timesteps:
            curve.pop()  # the model may have been updated since, without taking a step
        player = NetworkPlayer({self.tracker.game.name: self._scores})
        _, *figures = self.tracker.record(self.model.num_timesteps, player).items()
        for name, value in figures:
            self.logger.record(f"validation/{name}", value)

    def _scores(self, positions: Positions) -> Any:
        scaler = self.model.get_vec_normalize_env()
        return policy_scores(self.model.policy, positions, scaler.normalize_obs if scaler else None)
