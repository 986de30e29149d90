"""One game that people can play, take back and replay."""

import functools
import hashlib
from collections.abc import Mapping

import numpy as np

from ptt_env.agent.base import ask, choose
from ptt_env.agent.player import Player
from ptt_env.games import Game
from ptt_env.grids.source import GridSource, grids_for
from ptt_env.positions.match import Match
from ptt_env.rules import dice
from ptt_env.solver.grid_batch import GridBatch
from ptt_support.errors import PttError

HUMAN = "human"

Players = Mapping[str, Player | None]  # by mark; None is a human


def default_opponent(game: Game) -> str:
    return "optimal" if game.solvable else "mcts"


def name_of(player: Player | None) -> str:
    if player is None:
        return HUMAN
    return f"{player} ({player.detail})" if player.detail else str(player)


@functools.lru_cache(maxsize=2)
def _recent_grid(game: Game, grid: bytes) -> GridBatch:
    """The page replays its game with every request, and must not solve a large grid each time."""
    return GridBatch(game, np.frombuffer(grid).reshape(1, game.cells, 3).copy())


class Session:
    """The seed fixes the grid, the starter and each turn's dice, so undoing rolls no new dice."""

    def __init__(
        self, game: Game, source: GridSource, players: Players, seed: int, first: str
    ) -> None:
        self.players = players
        self.seed = seed
        for player in filter(None, players.values()):
            player.prepare(game)
        number = 0 if source.pool is None else seed
        grid = grids_for("training", game, source, seed=seed).take(number, 1)
        grid_batch = _recent_grid(game, grid.tobytes())
        starter = "xo"[dice.key(seed, "starter") % 2] if first == "random" else first
        self.history = [Match(grid_batch, game.start, starter)]
        self._in_step: set[str] = set()  # the marks whose agents have followed the game so far

    @property
    def match(self) -> Match:
        return self.history[-1]

    @property
    def winner(self) -> str | None:
        return self.match.scene.winner

    @property
    def mover(self) -> Player | None:
        return self.players[self.match.to_move]

    @property
    def lone_human(self) -> str | None:
        """The mark of the person who plays against an agent. Only they can be called "you"."""
        humans = [mark for mark, player in self.players.items() if player is None]
        return humans[0] if len(humans) == 1 else None

    @property
    def grid_digest(self) -> str:
        """Tells apart the grids that one seed gives under different `--grid` flags."""
        return hashlib.sha256(self.match.grid.tobytes()).hexdigest()[:8]

    def rng(self, purpose: str, turn: int = 0) -> np.random.Generator:
        return np.random.default_rng(dice.key(self.seed, turn or len(self.history), purpose))

    def play(self, action: int) -> None:
        self.history.append(self.match.play(action, self.rng("dice")))

    def let_agent_play(self) -> None:
        agent = self.mover
        mark = self.match.to_move
        assert agent
        if agent.remembers and mark not in self._in_step:
            # Take it through this game from the start.
            agent.begin_game()
            for turn, match in enumerate(self.history[:-1], 1):
                if match.to_move == mark:
                    ask(agent, match.positions, self.rng("agent", turn))
        self._in_step.add(mark)
        self.play(int(choose(agent, self.match.positions, self.rng("agent"))[0]))

    def human_turns(self) -> list[int]:
        return [n for n, move in enumerate(self.match.moves) if self.players[move.player] is None]

    def undo(self) -> None:
        """Go back to before the last move by a human."""
        if not self.human_turns():
            raise PttError("there is no move of yours to take back")
        del self.history[self.human_turns()[-1] + 1 :]
        self._in_step.clear()
