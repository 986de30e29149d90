"""The leaderboard as one self-contained HTML page."""

import math
from collections.abc import Callable

from evaluate.arena.flags import title
from evaluate.pages import render_page
from evaluate.tournament.columns import (
    MEANINGS,
    challenger_caption,
    challenger_table,
    columns,
    cross_caption,
    cross_table,
)
from evaluate.tournament.notes import notes
from evaluate.tournament.results import Results
from ptt_env.games import get_game
from ptt_support.terminal import duration

# A wide table scrolls sideways, so the page begins with the columns that matter most.
FIRST_COLUMNS = ("#", "agent", "rating", "regret", "exact regret", "exploitability")


def _scale(low: float, high: float) -> Callable[[float], float]:
    """Where a value lies between the two, in percent."""
    return lambda value: round(100 * (value - low) / (high - low or 1), 2)


def as_html(results: Results) -> str:
    agents = results.agents
    ends = [a.rating + side * a.rating_margin for a in agents for side in (-1, 1)]
    low = min(ends) - 10
    high = max(ends) + 10
    timed = [agent for agent in agents if agent.seconds_a_move]
    powers = [math.log10(agent.seconds_a_move or 1) for agent in timed] or [0]
    first = math.floor(min(powers))
    last = math.floor(max(powers)) + 1
    across = _scale(first, last)
    erring = [agent.name for agent in agents if agent.blunders]
    return render_page(
        "leaderboard",
        title=title(results.config),
        game=get_game(results.config["game"], results.config["rule"]),
        agents=agents,
        columns=sorted(columns(results), key=lambda column: column.header not in FIRST_COLUMNS),
        notes=notes(results),
        meanings=MEANINGS,
        unfolded=results.challenger if results.challenger in erring else next(iter(erring), None),
        challenger=results.challenger,
        challenger_caption=challenger_caption(results),
        challenger_table=challenger_table(results),
        cross_tables=[
            (heading, cross_caption(results, exact), cross_table(results, exact))
            for heading, exact in (("Cross table", False), ("Exact cross table", True))
        ],
        place=_scale(low, high),
        powers=last - first,
        dots=[(agent, across(power)) for agent, power in zip(timed, powers, strict=False)],
        duration=duration,
    )
