"""The `ppo` agent, and how it reads its weights."""

import functools
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import Annotated, Any

import numpy as np
from threadpoolctl import ThreadpoolController

from agents.learned import SHIPPED, games_of, shipped_games, shipped_weights
from agents.networks import Network, NumPy
from agents.ppo.sb3_files import read_zip
from ptt_env.agent.base import Agent
from ptt_env.games import Game, get_game
from ptt_env.loading.run_files import weights_path
from ptt_env.positions.base import Positions
from ptt_env.rules.moves import FEATURES
from ptt_support.arrays import Floats
from ptt_support.errors import PttError
from ptt_support.settings import Option
from ptt_support.storage import Arrays, read_arrays, reading

_CELLS_A_CALL = 2304  # so that a layer's output stays in the processor's cache
_TIE = 1e-4  # float32 rounding, which depends on the batch, must not pick among equal moves

_threads = functools.cache(ThreadpoolController)

# Stored results are filed under the digests of an agent's `files`. So weights for any other game
# are listed only when that game is played, and shipping them leaves those results standing.
_ALWAYS_LISTED = tuple(
    SHIPPED / f"ppo-{game}.npz" for game in ("probabilistic-ultimate", "probabilistic", "ultimate")
)

Scorer = Callable[[Positions], Any]


class NetworkScorer:
    """Logits by NumPy alone, so that playing needs no torch."""

    def __init__(self, network: Network, weights: Arrays) -> None:
        self.network, self.backend = network, NumPy(weights, network.game)

    def __call__(self, positions: Positions) -> Floats:
        observations, logits = positions.observation, np.empty(positions.legal.shape)
        size = _CELLS_A_CALL // positions.game.cells
        # On a busy machine, BLAS threads that wait for each other make this twenty times slower.
        with _threads().limit(limits=1, user_api="blas"):
            for first in range(0, len(logits), size):
                rows = slice(first, first + size)
                logits[rows] = self.network(self.backend, observations[rows])[0]
        return logits


class NetworkPlayer(Agent):
    """Plays the legal move with the highest logit."""

    name = "ppo"
    version = 1
    exact = True

    def __init__(self, scorers: dict[str, Scorer]) -> None:
        self.scorers, self.games = scorers, tuple(scorers)

    def scores(self, positions: Positions, rng: np.random.Generator) -> Floats:
        self.prepare(positions.game)
        return np.where(positions.legal, self.scorers[positions.game.name](positions), np.nan)

    def policy(self, positions: Positions, rng: np.random.Generator) -> Floats:
        scores = self.scores(positions, rng)
        best = scores >= np.fmax.reduce(scores, axis=1, keepdims=True) - _TIE
        return best / best.sum(axis=1, keepdims=True)  # type: ignore[no-any-return]


def _read_weights(path: Path) -> dict[str, Scorer]:
    with reading(path):
        record, weights = read_arrays(path, "ppo weights")
        config = record["config"]
        game = get_game(config["game"])
        network = Network(game, config["network"], config["width"], config["depth"])
        scorer, blank = (
            NetworkScorer(network, weights),
            np.ones((1, game.cells * FEATURES), np.float32),
        )
        if not np.isfinite(scorer.network(scorer.backend, blank)[0]).all():
            raise ValueError("the weights are not finite")
        return dict.fromkeys(games_of(game), scorer)


@dataclass
class PPO(NetworkPlayer):
    """A network trained by masked PPO, from game rewards alone."""

    games = shipped_games("ppo")

    run: Annotated[
        str | None, Option("a run folder or an SB3 .zip; by default the shipped weights")
    ] = None
    trusted: Annotated[bool, Option("let SB3 unpickle a .zip, which can run any code")] = False

    def __post_init__(self) -> None:
        super().__post_init__()
        self._shipped = {} if self.run else shipped_weights("ppo")
        self.files = (weights_path(self.run),) if self.run else _ALWAYS_LISTED
        if self.trusted and self.files[0].suffix != ".zip":
            raise PttError("trusted is only for a Stable-Baselines3 .zip")
        scorers: dict[str, Scorer] = {}
        for path in self._shipped.values() or self.files:
            scorers |= (
                read_zip(path, self.trusted) if path.suffix == ".zip" else _read_weights(path)
            )
        super().__init__(scorers)

    def prepare(self, game: Game) -> None:
        super().prepare(game)
        path = self._shipped.get(game.name) or self._shipped.get(str(game.counterpart))
        if path and path not in self.files:
            self.files = (*self.files, path)
