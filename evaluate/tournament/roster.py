"""Who is entered: the named agents or the zoo, the submissions, and the challenger."""

import os
from collections.abc import Iterable, Sequence
from typing import Any

from evaluate.arena.entrants import Player, as_player
from evaluate.arena.submissions import find_submissions
from evaluate.tournament.config import Config
from ptt_env.registry import make_agent, parse_spec, zoo_for
from ptt_support.errors import PttError

Roster = list[tuple[str, Any]]  # each agent as it was given, after its label if it has one


def default_roster(config: Config) -> list[str]:
    game = config.get_game()
    if config.submissions:  # they are measured against the two ends of the scale
        return ["random", "optimal"] if game.solvable else ["random"]
    return list(zoo_for(game))


def storable(roster: Roster) -> list[str]:
    """Its specs. Functions and objects cannot be stored."""
    specs = ((label, each) for label, each in roster if isinstance(each, str | os.PathLike))
    return [f"{label}={each}" if label else str(each) for label, each in specs]


def joined(stored: Sequence[str], roster: Roster) -> Roster:
    """The agents of a resumed tournament. One that is given again replaces its namesake."""
    places: dict[str, list[tuple[str, Any]]] = {}
    for label, each in roster:
        is_spec = isinstance(each, str | os.PathLike)
        name = label or (parse_spec(os.fspath(each)).label if is_spec else str(make_agent(each)))
        places.setdefault(name, []).append((label, each))
    earlier = {_label_of(spec, places): [("", spec)] for spec in stored}
    return [entry for entries in (earlier | places).values() for entry in entries]


def _label_of(spec: str, known: Iterable[str]) -> str:
    """A known label is not parsed, since Python takes labels that a spec cannot hold."""
    labels = [label for label in known if spec.startswith(f"{label}=")]
    return max(labels, key=len) if labels else parse_spec(spec).label


def gather_players(
    config: Config, roster: Roster, challenger: Any
) -> tuple[list[Player], list[str]]:
    """Everybody, the challenger last; and what else lies among the submissions."""
    entered = ((label, each) for label, each in roster if label or each != challenger)
    players = [as_player(each, config, label) for label, each in entered]
    last = [] if challenger is None else [as_player(challenger, config)]
    not_entered: list[str] = []
    if config.submissions:
        taken = [str(agent) for agent, _ in players + last]
        named = [each.guest.source.code for each, _ in players + last if each.guest]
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
