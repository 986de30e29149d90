"""Who is entered: the named agents or the zoo, the submissions, and the challenger."""

from collections.abc import Sequence
from typing import Any

from evaluate.referee import Referee
from evaluate.tournament.config import Config
from evaluate.tournament.entrants import as_player
from evaluate.tournament.submissions import find_submissions
from ptt_env.agent import Agent
from ptt_env.registry import zoo_for
from ptt_support.errors import PttError


def default_roster(config: Config) -> list[str]:
    game = config.get_game()
    if config.submissions:  # they are measured against the two ends of the scale
        return ["random", "optimal"] if game.solvable else ["random"]
    return list(zoo_for(game))


def gather_players(
    config: Config, given: list[Any], challenger: Any, labels: Sequence[str]
) -> tuple[list[tuple[Agent, str]], list[str]]:
    """Everybody, the challenger last; and what else lies among the submissions."""
    players = [as_player(each, config) for each in given if labels or each != challenger]
    for label, (agent, _) in zip(labels, players, strict=False):
        agent.name = str(label)
        if isinstance(agent, Referee):
            agent.guest.name = agent.name
    last = [] if challenger is None else [as_player(challenger, config)]
    not_entered: list[str] = []
    if config.submissions:
        taken = [str(agent) for agent, _ in players + last]
        named = [each.guest.source.code for each, _ in players + last if isinstance(each, Referee)]
        found, not_entered = find_submissions(config.submissions, taken)
        players += [as_player(spec, config) for spec in found if spec.code not in named]
    players += last
    seen = [str(agent) for agent, _ in players]
    for label in seen:
        if seen.count(label) > 1:
            raise PttError(f"two agents are named {label!r}; name one otherwise, as in label=AGENT")
        if not label.isprintable():
            raise PttError(f"the name {label!r} holds a control character")
    if len(players) < 2:
        raise PttError(
            "a tournament needs two agents or more; --challenger plays one against the zoo"
        )
    return players, not_entered
