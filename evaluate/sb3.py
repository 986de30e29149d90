"""A Stable-Baselines3 model as an agent, and the tracker as a callback."""

import functools
import os
from collections.abc import Callable
from typing import Any

from agents.ppo.agent import NetworkPlayer
from agents.ppo.sb3_files import form_of, policy_scores
from agents.ppo.sb3_observations import HOW_TO_ENTER
from evaluate.analysis.tracker import Tracker
from ptt_env.agent.base import Agent
from ptt_env.envs.encoding import Encoding
from ptt_env.games import Game, get_game
from ptt_support.errors import PttError, require_extra
from ptt_support.settings import read_count

require_extra("ppo", "stable_baselines3")

from stable_baselines3.common.callbacks import BaseCallback  # noqa: E402

__all__ = ["RegretCallback", "model_as_agent"]


def model_as_agent(
    model: Any, transform: Callable[[Any], Any] | None, game: str | Game = "probabilistic"
) -> Agent:
    """An exact agent that plays the model's best legal move.

    `transform` turns a batch of the environment's observations into those that the model was
    trained on. None says that they are the same.
    """
    scorer = functools.partial(policy_scores, model.policy, transform=transform)
    return NetworkPlayer({get_game(game).name: scorer})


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
        self.every = read_count(every, "every", low=1)
        self.out = out
        self._earlier_steps = 0

    def _on_training_start(self) -> None:
        self._require_own_observations()
        # Unless told otherwise, each `learn()` counts its steps from 0 again.
        if self._steps < self._last_recorded:
            self._earlier_steps = self._last_recorded - self.model.num_timesteps
        self._record()

    def _on_step(self) -> bool:
        if self._steps - self._last_recorded >= self.every:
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

    @property
    def _last_recorded(self) -> int:
        """The steps at the curve's last point, or −1 before the first."""
        curve = self.tracker.curve
        return int(curve[-1][self.tracker.unit]) if curve else -1

    def _require_own_observations(self) -> None:
        """`VecNormalize` leaves the space alone, and is the one wrapper that is applied here."""
        space = self.model.observation_space
        game = self.tracker.game
        if form_of(space, game) != "flat":
            return
        own = Encoding(game, "flat").observation_space()
        if space.shape != own.shape or space.low.any() or (space.high != 1).any():  # type: ignore[attr-defined]
            raise PttError(
                f"the model's observations are not those of {game}, so use a Tracker in place of "
                f"the callback; {HOW_TO_ENTER}"
            )

    def _record(self) -> None:
        if self._last_recorded == self._steps:
            self.tracker.curve.pop()  # the model may have been updated since, without a step
        scaler = self.model.get_vec_normalize_env()
        transform = scaler.normalize_obs if scaler else None
        agent = model_as_agent(self.model, transform, self.tracker.game)
        for name, value in self.tracker.record(self._steps, agent).items():
            if name != self.tracker.unit:
                self.logger.record(f"validation/{name}", value)
