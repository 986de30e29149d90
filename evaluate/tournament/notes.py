"""What a reader must know to trust a leaderboard's figures, as a few sentences under it."""

from collections import defaultdict
from collections.abc import Iterator

from evaluate.analysis.figures import basis
from evaluate.arena.duels import TRACED_GRIDS
from evaluate.tournament.columns import leaves_out_the_dice
from evaluate.tournament.results import LUCK_FREE, Results
from ptt_env.agent.answers import KINDS
from ptt_env.games import get_game

_PAIRINGS_NAMED = 3


def notes(results: Results) -> list[str]:
    topics = _on_the_figures, _on_optimal, _on_repeats, _on_the_agents
    return [sentence for topic in topics for sentence in topic(results)]


def _on_the_figures(results: Results) -> Iterator[str]:
    agents = results.agents
    config = results.config
    yield "Intervals are 95%."
    tied = next((agent.rank for agent in agents if agent.tied_with_next), None)
    if tied:
        yield f"{tied} ≈ {tied + 1} means that these games do not tell those two ranks apart."
    if leaves_out_the_dice(results):
        table = "the challenger's table" if results.challenger else "the cross table"
        yield f"Ratings and {table} use luck-free scores, which leave out the dice."
    if results.pool and get_game(config["game"]).has_odds and results.pool < config["games"] // 2:
        grids = f"these {results.pool:,} grids" if results.pool > 1 else "this one grid"
        yield f"Grids repeat, so the games' intervals are about {grids}, and not about any others."
    if config["openings"] and any(agent.regret or agent.exact for agent in agents):
        yield "Regret is counted after the random openings, and any exact figure without them."
    name = results.challenger
    if name:
        yield f"The others met only {name}, so compare its rating with theirs, not its score."
    exact_grids = max(agent.exact.grids if agent.exact else 0 for agent in agents)
    if exact_grids > 1:
        yield f"Exact figures are {basis(exact_grids)}."
    inexact = [agent.name for agent in agents if not (agent.exact or agent.exact_failure)]
    if config["exact"] and inexact:
        yield f"No exact figures for {', '.join(inexact)}, whose probabilities are not known."


def _on_optimal(results: Results) -> Iterator[str]:
    agents = results.agents
    specs = [*results.config["agents"], results.config["challenger"]]
    if results.scoring == LUCK_FREE:  # whatever its label, only its regret is beyond doubt
        found = (agent for agent in agents if (agent.regret, agent.regret_margin) == (0, 0))
    else:
        found = (agent for agent in agents if agent.name == "optimal" and "optimal" in specs)
    optimal = next(found, None)
    if optimal is None:
        return
    above = [agent.name for agent in agents[: optimal.rank - 1]]
    if above:
        *others, last = above
        who = f"{', '.join(others)} and {last} rank" if others else f"{last} ranks"
        yield (
            f"{who} above {optimal.name}, which no agent can expect to beat. {optimal.name} "
            "assumes a perfect reply and does not play for mistakes, so another agent can win "
            "more against weak opponents. A small gap can also be chance."
        )
    solved = "grid" if get_game(results.config["game"]).has_odds else "game"
    yield (
        f"The time a move of {optimal.name} understates its cost. It looks its moves up in a "
        f"solution of the {solved} that all the pairings share, and the solving is counted only "
        "where it was the first to need it."
    )


def _on_repeats(results: Results) -> Iterator[str]:
    games = min(results.config["games"], 2 * TRACED_GRIDS)
    repeating = [p for p in results.pairings if (p.distinct_games or games) <= games / 2]
    if repeating:
        repeating.sort(key=lambda pairing: pairing.distinct_games or 0)
        named = [f"{p.a} v {p.b} has {p.distinct_games}" for p in repeating[:_PAIRINGS_NAMED]]
        which = f"{len(repeating)} pairings" if len(repeating) > 1 else "one pairing"
        yield (
            f"The games of {which} mostly repeat: {named[0]} different games in {games:,}"
            f"{''.join(f', {text}' for text in named[1:])}. Their scores describe those few games; "
            "more --openings would vary them."
        )


def _on_the_agents(results: Results) -> Iterator[str]:
    agents = results.agents
    if results.not_entered:
        yield f"Not entered, since no agent was found there: {', '.join(results.not_entered)}."
    by_detail = defaultdict(list)
    for agent in agents:
        by_detail[agent.detail].append(agent.name)
    for detail, names in by_detail.items():
        if detail:
            yield f"Played with {detail}: {', '.join(names)}."
    for agent in agents:
        yield from (f"{agent.name} {caution}." for caution in agent.cautions)
        forfeits = sum(agent[kind] for kind in KINDS)
        if forfeits:
            yield f"{agent.name} forfeited {forfeits:,} games: {agent.reasons[0]}"
        if agent.exact_failure:
            yield f"Exact analysis failed: {agent.exact_failure}"
    if not any(agent.reasons for agent in agents):
        yield "There was no illegal move, error or timeout."
