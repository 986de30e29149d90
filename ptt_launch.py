"""The `ptt` command, and how it finds our `agents`, `evaluate` and `train`.

Other distributions own two of those import names, and pip overwrites files without a word. So the
wheel keeps the three under `ptt_zoo/`, which `ptt_zoo.pth` adds to the end of the path. Our own
commands move that folder to the front. Only the standard library is imported here, so that
`ptt --help` answers at once.
"""

import difflib
import importlib
import sys
from pathlib import Path

COMMANDS = {
    "train td": ("train.td", "train a tabular learner and measure its regret"),
    "train td-net": ("train.td_net", "train a value network by self-play TD"),
    "train ppo": ("train.ppo", "train a network by masked PPO"),
    "sweep": ("train.sweep", "run many trainings from a config, and compare them"),
    "bench": ("train.bench", "measure a learning algorithm at fixed numbers of samples"),
    "scoreboard": ("evaluate.scoreboard", "rank the entries that `ptt bench` wrote"),
    "tournament": ("evaluate.tournament", "a round robin and its leaderboard"),
    "check": ("evaluate.check", "try your own agent's file, and say what is wrong with it"),
    "grade": ("evaluate.grading", "grade a folder or zip of submissions, with feedback for each"),
    "exact": ("evaluate.exact", "exact win rates, regret and exploitability"),
    "report": ("evaluate.report", "a report card of regret, as a page and a table"),
    "solve": ("evaluate.solve", "the value of every move on a board"),
    "positions": ("evaluate.positions", "a data set of positions, with the value of every move"),
    "play": ("evaluate.play", "play in the terminal, or with --web in the browser"),
    "explain": ("evaluate.explain", "why an agent moves as it does"),
    "paper": ("evaluate.paper", "the published results beside ours"),
    "agents": ("evaluate.zoo", "list the agents and their options"),
}


def zoo_folder() -> Path:
    """The folder that holds our `agents`, `evaluate` and `train`."""
    here = Path(__file__).resolve().parent
    return here / "ptt_zoo" if (here / "ptt_zoo").is_dir() else here


def put_zoo_first() -> None:
    """Make our three generic packages win over any others of the same name, in this process."""
    sys.path.insert(0, str(zoo_folder()))


def put_zoo_first_for_python_m() -> None:
    """Put the zoo first, but only while `python -m` is looking for one of our modules."""
    if sys.argv[:1] == ["-m"]:
        put_zoo_first()


def put_zoo_last() -> None:
    """Do what `ptt_zoo.pth` does, which a Python that was running during the install never read."""
    if str(zoo_folder()) not in sys.path:
        sys.path.append(str(zoo_folder()))


def main() -> None:
    words = sys.argv[1:]
    if words in ([], ["-h"], ["--help"], ["train", "-h"], ["train", "--help"]):
        print("usage: ptt COMMAND [options]\n\nProbabilistic Tic-Tac-Toe\n\ncommands:")
        for name, (_, summary) in COMMANDS.items():
            print(f"  {name:<14}{summary}")
        print("\n`ptt COMMAND --help` lists a command's options.")
        return
    if words == ["--version"]:
        print("ptt", importlib.import_module("importlib.metadata").version("ptt"))
        return
    length = 2 if words[0] == "train" else 1
    name = " ".join(words[:length])
    if name not in COMMANDS:
        choices = ", ".join(_commands_like(name))
        print(f"error: unknown command {name!r}; try: {choices}", file=sys.stderr)
        raise SystemExit(2)
    put_zoo_first()
    module, _ = COMMANDS[name]
    importlib.import_module(module).main(words[length:])


def _commands_like(name: str) -> list[str]:
    first_word, _, _ = name.partition(" ")
    same_start = [known for known in COMMANDS if known.startswith(f"{first_word} ")]
    return same_start or difflib.get_close_matches(name, COMMANDS, n=2) or list(COMMANDS)


if __name__ == "__main__":
    main()
