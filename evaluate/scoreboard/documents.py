"""The scoreboard as Markdown, as LaTeX and as a page."""

import itertools
from collections.abc import Iterator, Sequence

from evaluate.pages import render_page
from evaluate.scoreboard.groups import Group
from evaluate.scoreboard.plot import PLOTS, Plot, styles_of
from evaluate.scoreboard.tables import RANKING, group_notes, group_tables
from ptt_env.bench.tracks import MODEL_BASED, MODEL_FREE, SEEDS, SOLVER_ASSISTED
from ptt_support.commands import printable
from ptt_support.folders import file_name
from ptt_support.plots import as_data_address
from ptt_support.tables import latex_table, markdown_table, markdown_text

PLOT_FOLDER = "plots"
ABOUT = (
    "ptt is a reinforcement-learning benchmark on Probabilistic Tic-Tac-Toe, in which a move may "
    "place your mark, nothing, or your opponent's mark. The games are solved, so we know each "
    "agent's regret: the score that it gives away against perfect play, where 0 is perfect. Each "
    "entry is a learning algorithm, trained anew for each seed and each budget of samples."
)
TRACKS = {
    MODEL_FREE: "Learners that have only observations, masks and rewards.",
    MODEL_BASED: "Learners that also use the rules, to look one turn ahead.",
    SOLVER_ASSISTED: "Learners that may use anything but the test sets, even perfect play.",
}
CONDITIONS = (
    f"Entries are ranked within their game and track, at each budget. A rank needs {len(SEEDS)} "
    "seeds, no failed run, and nothing that the track forbids. A model-free learner must also play "
    "badly after its control run, in which it is paid for losing."
)
TO_ENTER = (
    "To enter, write a file with a function learn(task), or copy the example. In a clone of ptt, "
    "these commands put it beside the published entries. CONTRIBUTING.md says how to publish it."
)
COMMANDS = """\
pip install ".[ppo]"
cp examples/dqn.py mine.py
ptt bench mine.py --out runs/mine
ptt scoreboard runs/mine docs/scoreboard"""


def plot_file(game: str, plot: Plot, kind: str = "png") -> str:
    return f"{PLOT_FOLDER}/{file_name(game)}{plot.suffix}.{kind}"


def by_game(groups: Sequence[Group]) -> dict[str, list[Group]]:
    return {game: list(own) for game, own in itertools.groupby(groups, lambda group: group.game)}


def _about_game(group: Group) -> str:
    """What sets this game's figures apart from those that `ABOUT` describes, if anything."""
    game = group.known_game
    if not (game and game.hides_odds):
        return ""
    return (
        f"Here the odds are hidden, and must be worked out during a match of {game.match_length} "
        "games against a fixed opponent. Regret is what a game gives away, beside a player who "
        "knows the odds and replies perfectly, so 0 cannot be reached."
    )


def _machines(groups: Sequence[Group]) -> str:
    found = {each for group in groups for entry in group.entries for each in entry.hardware}
    return printable(f"The times are from: {'; '.join(sorted(found))}.")


def as_markdown(groups: Sequence[Group]) -> str:
    tracks = "\n".join(f"- **{track}**: {meaning}" for track, meaning in TRACKS.items())
    parts = ["# The ptt scoreboard", ABOUT, CONDITIONS, tracks, TO_ENTER, f"```sh\n{COMMANDS}\n```"]
    for game, own in by_game(groups).items():
        parts += [f"## {markdown_text(game)}", _about_game(own[0])]
        for plot in PLOTS:
            if any(map(plot.shows, own)):
                parts += [f"![Regret by {plot.x_label}]({plot_file(game, plot)})", plot.caption]
        for group in own:
            parts += _group_in_markdown(group)
    return "\n\n".join([*filter(None, parts), markdown_text(_machines(groups))]) + "\n"


def _group_in_markdown(group: Group) -> Iterator[str]:
    yield f"### {group.track}"
    for caption, table in group_tables(group).items():
        yield caption
        yield markdown_table(table, left=1)
        if caption == RANKING:
            yield "\n".join(f"- {note.in_markdown()}" for note in group_notes(group))
    about = (f"{e.learner}: {e.description}" for e in group.entries if e.description)
    yield "\n".join(f"- {markdown_text(line)}" for line in about)


def as_latex(groups: Sequence[Group]) -> str:
    tables = []
    for group in groups:
        notes = [note.text for note in group_notes(group)]
        for caption, table in group_tables(group).items():
            tables.append(latex_table(table, " ".join([f"{group.title}.", caption, *notes])))
    return "\n\n".join(tables) + "\n"


def as_page(groups: Sequence[Group]) -> str:
    """Each panel is a picture of its own here, so that a phone shows it whole."""
    styles = styles_of(groups)

    def pictures(group: Group) -> dict[str, str]:
        plots = (plot for plot in PLOTS if plot.shows(group))
        return {plot.caption: as_data_address(plot.draw([group], styles)) for plot in plots}

    return render_page(
        "scoreboard",
        groups=groups,
        by_game=by_game(groups),
        tables=group_tables,
        notes=group_notes,
        pictures=pictures,
        about=ABOUT,
        about_game=_about_game,
        tracks=TRACKS,
        conditions=CONDITIONS,
        to_enter=TO_ENTER,
        commands=COMMANDS,
        machines=_machines(groups),
    )
