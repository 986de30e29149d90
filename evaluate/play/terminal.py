"""The game in a terminal."""

import collections
import itertools
import re

from evaluate.play import tutor
from evaluate.play.session import Players, Session, name_of
from ptt_env.games import Game
from ptt_env.grids.source import GridSource
from ptt_env.render.scene import TIE
from ptt_env.render.text import as_text
from ptt_env.rules.base import OUTCOMES
from ptt_support.errors import PttError, brief
from ptt_support.terminal import print_table


class _Quit(Exception):
    pass


def play_games(
    game: Game,
    source: GridSource,
    players: Players,
    seed: int,
    first: str,
    games: int | None,
    tutoring: bool,
) -> None:
    has_human = None in players.values()
    tally = collections.Counter[str | None]()
    print(f"x is {name_of(players['x'])} and o is {name_of(players['o'])}.")
    if has_human:
        print(f"Type {_how_to_move(game)}, or hint, undo or quit.")
    try:
        for number in itertools.count():
            session = Session(game, source, players, seed + number, first)
            print(f"\nGame {number + 1} (replay it with --seed {session.seed})")
            _play(session, tutoring and game.solvable)
            tally[session.winner] += 1
            print(f"\nScore: x {tally['x']}, o {tally['o']}, ties {tally[TIE]}")
            if number + 1 == games or not (games or (has_human and _wants_more())):
                return
    except _Quit:
        print("Bye.")


def _ask(prompt: str) -> str:
    try:
        typed = input(prompt).strip().lower()
    except EOFError:
        print()
        raise _Quit from None
    if typed in ("q", "quit", "exit"):
        raise _Quit
    return typed


def _wants_more() -> bool:
    while (answer := _ask("Play again? [Y/n] ")) not in ("", "y", "yes", "n", "no"):
        print("Type y or n.")
    return not answer.startswith("n")


def _show(session: Session, with_values: bool) -> None:
    notes = None
    if with_values and not session.winner:
        found = tutor.hint(session)
        notes = {action: f"{value:.1%}" for action, value in found.values.items()}
        for action in notes.keys() & found.best:
            notes[action] += " *"
    print(f"\n{as_text(session.match.scene, notes)}")


def _play(session: Session, tutoring: bool) -> None:
    while not session.winner:
        if not session.mover or None not in session.players.values():
            _show(session, tutoring)
        session.let_agent_play() if session.mover else _human_turn(session)
    _show(session, with_values=False)
    if session.match.game.solvable:
        _print_review(session)


def _human_turn(session: Session) -> None:
    while True:
        typed = _ask(f"{session.match.to_move}> ")
        try:
            if typed in ("h", "hint"):
                if session.match.game.solvable:
                    _show(session, with_values=True)
                print(tutor.hint(session).text)
                continue
            return (
                session.undo()
                if typed in ("u", "undo")
                else session.play(_read_move(typed, session))
            )
        except PttError as error:
            print(f"Try again: {error}.")


def _how_to_move(game: Game) -> str:
    last = game.drawing.squares
    if game.drawing.nested:
        return f"a board and a cell, each from 1 to {last} (5 3)"
    return f"a cell from 1 to {last}"


def _read_move(typed: str, session: Session) -> int:
    game = session.match.game
    size = session.match.game.drawing.squares
    board = game.forced_board(session.match.state) if game.drawing.nested else 0
    pattern = r"(?:([1-9])[\s,.-]*)?([1-9])" if game.drawing.nested else r"()([1-9][0-9]?)"
    found = re.fullmatch(pattern, typed)
    if found:
        board = int(found[1]) - 1 if found[1] else board  # it may be left out where it is forced
        if board is not None and board < size and int(found[2]) <= size:
            return size * board + int(found[2]) - 1
    raise PttError(f"{brief(typed)} is not {_how_to_move(game)}, nor hint, undo or quit")


def _print_review(session: Session) -> None:
    def share(thousandths: int) -> str:
        return f"{thousandths / 10:+.1f}" if thousandths else ""

    side = session.lone_human or "x"
    review = tutor.review(session, side)
    score = f"your expected score as {side}" if session.lone_human else "x's expected score"
    print(f"\nReview: how {score} changed, in percentage points\n")
    rows = (
        [
            f"{step.move.player} played {step.move.action + 1}",
            OUTCOMES[step.move.outcome],
            f"{step.best + 1} was best" if step.choice else "",
            share(step.choice),
            share(step.dice),
        ]
        for step in review.steps
    )
    print_table(["move", "draw", "", "choice", "dice"], rows, left=3)
    start, *shares, result = review.totals().items()
    middle = ", ".join(f"{name} {amount / 10:+.1f}" for name, amount in shares)
    print(f"\n{start[1] / 10:.1f} at the start, {middle} = {result[1] / 10:.1f}")
