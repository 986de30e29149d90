"""Sampled matches of an agent against the blind opponent, with what each of its games gave away."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from evaluate.arena.duels import FORFEIT, Block, Conduct, moves_of
from evaluate.arena.referee import Referee
from ptt_env.envs.matches import NumberedMatches
from ptt_env.positions.labels import label
from ptt_env.rules import dice
from ptt_support.arrays import Floats, Ints

MATCHES_AT_ONCE = 512


@dataclass
class Played:
    """Some matches of a block. The tables have the shape (matches, games)."""

    numbers: Ints  # in the block, which plays each grid for its `rounds` in a row
    seats: Ints  # 0 where the agent started, and else 1
    rewards: Floats
    losses: Floats  # summed over a game's moves, each as the mean under the agent's probabilities


def play_matches(
    block: Block, referee: Referee, conduct: Conduct, judged: bool = True
) -> Iterator[Played]:
    """An agent that remembers plays one match at a time, and is told when each begins."""
    count = len(block.grid_batch) * block.rounds
    referee.begin_duel(count * block.grid_batch.game.match_length, is_replay=True)
    size = 1 if referee.one_game_at_a_time else MATCHES_AT_ONCE
    rng = np.random.default_rng(dice.key(block.seed, block.first))
    for first in range(0, count, size):
        referee.begin_game()
        numbers = np.arange(first, min(first + size, count))
        yield _play(block, numbers, referee, conduct, judged, rng)


def _play(
    block: Block,
    numbers: Ints,
    referee: Referee,
    conduct: Conduct,
    judged: bool,
    rng: np.random.Generator,
) -> Played:
    batch = block.grid_batch
    grid_index = numbers // block.rounds
    key = dice.key(block.seed, "dice")
    matches = NumberedMatches(batch.game, batch.grids[grid_index], key, block.first + numbers[0])
    losses = np.zeros(matches.rewards.shape)
    while len(live := matches.live):
        positions = matches.positions()
        states = positions.states.copy()  # the agent may scribble on its own
        answers = referee.ask(positions, rng)
        if judged:
            values = label(batch, states, grid_index[live])
            expected = np.einsum("ij,ij->i", values, answers.probabilities)  # 0 for a forfeit
            losses[live, matches.games_over[live]] += np.fmax(values.max(axis=1) - expected, 0)
        actions = moves_of(answers, rng, conduct)
        matches.step(np.where(actions == FORFEIT, batch.game.cells, actions))
    return Played(numbers, matches.seats, matches.rewards, losses)
