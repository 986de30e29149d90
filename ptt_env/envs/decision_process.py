"""The decision process that an environment presents on one grid, as arrays.

A state is a live board on the learner's turn. A transition is the learner's move and the reply.
"""

import itertools
from functools import cached_property
from typing import Any

import numpy as np
from scipy import sparse
from scipy.sparse.linalg import spsolve_triangular

from ptt_env.agent.exactness import ask_exactly, require_no_draws
from ptt_env.games import Game, get_game
from ptt_env.grids.source import grid_source
from ptt_env.loading.registry import make_player
from ptt_env.positions.base import Positions
from ptt_env.rules.base import NEUTRAL
from ptt_env.solver.base import require_solvable
from ptt_env.solver.graph import graph_of
from ptt_env.solver.grid_batch import GridBatch
from ptt_env.uses import RULES, SOLVER, note_use
from ptt_support.arrays import Bools, Bytes, Floats, Floats32, Ints
from ptt_support.errors import PttError
from ptt_support.settings import read_choice

Outcomes = list[tuple[float, int, float, bool]]  # probability, next observation, reward, terminated

_AGENT_STARTS = {"random": 0.5, "agent": 1.0, "opponent": 0.0}
_FINAL_REWARDS = np.array([1.0, -1.0, 0.0])  # for a board that is won, lost and tied
_ILLEGAL_REWARD = -1.0


