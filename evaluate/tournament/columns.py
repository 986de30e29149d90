"""What every form of the leaderboard shows, so that they all agree."""

from collections import defaultdict
from collections.abc import Callable
from typing import Any, NamedTuple

from evaluate.duels import RATES
from evaluate.tournament.results import AgentResult, Results
from ptt_env.guests.messages import KINDS
from ptt_support.terminal import percent, with_margin


class Column(NamedTuple):
    header: str
    value: Callable[[AgentResult], Any]  # to sort by; None if the agent has none
    format: Callable[[AgentResult], str]
    in_terminal: bool = True

    def text(self, agent: AgentResult) -> str:
        return "" if self.value(agent) is None else self.format(agent)


def duration(seconds: float) -> str:
    unit, size = ("s", 1) if seconds >= 1 else ("ms", 1e-3) if seconds >= 1e-3 else ("µs", 1e-6)
    return f"{float(f'{seconds / size:.2g}'):g} {unit}"


def _figure(header: str, key: str, digits: int, within: str = "") -> Column:
    def part(agent: AgentResult) -> dict[str, Any]:
        return agent.get(within, {}) if within else agent

    def text(agent: AgentResult) -> str:
        return with_margin(part(agent)[key], part(agent).get(f"{key}_margin"), digits)

    return Column(header, lambda agent: part(agent).get(key), text, within in ("", "exact"))


def _plain(key: str, text: Callable[[Any], str] = str, header: str = "") -> Column:
    return Column(header or key, lambda agent: agent[key], lambda agent: text(agent[key]))


def columns(results: Results) -> list[Column]:
    """Those for which some agent has something to show."""
    has_faults = any(agent.reasons for agent in results.agents)
    every = [
        Column("#", lambda a: a.rank, lambda a: f"{a.rank}{' ≈' * a.tied_with_next}"),
        _plain("name", header="agent"),
        _figure("rating", "rating", 0),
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


def title(results: Results) -> str:
    config = results.config
    rule = "" if config["rule"] == "standard" else f", {config['rule']} rule"
    grid = f", grids from {config['grid']}" if config["grid"] else ""
    return (
        f"{config['game']}{rule}{grid}: {config['games']:,} games a pairing, seed {config['seed']}"
    )


def notes(results: Results) -> list[str]:
    agents = results.agents
    lines = ["Intervals are 95%. ≈ marks an agent that these games do not tell from the next."]
    if name := results.challenger:
        lines.append(
            f"The others met only {name}, so compare its rating with theirs, not its score."
        )
    if names := results.not_entered:
        lines.append(f"Not entered, since no agent was found there: {', '.join(names)}.")
    if (grids := max(agent.exact.grids if agent.exact else 0 for agent in agents)) > 1:
        lines.append(f"Exact figures are means over {grids:,} grids.")
    if results.config["exact"] and (
        names := [a.name for a in agents if not (a.exact or a.exact_failure)]
    ):
        lines.append(f"No exact figures for {', '.join(names)}, whose probabilities are not known.")
    by_detail = defaultdict(list)
    for agent in agents:
        by_detail[agent.detail].append(agent.name)
    lines += [f"Played with {key}: {', '.join(names)}." for key, names in by_detail.items() if key]
    for agent in agents:
        if forfeits := sum(agent[kind] for kind in KINDS):
            lines.append(f"{agent.name} forfeited {forfeits:,} games: {agent.reasons[0]}")
        if agent.exact_failure:
            lines.append(f"Exact analysis failed: {agent.exact_failure}")
    if not any(agent.reasons for agent in agents):
        lines.append("There was no illegal move, error or timeout.")
    return lines


def cross_table(results: Results, exact: bool) -> list[list[float | None]]:
    """The row's score against the column, in the order of rank. Empty if there is none."""
    scores = {}
    for pairing in results.pairings:
        if figures := pairing.exact if exact else pairing:
            scores[pairing.a, pairing.b] = figures.score
            scores[pairing.b, pairing.a] = 1 - figures.score
    names = [agent.name for agent in results.agents] if scores else []
    return [[scores.get((row, column)) for column in names] for row in names]
