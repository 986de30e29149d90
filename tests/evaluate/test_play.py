import io
import re
import socket
import sys
from dataclasses import replace

import pexpect
import pytest

from evaluate.play import tutor
from evaluate.play.session import Session
from ptt_env.games import get_game
from ptt_env.games.words import goal, rules, title
from ptt_env.grids.source import grid_source
from ptt_env.loading.registry import make_player
from ptt_env.rules.base import LOST, WON
from ptt_env.rules.small import Small
from tests.support import ALL_GAMES, GRID, GRID_FILE, PTT, REFERENCE


def finished(x, o, seed, game="probabilistic", grid=GRID):
    rules, players = get_game(game), {"x": make_player(x), "o": make_player(o)}
    session = Session(rules, grid_source(rules, grid), players, seed, "random")
    while not session.winner:
        session.let_agent_play()
    return session


def test_the_review_adds_up_and_blames_only_the_careless():
    opening, luck = 1000 * REFERENCE["abraham"]["boards"]["." * 9]["value"], []
    for seed in range(300):
        session = finished("optimal", "random", seed)
        review = tutor.review(session)
        start, by_x, by_o, dice, result = review.totals().values()
        assert (
            start + by_x + by_o + dice == result == {"x": 1000, "tie": 500, "o": 0}[session.winner]
        )
        assert start == round(opening if session.match.moves[0].player == "x" else 1000 - opening)
        assert by_x == 0 <= by_o
        luck.append(dice)
    assert abs(sum(luck) / 300) < 60  # the dice favour nobody


def test_without_odds_the_dice_get_no_share():
    review = tutor.review(finished("random", "random", 0, "classic", None))
    assert not any(step.dice for step in review.steps)


def test_the_review_follows_the_human_who_plays_o(ptt, monkeypatch):
    monkeypatch.setattr(sys, "stdin", io.StringIO("\n".join("123456789" * 2)))
    printed = ptt("play", "optimal", "human", "--game", "classic", "--games", 1, "--seed", 0)
    assert "x wins" in printed
    assert "your expected score as o" in printed
    assert "x's choices +0.0, o's choices -50.0, the dice +0.0 = 0.0" in printed


@pytest.mark.parametrize(
    ("name", "rule", "said", "unsaid"),
    [
        ("classic", "standard", "three marks in a row wins", "dice|small board"),
        ("probabilistic", "standard", "dice.*across, down or diagonally", "small board"),
        ("probabilistic-4x4", "standard", "4×4.*three marks in a row", "four"),
        ("probabilistic-4x4-4", "standard", "four marks in a row", "three"),
        ("classic-3x4-4", "standard", "3×4.*only across", "diagonal"),
        ("ultimate", "standard", "three small boards in a row wins.*sends", "dice"),
        ("ultimate", "free", "any open board on every turn", "dice|sends"),
        ("probabilistic-ultimate", "standard", "sends.*whatever the dice say", "every turn"),
        ("probabilistic-ultimate", "free", "dice.*any open board on every turn", "sends"),
    ],
)
def test_each_game_has_its_own_rules(name, rule, said, unsaid):
    game = replace(get_game(name, rule), name="nameless", rule="nameless")
    text = " ".join([title(game), goal(game), *rules(game)])
    assert re.search(said, text)
    assert not re.search(unsaid, text)


def test_the_rules_notice_a_line_that_loses():
    class Misere(Small):
        def play(self, action, outcome):
            return Misere(*super().play(action, outcome))

        def turned(self):
            return Misere(*super().turned())

        def result(self):
            return {WON: LOST, LOST: WON}.get(super().result(), super().result())

    assert goal(replace(get_game("classic"), start=Misere(0, 0))).endswith("row loses.")


def terminal(*words):
    return pexpect.spawn(PTT[0], [*PTT[1:], "play", *words], encoding="utf-8", timeout=90)


@pytest.mark.parametrize("game", ["probabilistic", "probabilistic-ultimate"])
def test_a_whole_game_in_a_terminal_by_following_hints(game):
    child = terminal("random", "--game", game, "--seed", "1")
    while child.expect_exact(["x> ", "Play again?"]) == 0:
        child.sendline("hint")
        child.expect(r"Best is cell (\d)|Try board (\d), cell (\d)\. This is an estimate")
        move = " ".join(filter(None, child.match.groups()))
        child.expect_exact("x> ")
        child.sendline(move)
    assert re.search(r"Score: x \d, o \d, ties \d", child.before)
    assert ("Review" in child.before) == (game == "probabilistic")
    child.sendline("n")
    assert child.expect(pexpect.EOF) == child.wait() == 0


def test_mistakes_undo_and_end_of_input():
    child = terminal("human", "human", "--game", "classic", "--first", "x")
    for prompt, typed, answer in [
        ("x> ", "undo", "no move of yours"),
        ("x> ", "ten", "'ten' is not a cell from 1 to 9"),
        ("x> ", "5", "x played cell 5"),
        ("o> ", "5", "cell 5 cannot be played: it is taken"),
        ("o> ", "undo", "x to move"),
        ("x> ", "1", "x played cell 1"),
    ]:
        child.expect_exact(prompt)
        child.sendline(typed)
        child.expect_exact(answer)
    child.expect_exact("o> ")
    child.sendeof()
    assert child.expect_exact("Bye.") == child.wait() == 0


@pytest.mark.parametrize("game", ALL_GAMES)
def test_watching_two_agents_and_replaying_by_seed(game, ptt):
    words = ("play", "random", "mcts:simulations=20", "--game", game, "--games", 2)
    printed = ptt(*words)
    assert printed.count("Score:") == 2
    assert ptt(*words, "--seed", re.search(r"--seed (\d+)", printed)[1]) == printed


def test_the_tutor_shows_each_cells_value(ptt, monkeypatch):
    monkeypatch.setattr(sys, "stdin", io.StringIO("quit\n"))
    assert "58.8% *" in ptt("play", "--tutor", "--grid", GRID_FILE, "--first", "x")


def test_a_port_in_use(refused):
    pytest.importorskip("waitress")
    with socket.create_server(("127.0.0.1", 0)) as taken:
        assert "already in use" in refused(
            "play", "random", "--web", "--port", taken.getsockname()[1]
        )