class DecisionProcess:
    """With S states and A actions. States with more marks come first, and the empty board last.

    Attributes:
        boards: (S, A), +1 for the learner's marks, −1 for the opponent's and 0.
        indices: (S,), each board as `observation="index"` shows it.
        observations: (S, 6 × A), each board as `observation="flat"` shows it.
        legal: (S, A).
        start: (S,), the chance that the learner's first turn is in each state.
        transitions: sparse (S × A, S). Row s × A + a holds the chances of the next states, and
            what it lacks of 1 is the chance that the game ends.
        rewards: (S, A), expected. An illegal move ends the game with −1, as in the environment.
    """

    def __init__(self, game: Game, grid: Floats, opponent: Any, first: str) -> None:
        graph = graph_of(game)
        agent_starts = _AGENT_STARTS[read_choice(first, _AGENT_STARTS, "first")]
        on_grid = np.zeros(graph.live, np.int64)
        self._positions = Positions(graph.states, GridBatch(game, grid[None].copy()), on_grid)
        self.boards: Bytes = self._positions.board
        self.legal: Bools = self._positions.legal
        self.indices: Ints = (self.boards % 3) @ 3 ** np.arange(game.cells)
        # Here every board has a column of its own: the states first, and then the finished boards.
        finished = np.flatnonzero(graph.number >= graph.live)
        self._index_of = np.concatenate([self.indices, finished])
        final_rewards = _FINAL_REWARDS[graph.number[finished] - graph.live]
        self._arrival_rewards = np.concatenate([np.zeros(graph.live), final_rewards])
        turned = graph.moves[graph.first[:-1], NEUTRAL]  # each state as the opponent sees it
        replies = self._policy(opponent)[turned]
        reply = _by_state(replies) @ self._outcomes(grid, marks=(2, 0, 1))
        stay = sparse.eye_array(len(finished), len(self._index_of), k=graph.live)
        move = self._outcomes(grid, marks=(1, 0, 2))
        self._steps = move @ sparse.vstack([reply, stay], format="csr")
        self.transitions = self._steps[:, : graph.live]
        rewards = (self._steps @ self._arrival_rewards).reshape(self.legal.shape)
        self.rewards: Floats = np.where(self.legal, rewards, _ILLEGAL_REWARD)
        after_opening = reply[[graph.empty_board]].toarray()[0, : graph.live]
        self.start: Floats = (1 - agent_starts) * after_opening
        self.start[graph.empty_board] += agent_starts

    @property
    def observations(self) -> Floats32:
        return self._positions.observation

    def optimal_values(self) -> tuple[Floats, Floats]:
        """V of shape (S,) and Q of shape (S, A), for the best reply to the opponent."""
        states, actions = self.legal.shape
        marks = np.count_nonzero(self.boards, axis=1)
        values = np.zeros(states)
        bounds = [0, *(np.flatnonzero(np.diff(marks)) + 1), states]
        # Only two neutral draws lead back to a state, and all else to one with more marks.
        for first, end in itertools.pairwise(bounds):
            steps = self.transitions[first * actions : end * actions]
            onward = self.rewards[first:end] + (steps @ values).reshape(-1, actions)
            back = steps[:, first:end].sum(axis=1).reshape(-1, actions)
            values[first:end] = (onward / (1 - back)).max(axis=1)
        return values, self._action_values(values)

    def values(self, agent: Any) -> tuple[Floats, Floats]:
        """V and Q for an agent's own play. It may also be probabilities of shape (S, A)."""
        policy = self._policy(agent)
        values = spsolve_triangular(self._flow(policy), (policy * self.rewards).sum(axis=1))
        return values, self._action_values(values)

    def visits(self, agent: Any) -> Floats:
        """Shape (S,): how many turns a game the agent is expected to have in each state."""
        flow = self._flow(self._policy(agent)).T.tocsr()
        return spsolve_triangular(flow, self.start, lower=False)  # type: ignore[no-any-return]

    @cached_property
    def P(self) -> dict[int, dict[int, Outcomes]]:
        """The same process over `observation="index"`, in the form of Gymnasium's FrozenLake."""
        steps = self._steps
        states, actions = self.legal.shape
        columns = steps.indices
        parts = (
            steps.data,
            self._index_of[columns],
            self._arrival_rewards[columns],
            columns >= states,
        )
        outcomes: Outcomes = list(zip(*(part.tolist() for part in parts), strict=True))
        rows = [outcomes[first:end] for first, end in itertools.pairwise(steps.indptr.tolist())]
        table = {
            index: {action: [(1.0, index, 0.0, True)] for action in range(actions)}
            for index in range(len(self._index_of))
        }
        for state, index in enumerate(self.indices.tolist()):
            for action in range(actions):
                forfeit = [(1.0, index, _ILLEGAL_REWARD, True)]
                table[index][action] = rows[state * actions + action] or forfeit
        return table

    def _outcomes(self, grid: Floats, marks: tuple[int, int, int]) -> Any:
        """Sparse (S × A, all boards): where one move leads, if its outcomes leave these digits."""
        column_of = np.empty_like(self._index_of)
        column_of[self._index_of] = np.arange(len(column_of))
        states, cells = self.legal.nonzero()
        after = self.indices[states, None] + 3 ** cells[:, None] * marks
        rows = np.concatenate([[0], 3 * self.legal.cumsum()])
        entries = grid[cells].ravel(), column_of[after].ravel(), rows
        return sparse.csr_array(entries, shape=(self.legal.size, len(column_of)))

    def _action_values(self, values: Floats) -> Floats:
        return self.rewards + (self.transitions @ values).reshape(self.rewards.shape)  # type: ignore[no-any-return]

    def _flow(self, policy: Floats) -> Any:
        """The identity less the policy's transitions, which is lower triangular."""
        return sparse.eye_array(len(policy), format="csr") - _by_state(policy) @ self.transitions

    def _policy(self, agent: Any) -> Floats:
        if hasattr(agent, "detach"):  # a torch tensor
            return self._checked(np.asarray(agent.detach()))
        if isinstance(agent, np.ndarray | list):
            return self._checked(np.asarray(agent))
        player = make_player(agent)
        player.prepare(self._positions.game)
        player.declare_exact()
        if not player.exact:
            raise PttError(f"{player} does not report its true move probabilities")
        require_no_draws(player, self._positions)
        answers = ask_exactly(player, self._positions).require(str(player))
        return self._checked(answers.probabilities)

    def _checked(self, policy: Floats) -> Floats:
        if policy.shape != self.legal.shape or policy.dtype.kind not in "biuf":
            raise PttError(f"a policy is numbers of shape {self.legal.shape}, not {policy.shape}")
        totals = policy.sum(axis=1, keepdims=True, dtype=np.float64)
        if not ((policy >= 0).all() and np.allclose(totals, 1, atol=1e-4)):
            raise PttError("each row of a policy must be probabilities that sum to 1")
        return policy / totals  # type: ignore[no-any-return]


def _by_state(policy: Floats) -> Any:
    """Sparse (S, S × A), which averages each state's rows under the policy."""
    states, actions = policy.nonzero()
    entries = policy[states, actions], (states, states * policy.shape[1] + actions)
    return sparse.csr_array(entries, shape=(len(policy), policy.size))


def tabular(
    grid: Any = None,
    opponent: Any = "optimal",
    *,
    game: str = "probabilistic",
    first: str = "random",
) -> DecisionProcess:
    """The process that the environment presents on one grid, against an opponent that is exact."""
    note_use(RULES)
    note_use(SOLVER)  # it holds the whole game
    played = get_game(game)
    played.require_open_odds("tabular")
    require_solvable(played)
    graph_of(played)  # refuses a board that is too large, before anything is read or solved
    pool = grid_source(played, grid).pool
    if pool is None or len(pool) != 1:
        raise PttError(f"a decision process needs one fixed grid of shape ({played.cells}, 3)")
    return DecisionProcess(played, pool[0], opponent, first)
