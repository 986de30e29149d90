"""List the registered agents, the games they play and their options."""

import inspect
import json
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Annotated, Any

import agents
from evaluate.flags import Json, command, read_flags
from ptt_env.games import ALL_GAMES
from ptt_env.options import Checked, Option, settings_of
from ptt_env.registry import agent_class, registered_names


@dataclass(frozen=True)
class Flags(Checked):
    game: Annotated[str | None, Option("list only the agents that play this game")] = None
    json: Json = False


def _describe(name: str) -> dict[str, Any]:
    made = agent_class(name)
    return {
        "name": name,
        "summary": (inspect.getdoc(made) or "").partition("\n")[0],
        "games": list(getattr(made, "games", ALL_GAMES)),
        "exact": getattr(made, "exact", False),
        "options": {
            key: {"default": setting.default, "help": setting.option.help}
            for key, setting in settings_of(made).items()
        },
    }


@command()
def main(argv: Sequence[str] | None = None) -> None:
    flags = Flags(**read_flags(Flags, argv, "agents", __doc__))
    zoo = [
        _describe(name) for name in (agents.names(flags.game) if flags.game else registered_names())
    ]
    if flags.json:
        print(json.dumps(zoo, indent=2))
        return
    for agent in zoo:
        games = "all games" if len(agent["games"]) == len(ALL_GAMES) else ", ".join(agent["games"])
        print(f"{agent['name']:<20}{agent['summary']}")
        print(f"{'':<20}Plays {games}{'' if agent['exact'] else '; no exact analysis'}.")
        for key, option in agent["options"].items():
            default = "" if option["default"] is None else option["default"]
            print(f"{'':<22}{f'{key}={default}':<20}{option['help']}")
    print("\nGive options after the name, as in td:run=runs/td-1")


if __name__ == "__main__":
    main()
