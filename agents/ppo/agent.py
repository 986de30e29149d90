"""The `ppo` agent, and how it reads its weights."""

import functools
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import Annotated, Any

import numpy as np
from threadpoolctl import ThreadpoolController

from agents.learned import Learned, Weights, game_in, shipped_games, weight_files, weights_by_game
from agents.networks import Network, NumPy
from agents.ppo.sb3_files import read_zip
from ptt_env.positions.base import Positions
from ptt_env.rules.moves import FEATURES
from ptt_support.arrays import Floats
from ptt_support.errors import PttError
from ptt_support.settings import Option
from ptt_support.storage import Arrays, read_arrays, reading

_CELLS_A_CALL = 2304  # so that a layer's output stays in the processor's cache
_TIE = 1e-4  # float32 rounding, which depends on the batch, must not pick among equal moves

_threads = functools.cache(ThreadpoolController)

Scorer = Callable[[Positions], Any]


class NetworkScorer:
    """Logits by NumPy alone, so that playing needs no torch."""

    def __init__(self, network: Network, weights: Arrays) -> None:
        self.network = network
        self.backend = NumPy(weights, network.game)

    def __call__(self, positions: Positions) -> Floats:
        observations = positions.observation
        logits = np.empty(positions.legal.shape)
        size = _CELLS_A_CALL // positions.game.cells
        # On a busy machine, BLAS threads that wait for each other make this twenty times slower.
        with _threads().limit(limits=1, user_api="blas"):
            for first in range(0, len(logits), size):
                rows = slice(first, first + size)
                logits[rows] = self.network(self.backend, observations[rows])[0]
        return logits


class NetworkPlayer(Learned[Scorer]):
    """Plays the legal move with the highest logit."""

    name = "ppo"
    version = 1
    exact = True

    def __init__(self, scorers: dict[str, Scorer]) -> None:
        self.use({name: Weights(scorer, None, None) for name, scorer in scorers.items()})

    def scores(self, positions: Positions, rng: np.random.Generator) -> Floats:
        scorer = self.model_for(positions.game)
        return np.where(positions.legal, scorer(positions), np.nan)

    def policy(self, positions: Positions, rng: np.random.Generator) -> Floats:
        scores = self.scores(positions, rng)
        best = scores >= np.fmax.reduce(scores, axis=1, keepdims=True) - _TIE
        return best / best.sum(axis=1, keepdims=True)  # type: ignore[no-any-return]


def _read_weights(path: Path) -> Weights[Scorer]:
    with reading(path):
        record, weights = read_arrays(path, "ppo weights")
        config = record["config"]
        game = game_in(config)
        network = Network(game, config["network"], config["width"], config["depth"])
        scorer = NetworkScorer(network, weights)
        blank = np.ones((1, game.cells * FEATURES), np.float32)
        if not np.isfinite(scorer.network(scorer.backend, blank)[0]).all():
            raise ValueError("the weights are not finite")
        return Weights(scorer, path, game)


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
        files = weight_files("ppo", self.run)
        if files[0].suffix == ".zip":
            scorer, games = read_zip(files[0], self.trusted)
            self.use(dict.fromkeys(games, Weights(scorer, files[0], trained_on=None)))
        elif self.trusted:
            raise PttError("trusted is only for a Stable-Baselines3 .zip")
        else:
            self.use(weights_by_game(map(_read_weights, files)))
