"""Measure the reference agents of these games, or of all, and store the figures for scoreboards."""

import sys

from benchmarks.ladder import RUNGS
from evaluate.analysis.grids import grids_to_analyse
from evaluate.analysis.matches import analyst_for
from evaluate.scoreboard.references import FILE, Reference, stored_references
from ptt_env.games import get_game
from ptt_env.loading.registry import make_agent
from ptt_support.storage import write_record


def measure(name, purpose):
    game = get_game(name)
    analyst = analyst_for(game, grids_to_analyse(purpose, game), exploitability=False)
    found = analyst.analyse([*map(make_agent, game.references)], shown=True, title=name)
    return {
        agent: Reference(regret=each.regret, regret_by_game=list(each.regret_by_game) or None)
        for agent, each in zip(game.references, found, strict=True)
    }


if __name__ == "__main__":
    games = dict(stored_references())
    for name in sys.argv[1:] or dict.fromkeys([*RUNGS, *games]):
        games[name] = {purpose: measure(name, purpose) for purpose in ("test", "validation")}
        write_record(FILE, "references", {"games": games})
