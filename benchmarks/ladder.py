"""Measure the ladder of the README and the manual, and write it there."""

from benchmarks import manual
from evaluate.analysis.analyst import Analyst
from evaluate.analysis.grids import grids_to_analyse
from ptt_env.games import get_game
from ptt_env.loading.registry import make_agent

RUNGS = ("probabilistic", "probabilistic-3x4", "probabilistic-4x4", "probabilistic-4x4-4")
RANKED = ("td-net", "ppo", "alphabeta", "mcts", "best-odds", "random")


def regrets(name):
    """What `ptt exact AGENT --game NAME --no-exploitability` gives."""
    analyst = Analyst(game := get_game(name), grids_to_analyse("test", game), exploitability=False)
    found = analyst.analyse([*map(make_agent, RANKED)], shown=True, title=name)
    return [each.text("regret") + r"\*" * each.estimated for each in found]


if __name__ == "__main__":
    rows = zip((f"`{agent}`" for agent in RANKED), *map(regrets, RUNGS), strict=True)
    print(table := manual.table(["Agent", *(f"`{game}`" for game in RUNGS)], rows))
    manual.rewrite("ladder", table)
