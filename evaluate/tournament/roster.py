"""Who is entered: the named agents or the zoo, the submissions, and the challenger."""

import contextlib
import os
from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import Any

from evaluate.arena.entrants import player_for
from evaluate.arena.submissions.archives import Ungradable, scratch_folder
from evaluate.arena.submissions.download import player_of, read_class, require_an_agent
from evaluate.tournament.config import Config
from ptt_env.agent.player import Player
from ptt_env.loading.confinement import require_confinement
from ptt_env.loading.registry import make_agent, parse_spec, zoo_for
from ptt_support.commands import note
from ptt_support.errors import PttError

Roster = list[tuple[str, Any]]  # each agent as it was given, after its label if it has one


def default_roster(config: Config) -> list[str]:
    game = config.get_game()
    if config.submissions:  # they are measured against the two ends of the scale
        return ["random", "optimal"] if game.solvable else ["random"]
    return list(zoo_for(game))


def storable(roster: Roster) -> list[str]:
    """The roster as specs. Functions and objects cannot be stored."""
    specs = ((label, each) for label, each in roster if isinstance(each, str | os.PathLike))
    return [f"{label}={each}" if label else str(each) for label, each in specs]


def joined(stored: Sequence[str], roster: Roster) -> Roster:
    """The agents of a resumed tournament. One that is given again replaces its namesake."""
    places: dict[str, list[tuple[str, Any]]] = {}
    for label, each in roster:
        places.setdefault(label or _own_label(each), []).append((label, each))
    earlier = {_label_of(spec, places): [("", spec)] for spec in stored}
    return [each for namesakes in (earlier | places).values() for each in namesakes]


def _own_label(given: Any) -> str:
    if isinstance(given, str | os.PathLike):
        return parse_spec(os.fspath(given)).label
    return str(make_agent(given))


def _label_of(spec: str, known: Iterable[str]) -> str:
    """A known label is not parsed, since Python takes labels that a spec cannot hold."""
    labels = [label for label in known if spec.startswith(f"{label}=")]
    return max(labels, key=len) if labels else parse_spec(spec).label


def gather_players(
    config: Config, roster: Roster, challenger: Any, stack: contextlib.ExitStack
) -> tuple[list[Player], list[str]]:
    """Everybody, the challenger last; and what else lies among the submissions.

    The submissions' copies last until `stack` closes.
    """
    if config.submissions:
        require_confinement(config.unconfined)
    entered = ((label, each) for label, each in roster if label or each != challenger)
    players = [player_for(each, config, label) for label, each in entered]
    last = [] if challenger is None else [player_for(challenger, config)]
    not_entered: list[str] = []
    if config.submissions:
        taken = [str(player) for player in players + last]
        named = [str(file) for player in players + last for file in player.files]
        scratch = stack.enter_context(scratch_folder())
        found, not_entered = _submitted(config, taken, named, scratch)
        players += found
    players += last
    seen = [str(agent) for agent in players]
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


def _submitted(
    config: Config, taken: list[str], named: list[str], scratch: Path
) -> tuple[list[Player], list[str]]:
    found = read_class(str(config.submissions), scratch, config.agent_file, taken=taken)
    require_an_agent(found, config.submissions)
    players = []
    not_entered = [each.name for each in found if not each.agent and not each.name.startswith("_")]
    for each in found:
        file = str(each.files[each.agent].resolve()) if each.agent else None
        if file and file not in named:
            try:
                players.append(player_of(each, scratch, config))
            except Ungradable as cause:  # too large or unreadable, so that it cannot be copied
                note(f"{each.name}: {cause}")
                not_entered.append(each.name)
        if each.note or (each.problem and each.problem.status in ("archive", "too large")):
            note(f"{each.name}: {each.note or each.problem}")
    return players, not_entered
