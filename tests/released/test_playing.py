"""`ptt play`, in the terminal and through the page's routes."""

import http.client
import io
import json
import re
import socket
import subprocess
import sys

import numpy as np
import pytest

from ptt_env import sample_grids, solve
from tests.released.interface import ALL, KEYS, ROUTES

GAME = {"game": "classic", "seed": 0, "x": "human", "o": "optimal", "first": "x", "order": "look"}
GRID = sample_grids(1)[0]


@pytest.fixture
def typing(ptt, monkeypatch):
    def run(line, *typed):
        monkeypatch.setattr(sys, "stdin", io.StringIO("\n".join([*typed, "quit\n"])))
        return ptt(line)

    return run


@pytest.mark.parametrize("first", "xo")
def test_two_people_with_a_hint_and_an_undo(first, typing):
    line = f"play human human --game classic --games 1 --first {first}"
    printed = typing(line, "9", "undo", "1", "4", "2", "5", "hint", "3")
    assert "Best is cell 3" in printed
    assert f"{first} wins" in printed
    assert "Review" in printed


def test_the_tutor_and_a_grid(typing, grid):
    line, value = "play --grid grid.csv --first x --seed 0", f"{solve(grid).value():.1%}"
    assert value in typing(line + " --tutor")
    assert value not in typing(line)
    assert "optimal" in typing(line)


@pytest.mark.parametrize(("rule", "allowed"), [("standard", False), ("free", True)])
def test_ultimate(rule, allowed, typing):
    printed = typing(f"play human human --game ultimate --first x --rule {rule}", "5 3", "9 9")
    assert ("o played board 9, cell 9" in printed) == allowed


def test_a_larger_board_with_a_hint_and_a_review(typing):
    np.save("certain.npy", [[1, 0, 0]] * 12)
    line = "play human human --game probabilistic-3x4 --grid certain.npy --games 1 --first x"
    printed = typing(line, "12", "1", "11", "5", "hint", "10")
    assert "x wins" in printed
    assert "Review" in printed


def test_sixteen_cells(typing):
    assert "cell 16" in typing(
        "play human random --game probabilistic-4x4 --first x --seed 0", "16"
    )


@pytest.fixture(scope="module")
def ask(tmp_path_factory):
    """Send a request to a server of our own, and return the status and the answer."""
    pytest.importorskip("flask")
    pytest.importorskip("waitress")
    np.save((folder := tmp_path_factory.mktemp("web")) / "grid.npy", GRID)
    with socket.create_server(("127.0.0.1", 0)) as free:
        port = free.getsockname()[1]
    line = f"play optimal random --web --port {port} --seed 3 --first o --tutor --grid grid.npy"
    command = [sys.executable, "-c", "import ptt_launch; ptt_launch.main()", *line.split()]

    def send(route, **changes):
        method, path = ROUTES.get(route, route).split()
        connection = http.client.HTTPConnection("127.0.0.1", port, timeout=120)
        body = json.dumps(GAME | changes) if method == "POST" else None
        connection.request(method, path, body, {"Content-Type": "application/json"})
        response = connection.getresponse()
        text = response.read().decode()
        connection.close()
        is_json = "json" in response.getheader("Content-Type")
        return response.status, json.loads(text) if is_json else text

    with subprocess.Popen(command, cwd=folder, stdout=subprocess.PIPE, text=True) as server:
        try:
            assert f"127.0.0.1:{port}" in server.stdout.readline()
            yield send
        finally:
            server.kill()


def test_the_page_and_its_files(ask):
    status, page = ask("page")
    assert status == 200
    assert {ask(f"GET {path}")[0] for path in re.findall(r'(?:src|href)="(/.*?)"', page)} == {200}


def test_choices(ask):
    choices = ask("choices")[1]
    assert KEYS["choices"] <= set(choices)
    assert set(choices["games"]) >= ALL
    assert all(KEYS["choices game"] <= set(game) for game in choices["games"].values())
    classic, ultimate = choices["games"]["classic"], choices["games"]["ultimate"]
    assert (classic["players"], classic["opponent"]) == (["human", "optimal", "random"], "optimal")
    assert {"standard", "free"} <= set(ultimate["rules"])
    opening = {"game": "probabilistic", "rule": "standard", "first": "o", "seed": 3, "tutor": True}
    assert {key: choices["opening"][key] for key in KEYS["choices opening"]} == opening


