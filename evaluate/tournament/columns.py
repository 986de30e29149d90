"""What every form of the leaderboard shows, so that they all agree."""

from collections.abc import Callable
from typing import Any, NamedTuple

from evaluate.arena.summary import MOST_REGRET, RATES
from evaluate.tournament.results import LUCK_FREE, AgentResult, Results
from ptt_env.agent.answers import KINDS
from ptt_env.games import get_game
from ptt_support.terminal import duration, percent, share_with_margin, with_margin

# By the columns that they explain. The words that all pages share are in `words.html.jinja`.
MEANINGS = {
    ("#",): "The rank, by rating.",
    ("rating", "rating range"): (
        "Strength on the Elo scale, fitted to all the pairings. An agent that is 100 above another "
        "scores about 0.64 against it. The bars draw the ratings and their intervals on one scale."
    ),
    ("win", "loss", "tie"): "The shares of all its games that it won, lost and tied.",
    ("as first", "as second"): "Its score in the games that it started, and in the others.",
    KINDS: "The games that it forfeited by an illegal move, by an error and by taking too long.",
    ("exact regret",): (
        "The regret computed over every way that a game can go. The plain regret column is an "
        "estimate from games."
    ),
    ("exploitability",): (
        "The score that it gives away against the opponent that best uses its weaknesses. "
        "It is never less than the exact regret."
    ),
    ("time a move",): (
        "The mean time in the agent's own code, when it is asked about many boards at once. "
        "1 s is 1,000 ms, and 1 ms is 1,000 µs."
    ),
}
_MORE_IS_BETTER = ("rating", "luck-free", "score", "win", "tie", "as first", "as second")


class Column(NamedTuple):
    header: str
    value: Callable[[AgentResult], Any]  # to sort by; None if the agent has none
    format: Callable[[AgentResult], str]
    in_terminal: bool = True

    @property
    def best_first(self) -> str:
        """The order that puts the best on top."""
        return "descending" if self.header in _MORE_IS_BETTER else "ascending"

    def text(self, agent: AgentResult) -> str:
        return "" if self.value(agent) is None else self.format(agent)


def _gap_with_margin(value: float, margin: float | None, digits: int) -> str:
    """An interval that would leave the scale of regret shows its ends instead."""
    if margin is None or margin <= value <= MOST_REGRET - margin:
        return with_margin(value, margin, digits)
    low = max(value - margin, 0)
    high = min(value + margin, MOST_REGRET)
    return f"{with_margin(value, None, digits)} ({low:.{digits}f} to {high:.{digits}f})"


_SHOWN_BY: dict[str, Callable[[float, float | None, int], str]] = {
    "rating": with_margin,
    "regret": _gap_with_margin,
    "exploitability": _gap_with_margin,
}


def _figure(header: str, key: str, digits: int, within: str = "") -> Column:
    def part(agent: AgentResult) -> dict[str, Any]:
        return agent.get(within, {}) if within else agent

    show = _SHOWN_BY.get(key, share_with_margin)

    def text(agent: AgentResult) -> str:
        margin = part(agent).get(f"{key.removesuffix('_score')}_margin")
        return show(part(agent)[key], margin, digits)

    return Column(header, lambda agent: part(agent).get(key), text, within in ("", "exact"))


def _plain(key: str, text: Callable[[Any], str] = str, header: str = "") -> Column:
    return Column(header or key, lambda agent: agent[key], lambda agent: text(agent[key]))


def _rank(agent: AgentResult) -> str:
    return f"{agent.rank} ≈ {agent.rank + 1}" if agent.tied_with_next else str(agent.rank)


def columns(results: Results) -> list[Column]:
    """The columns in which some agent has something to show."""

    def name(agent: AgentResult) -> str:
        return f"{agent.name} (challenger)" if agent.name == results.challenger else agent.name

    has_faults = any(agent.reasons for agent in results.agents)
    every = [
        Column("#", lambda agent: agent.rank, _rank),
        Column("agent", lambda agent: agent.name, name),
        _figure("rating", "rating", 0),
        _figure("luck-free", "luck_free_score", 3),
        _figure("score", "score", 3),
        *(_plain(kind, "{:,}".format) for kind in KINDS if has_faults),
        *(_plain(key, percent) for key in RATES),
        _figure("as first", "score", 3, "first"),
        _figure("as second", "score", 3, "second"),
        _figure("regret", "regret", 4),
        _figure("exact regret", "regret", 4, "exact"),
        _figure("exploitability", "exploitability", 4, "exact"),
        _plain("seconds_a_move", duration, "time a move"),
    ]
    return [c for c in every if any(c.value(agent) is not None for agent in results.agents)]


def leaves_out_the_dice(results: Results) -> bool:
    return results.scoring == LUCK_FREE and get_game(results.config["game"]).has_odds


def _about_the_dice(results: Results) -> str:
    return ", with the luck of the dice taken out" if leaves_out_the_dice(results) else ""


def challenger_caption(results: Results) -> str:
    return f"The score of {results.challenger} against each opponent{_about_the_dice(results)}"


def challenger_table(results: Results) -> list[list[str]]:
    """Headers, and the challenger's pairings in the order of rank. Empty without a challenger."""
    if results.challenger is None:
        return []
    by_names = {frozenset((pairing.a, pairing.b)): pairing for pairing in results.pairings}
    is_exact = any(pairing.exact for pairing in results.pairings)
    rows = []
    for agent in results.agents:
        pairing = by_names.get(frozenset((results.challenger, agent.name)))
        if pairing is None:
            continue
        score = pairing.get("luck_free_score", pairing.score)
        margin = pairing.get("luck_free_margin", pairing.score_margin)
        exact = pairing.exact.score if pairing.exact else None
        counts = [pairing.wins, pairing.losses, pairing.ties]
        if pairing.b == results.challenger:
            score = 1 - score
            exact = None if exact is None else 1 - exact
            counts = [pairing.losses, pairing.wins, pairing.ties]
        row = [agent.name, share_with_margin(score, margin), *(f"{count:,}" for count in counts)]
        if is_exact:
            row.append("" if exact is None else f"{exact:.3f}")
        rows.append(row)
    headers = ["against", "score", "wins", "losses", "ties"]
    if is_exact:
        headers.append("exact score")
    return [headers, *rows]


def cross_caption(results: Results, exact: bool) -> str:
    if exact:
        return "The row's expected score against the column, computed exactly"
    return f"The row's score against the column in the games played{_about_the_dice(results)}"


def cross_table(results: Results, exact: bool) -> list[list[float | None]]:
    """The row's score against the column, in the order of rank. Empty if there is none.

    Played scores are luck-free where the ratings are.
    """
    if results.challenger:  # the table would be empty but for its row
        return []
    scores = {}
    for pairing in results.pairings:
        figures = pairing.exact if exact else pairing
        if figures:
            score = figures.get("luck_free_score", figures.score)
            scores[pairing.a, pairing.b] = score
            scores[pairing.b, pairing.a] = 1 - score
    names = [agent.name for agent in results.agents] if scores else []
    return [[scores.get((row, column)) for column in names] for row in names]
