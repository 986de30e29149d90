"""One game as a Gymnasium environment."""

from typing import Any

import gymnasium
import numpy as np

from ptt_env.envs.actions import require_legal
from ptt_env.envs.arguments import read_arguments
from ptt_env.envs.batch import NotPlaying, Snapshot
from ptt_env.envs.controls import GymnasiumControls
from ptt_env.envs.stepping import LOOK, MOVE, RESTART
from ptt_env.positions.match import read_action
from ptt_env.render.modes import METADATA, read_render_mode
from ptt_support.arrays import Bools
from ptt_support.errors import PttError


class NoModel(PttError, AttributeError):
    """Also an AttributeError, so that `hasattr(env, "P")` answers."""


class TicTacToeEnv(GymnasiumControls, gymnasium.Env[Any, Any]):
    """A learner against a built-in opponent. A step is the learner's move and the reply.

    Arguments:
        opponent: an agent's name, an `Agent` or a function; or a list, from which each game
            draws one. Default "random".
        first: "random" (default), "agent" or "opponent".
        grid: a sampler's name (default "abraham"), a grid, a pool, a file, or `f(rng) -> grid`.
        illegal: an illegal move loses the game ("lose", default) or raises ("raise").
        observation: "flat" (default), "dict" or "index".
        render_mode: "ansi", "rgb_array" or "human".
        rule: on Ultimate, "standard" (default) or "free".
        version: 1, the only one. Giving it pins the form of `info`.
        max_episode_steps: the steps after which a game is truncated. By default none is.
        feedback: on a solved game, True adds `move_values` and `move_loss` to `info`.
        threads: the most cores on which new grids are solved; by default all.
        games: where the odds are hidden, the games of a match, which is one episode. Default 20.
        evidence: there, what stands for the odds: the draws' "totals" (default) or the "latest".

    Action: a cell, from 0, row by row; on Ultimate 9 × board + cell.
    Observation: float32; `reshape(cells, 6)` gives mine, theirs, legal, good, neutral, bad.
    Reward: +1 for a win, −1 for a loss, otherwise 0.
    Info: `action_mask`; `agent_action`, `agent_outcome`, `opponent_action` and `opponent_outcome`
        (0 good, 1 neutral, 2 bad, −1 none); `winner` and `reason`, as in `ptt_env.codes`.
    Reset options: `grid`, and `board`, on which the learner is x and moves next.
    """

    metadata = METADATA

    def __init__(
        self, game: str = "probabilistic", *, render_mode: str | None = None, **arguments: Any
    ) -> None:
        self.render_mode = read_render_mode(render_mode)
        batch = self._new_batch(1, game, read_arguments(arguments))
        self._batch = batch
        self.action_space = batch.encoding.action_space()
        self.observation_space = batch.encoding.observation_space()
        self._frame = batch.new_frame()
        self._commands = np.zeros(1, np.int8)
        self._actions = np.zeros(1, np.int64)
        self._arguments = batch.arguments(self._commands, self._actions, self._frame)
        self._is_over = False
        self._model: tuple[Any, Any] | None = None  # an opponent, and `P` against it

    def reset(
        self, *, seed: int | None = None, options: dict[str, Any] | None = None
    ) -> tuple[Any, dict[str, Any]]:
        batch = self._batch
        if seed is not None or not batch.seeded:
            self._seed(seed)
        if options:
            batch.reset(np.arange(1), options, self._frame)
            return self._show()
        return self._run(RESTART)

    def step(self, action: Any) -> tuple[Any, float, bool, bool, dict[str, Any]]:
        batch = self._batch
        if self._is_over or not batch.started:
            batch.require_started()
            raise NotPlaying("the game is over: call reset() to start the next")
        cell = read_action(action, batch.game.cells)
        if batch.raises:
            require_legal(batch, 0, cell)
        observation, info = self._run(MOVE, cell)
        truncated = bool(batch.step_limit and batch.truncated()[0])
        return observation, self._frame.rewards.item(), self._is_over, truncated, info

    def action_masks(self) -> Bools:
        """Which actions are legal, for MaskablePPO. All true once the game is over."""
        self._batch.require_started()
        return self._frame.masks[0].astype(np.bool_)  # type: ignore[no-any-return]

    @property
    def P(self) -> dict[int, dict[int, list[tuple[float, int, float, bool]]]]:
        """`P[s][a]` lists (probability, next, reward, terminated), as in Gymnasium's FrozenLake."""
        from ptt_env.envs.decision_process import tabular  # late, since it imports SciPy

        batch = self._batch
        opponent = self.opponent
        if self._model is None or self._model[0] is not opponent:
            try:
                if batch.encoding.kind != "index" or isinstance(opponent, list):
                    raise PttError("it needs observation='index' and one opponent")
                model = tabular(batch.dealer.source, opponent, game=batch.game.name)
            except PttError as error:
                raise NoModel(f"this env has no P: {error}") from None
            self._model = opponent, model.P
        return self._model[1]

    def set_wrapper_attr(self, name: str, value: Any, *, force: bool = True) -> bool:
        self._require_changeable(name)
        return super().set_wrapper_attr(name, value, force=force)

    def set_state(self, state: Snapshot, *, seed: int | None = None) -> tuple[Any, dict[str, Any]]:
        """Go back to a state, and return its observation and info. A seed gives it other dice."""
        self._batch.set_state(state)
        if seed is not None:
            self._seed(seed)
        return self._run(LOOK)

    def render(self) -> Any:
        return self._render([0])[0]

    def close(self) -> None:
        self._batch.close()

    def _seed(self, seed: int | None) -> None:
        super().reset(seed=seed)
        self._batch.seed(self.np_random, [self.np_random_seed])

    def _run(self, command: int, action: int = 0) -> tuple[Any, dict[str, Any]]:
        self._commands[0] = command
        self._actions[0] = action
        self._batch.run(self._commands, self._actions, self._frame, self._arguments)
        return self._show()

    def _show(self) -> tuple[Any, dict[str, Any]]:
        observations, masks, report, _, _ = self._frame
        action, outcome, reply, reply_outcome, winner, reason, game = report.ravel().tolist()
        mask = masks.flatten()
        info = {
            "action_mask": mask,
            "agent_action": action,
            "agent_outcome": outcome,
            "opponent_action": reply,
            "opponent_outcome": reply_outcome,
            "winner": winner,
            "reason": reason,
        }
        if self._batch.match_length:
            info["game"] = game
            self._is_over = game == self._batch.match_length
        else:
            self._is_over = winner >= 0
        if self._batch.feedback:
            info |= self._batch.feedback.of_game(0)
        if self.render_mode == "human":
            self.render()
        return self._batch.encoding.present(observations.flatten(), mask), info
