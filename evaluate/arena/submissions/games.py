"""The games that a submission plays. `ptt check` plays the same ones, to show the same faults."""

from collections.abc import Sequence

from evaluate.arena.duels import block_ranges, largest_block
from evaluate.arena.entrants import Entrant, admit, player_for
from evaluate.arena.flags import DuelFlags
from evaluate.arena.workers import Deal
from ptt_env.grids.source import GridSource
from ptt_support.errors import PttError

# The random draws in a duel depend on the players' names, and must not depend on the student's.
NAME_IN_DUELS = "the agent"


def deals_for(flags: DuelFlags, source: GridSource, games: int) -> list[Deal]:
    """The blocks of grids for this many games against each opponent."""
    game = flags.get_game()
    blocks = list(block_ranges(game, games // 2))
    pool = source.pool
    if pool is not None and largest_block(game) == 1:  # a grid's repeats then share its solution
        blocks.sort(key=lambda block: block.start % len(pool))
    return [Deal.of(flags, source, block) for block in blocks]


def admit_opponents(specs: Sequence[str], flags: DuelFlags) -> list[Entrant]:
    players = [player_for(spec, flags) for spec in specs]
    opponents = [entrant for entrant, _ in admit(players, flags)]
    labels = [opponent.label for opponent in opponents]
    for opponent in opponents:
        if opponent.disqualified:
            reason = opponent.disqualified.reason
            raise PttError(f"the opponent {opponent.label} cannot play: {reason}")
        if labels.count(opponent.label) > 1:
            raise PttError(f"two opponents are named {opponent.label!r}")
    return opponents