def test_each_order(ask):
    view = ask("game")[1]
    assert KEYS["view"] <= set(view)
    assert (view["marks"], view["waitsFor"], view["canUndo"]) == ("." * 9, "human", False)
    assert (view["players"], view["odds"]) == ({"x": "human", "o": "optimal"}, None)
    view = ask("game", order="move", action=0)[1]
    assert (view["moves"], view["waitsFor"], view["canUndo"]) == ([0], "agent", True)
    assert (view["legal"], view["names"][0]) == ([False, *[True] * 8], "cell 1")
    assert KEYS["view log"] <= set(view["log"][0])
    assert (view["log"][0]["player"], view["log"][0]["outcome"]) == ("x", "good")
    assert ask("game", order="agent", moves=[0])[1]["marks"] == "x...o...."
    assert ask("game", order="undo", moves=[0, 4])[1]["moves"] == []
    hint = ask("game", order="hint", moves=[0, 3, 1, 6])[1]["hint"]
    assert KEYS["hint"] <= set(hint)
    assert (2 in hint["best"], hint["values"]["2"]) == (True, 1)


def test_each_key_of_a_request(ask):
    view = ask("game", game="probabilistic", tutor=True)[1]
    assert np.allclose(view["odds"], GRID)
    assert max(view["hint"]["values"].values()) == pytest.approx(solve(GRID).value())
    assert ask("game", first="o")[1]["waitsFor"] == "agent"
    for rule, count in (("standard", 9), ("free", 80)):
        view = ask("game", game="ultimate", rule=rule, o="random", moves=[1])[1]
        assert (sum(view["legal"]), len(view["owners"])) == (count, 9)
    drawn = [ask("game", x="random", order="agent", seed=n)[1]["marks"] for n in (0, 0, 1, 2, 3)]
    assert drawn[0] == drawn[1]
    assert len(set(drawn)) > 1


def test_the_review(ask):
    view = ask("game", moves=[0, 3, 1, 4, 2])[1]
    assert (view["winner"], view["line"], view["waitsFor"]) == ("x", [0, 1, 2], None)
    review = view["review"]
    assert KEYS["review"] <= set(review)
    assert KEYS["review totals"] <= set(review["totals"])
    assert all(KEYS["review step"] <= set(step) for step in review["steps"])
    assert [step["move"] for step in review["steps"][:2]] == [["x", 0, 0], ["o", 3, 0]]
    shares = sum(step["choice"] + step["dice"] for step in review["steps"])
    assert (review["start"], shares, review["result"]) == (500, 500, 1000)


@pytest.mark.parametrize(
    ("changes", "status"),
    [
        ({"order": "move", "action": 9}, 400),
        ({"o": "sun"}, 400),
        ({"order": "agent"}, 409),
        ({"moves": [0] * 12_000}, 413),
    ],
)
def test_refusals(changes, status, ask):
    found, answer = ask("game", **changes)
    assert found == status
    assert KEYS["refusal"] <= set(answer)


@pytest.mark.parametrize(("game", "rows"), [("probabilistic-3x4", 3), ("probabilistic-4x4", 4)])
def test_the_larger_boards_on_the_page(game, rows, ask):
    assert "random" in ask("choices")[1]["games"][game]["players"]
    view = ask("game", game=game, o="random", order="move", action=11)[1]
    drawing = view["drawing"]
    assert (drawing["rows"], drawing["columns"], drawing["nested"]) == (rows, 4, False)
    assert (view["moves"], view["names"][11], view["solved"]) == ([11], "cell 12", True)
    assert np.shape(view["odds"]) == (rows * 4, 3)
    assert len(ask("game", game=game, o="random", order="agent", moves=[11])[1]["moves"]) == 2


def test_a_hint_on_a_larger_board(ask):
    view = ask("game", game="probabilistic-3x4", order="hint")[1]
    values = solve(view["odds"], game="probabilistic-3x4").moves()
    assert view["hint"]["best"] == [values.argmax()]


def test_who_plays_and_where(ask):
    view = ask("game", x="optimal", o="human", moves=[0, 3, 1, 4, 2])[1]
    assert (view["you"], view["watching"], view["forcedBoard"]) == ("o", False, None)
    assert (view["review"]["result"], view["yourReview"]["result"]) == (1000, 0)
    assert KEYS["review"] <= set(view["yourReview"])
    view = ask("game", game="ultimate", x="random", o="random", moves=[1])[1]
    assert (view["you"], view["watching"], view["forcedBoard"]) == (None, True, 1)
    assert (view["solved"], view["drawing"]["nested"]) == (False, True)


def test_a_request_with_another_grids_digest_is_refused(ask):
    game = {"game": "probabilistic-3x4", "o": "random"}
    digest = ask("game", **game)[1]["gridDigest"]
    assert ask("game", **game, gridDigest=digest)[0] == 200
    assert ask("game", **game, gridDigest=digest, seed=1)[0] == 400
