"""Learns a model of the game from random play, and plans in it at each move.

The model's form is given: the players take turns to pick an empty cell, its odds draw an outcome,
and that outcome may leave a mark there. What fills this form is learned: which mark an outcome
leaves, which boards end a game and what they pay, how the opponent replies, and which odds a cell
is likely to have. The first three are tables, the last is a mixture, and there is no network.
"""

import numba
import numpy as np

from ptt_env import as_agent, symmetries

ENVS = 250
KINDS = 64  # of cell in the prior, each with its own odds
EM_STEPS = 300
UNSEEN = 0.01  # is added to the count of each reply that the opponent could make

CELLS, OUTCOMES = 9, 3
MARKS = 3  # a cell is empty, mine or theirs, and a board is its marks as a number in base 3
PLACES = MARKS ** np.arange(CELLS)
BOARDS = np.arange(MARKS**CELLS)[:, None] // PLACES % MARKS
SIDES = "agent", "opponent"


def read(observations):
    """Each cell's mark, and its draws."""
    cells = observations.reshape(len(observations), CELLS, -1).astype(np.int64)
    return cells[..., 0] + 2 * cells[..., 1], cells[..., -OUTCOMES:]


class Experience:
    """Counts of what happened."""

    def __init__(self):
        self.effects = np.zeros((len(SIDES), OUTCOMES, MARKS))
        self.replies = np.zeros(BOARDS.shape)
        self.endings = np.zeros(len(BOARDS))
        self.rewards = np.zeros(len(BOARDS))

    def add(self, before, after, rewards, info):
        actions = np.array([info[f"{side}_action"] for side in SIDES])
        outcomes = np.array([info[f"{side}_outcome"] for side in SIDES])
        replied = (actions >= 0).all(axis=0)  # we make no move in a step that resets the env
        ended = info["winner"] >= 0
        # A step shows what each move did, unless both chose one cell or a new game has begun.
        rows = np.flatnonzero(replied & ~ended & (actions[0] != actions[1]))
        for effects, cells, drawn in zip(self.effects, actions, outcomes, strict=True):
            np.add.at(effects, (drawn[rows], after[rows, cells[rows]]), 1)

        # Those effects tell the boards that are never shown: the opponent's, and a game's last.
        marks = np.take_along_axis(self.effects.argmax(axis=2), outcomes, axis=1)
        mine, theirs = np.where(actions >= 0, marks * PLACES[actions], 0)
        between = before @ PLACES + mine
        np.add.at(self.replies, (between[replied], actions[1, replied]), 1)
        last = (between + theirs)[ended]
        np.add.at(self.endings, last, 1)
        np.add.at(self.rewards, last, rewards[ended])

    def tables(self, turns):
        """For each board: the chance of each reply, whether it ends a game, and its reward."""
        replies, endings, rewards = UNSEEN * (BOARDS == 0), 0, 0
        for turn in turns:  # what happened on one board counts for all ways of turning it
            turned = turn.board(BOARDS) @ PLACES
            replies += self.replies[turned][:, turn.action(range(CELLS))]
            endings += self.endings[turned]
            rewards += self.rewards[turned]
        replies /= np.maximum(replies.sum(axis=1, keepdims=True), UNSEEN)
        ends = (endings > 0) | BOARDS.all(axis=1)
        return replies.astype(np.float32), ends, rewards / np.maximum(endings, 1)


class Prior:
    """A mixture of kinds of cell, fitted by expectation-maximisation to the draws of many cells."""

    def __init__(self, draws, rng):
        draws, repeats = np.unique(draws, axis=0, return_counts=True)
        self.odds = rng.dirichlet(np.ones(OUTCOMES), KINDS)
        self.shares = np.full(KINDS, 1 / KINDS)
        for _ in range(EM_STEPS):
            members = self.posterior(draws) * repeats[:, None]
            totals = members.T @ draws + 1e-9  # so that no chance is 0
            self.odds = totals / totals.sum(axis=1, keepdims=True)
            self.shares = members.sum(axis=0) / repeats.sum()

    def posterior(self, draws):
        """The chance that a cell with these draws is of each kind."""
        logs = draws @ np.log(self.odds).T
        weights = self.shares * np.exp(logs - logs.max(axis=-1, keepdims=True))
        return weights / weights.sum(axis=-1, keepdims=True)


@numba.njit(fastmath=True, error_model="numpy")
def plan(start, mine, theirs, replies, ends, rewards):
    """Each move's value on the board `start`, by backward induction.

    `mine[cell, mark]` is the chance that my move there leaves that mark, and so for `theirs`.
    `replies` is above 0 on just the empty cells.
    """
    boards = np.array([start])  # and all that can follow it
    for cell in np.flatnonzero(replies[start]):
        boards = np.concatenate((boards, boards + PLACES[cell], boards + 2 * PLACES[cell]))
    my_turn, their_turn = np.empty(len(BOARDS)), np.empty(len(BOARDS))  # a board's value to me
    moves = np.zeros(CELLS)
    for board in boards[::-1]:  # so each comes after those that follow it
        if ends[board]:
            my_turn[board] = their_turn[board] = rewards[board]
            continue
        marked = unmarked = 0.0  # the value of replies that leave a mark; the chance of the rest
        for cell in range(CELLS):
            if replies[board, cell]:
                won, lost = board + PLACES[cell], board + 2 * PLACES[cell]
                moves[cell] = mine[cell, 1] * their_turn[won] + mine[cell, 2] * their_turn[lost]
                reply = theirs[cell, 1] * my_turn[won] + theirs[cell, 2] * my_turn[lost]
                marked += replies[board, cell] * reply
                unmarked += replies[board, cell] * theirs[cell, 0]
        # A move that leaves no mark hands the same board over, so its two values are solved as one.
        best = -1.0
        for cell in range(CELLS):
            if replies[board, cell]:
                again = mine[cell, 0]
                best = max(best, (moves[cell] + again * marked) / (1 - again * unmarked))
        my_turn[board] = best
        their_turn[board] = marked + unmarked * best
    return moves + mine[:, 0] * their_turn[start]


def play_at_random(task, rng):
    """The experience of the whole budget, and each cell's draws in each match."""
    envs = task.make_vec(ENVS, evidence="latest")
    observation, info = envs.reset(seed=task.seed)
    experience, matches = Experience(), []
    marks, draws = read(observation)
    while task.samples + ENVS <= task.budget:
        actions = (rng.random((ENVS, CELLS)) * info["action_mask"]).argmax(axis=1)
        observation, rewards, over, _, info = envs.step(actions)
        before = marks
        marks, latest = read(observation)
        experience.add(before, marks, rewards, info)
        draws += latest
        matches.append(draws[over])
        draws[over] = 0
    return experience, np.concatenate([*matches, draws]).reshape(-1, OUTCOMES)


def learn(task):
    rng = np.random.default_rng(task.seed)
    experience, draws = play_at_random(task, rng)
    tables, prior = experience.tables(symmetries(task.game)), Prior(draws, rng)
    effects = experience.effects / experience.effects.sum(axis=2, keepdims=True)

    def agent(positions):
        """The best move in the model, if each cell has the mean odds of its posterior."""
        odds = prior.posterior(positions.counts) @ prior.odds
        boards = read(positions.observation)[0] @ PLACES
        rows = zip(boards, odds @ effects[0], odds @ effects[1], strict=True)
        values = [plan(*row, *tables) for row in rows]
        return np.where(positions.legal, values, -np.inf).argmax(axis=1)

    return as_agent(agent, batched=True)
