"""Who is entered: the named agents or the zoo, the submissions, and the challenger."""

import contextlib
import os
import re
from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import Any

from evaluate.arena.classes.agent_files import code_in
from evaluate.arena.classes.archives import Ungradable, scratch_folder
from evaluate.arena.classes.submissions import player_of, read_class, require_an_agent
from evaluate.arena.entrants import player_for
from evaluate.tournament.config import Config
from evaluate.tournament.folder import plays_in_place
from ptt_env.agent.player import Player
from ptt_env.loading.registry import Spec, agent_file_in, make_agent, parse_spec, zoo_for
from ptt_support.commands import note, printable
from ptt_support.errors import PttError

Roster = list[tuple[str, Any]]  # each agent as it was given, after its label if it has one
_AGENT = re.compile(r"(?m)^(def |class )?agent\b|\bimport\b.*\bagent\b")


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
    config: Config, roster: Roster, challenger: Any, stack: contextlib.ExitStack
) -> tuple[list[Player], list[str]]:
    """Everybody, the challenger last; and what else lies among the submissions.

    The submissions' copies last until `stack` closes.
    """
    entered = ((label, each) for label, each in roster if label or each != challenger)
    players = [player_for(each, config, label) for label, each in entered]
    last = [] if challenger is None else [player_for(challenger, config)]
    not_entered: list[str] = []
    if config.submissions:
        taken = [str(player) for player in players + last]
        named = [str(file) for player in players + last for file in player.files]
        found, not_entered = (
            _in_place(config, taken, named)
            if plays_in_place(config)
            else _in_copies(config, taken, named, stack.enter_context(scratch_folder()))
        )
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


def _in_copies(
    config: Config, taken: list[str], named: list[str], scratch: Path
) -> tuple[list[Player], list[str]]:
    found = read_class(str(config.submissions), scratch, config.agent_file, taken=taken)
    require_an_agent(found, config.submissions)
    players = []
    for each in found:
        if each.agent and (file := str(each.files[each.agent].resolve())) not in named:
            try:
                players.append(player_of(each, scratch, config))
            except Ungradable:  # too large or unreadable, so that it cannot be copied
                players.append(player_for(Spec(each.name, code=file, member="agent"), config))
        if each.note or (each.problem and each.problem.status in ("archive", "too large")):
            note(f"{each.name}: {each.note or each.problem}")
    return players, [each.name for each in found if not each.agent and each.name[0] != "_"]


def _in_place(config: Config, taken: list[str], named: list[str]) -> tuple[list[Player], list[str]]:
    """The entrants that releases up to 6a9b8ff found, for the tournaments that they stored."""
    root = Path(str(config.submissions)).expanduser()
    if not root.is_dir():
        raise PttError(f"{config.submissions}: no such folder of submissions")
    entries = sorted(root.glob("[!._]*"), key=lambda entry: entry.name.removesuffix(".py"))
    codes = {each: code_in(each) for each in entries if each.suffix == ".py" and each.is_file()}
    imported = set(re.findall(r"(?m)^\s*(?:from|import) +(\w+)", "\n".join(codes.values())))
    files: dict[str, str] = {}
    others = []
    for entry in entries:
        name, file = (entry.stem, entry) if entry in codes else (entry.name, agent_file_in(entry))
        if not file or (entry in codes and name in imported and not _AGENT.search(codes[entry])):
            others.append(printable(entry.name) + "/" * (Path(f"{entry}.py") in codes))
            continue
        is_taken = printable(name) in (*taken, *files)
        label = printable(file.relative_to(root).as_posix() if is_taken else name)
        while label in files:
            label += "+"
        files[label] = str(file.resolve())
    specs = (Spec(label, code=file, member="agent") for label, file in files.items())
    return [player_for(spec, config) for spec in specs if spec.code not in named], others
