import http.client
import json
import mimetypes
import re
import sys

import pytest

from ptt_env.games import get_game
from ptt_env.grids.source import grid_source
from tests.evaluate.web_support import (
    CLASSIC,
    borrowed,
    cell,
    expect,
    expect_moves,
    hold,
    press,
    release,
    running_server,
    running_tab,
    visit,
)

GAME = {"game": "classic", "seed": 0, "x": "human", "o": "optimal", "first": "x", "order": "move"}
OPEN = "#board .cell[aria-disabled=false]"
PHONE = {"width": 390, "height": 844}


@pytest.fixture(scope="module")
def port():
    yield from running_server()


def post(port, body, **headers):
    connection = http.client.HTTPConnection("127.0.0.1", port)
    text = body if isinstance(body, str) else json.dumps(GAME | body)
    connection.request("POST", "/api/game", text, {"Content-Type": "application/json"} | headers)
    response = connection.getresponse()
    return response.status, json.load(response)


@pytest.mark.parametrize(
    ("body", "status", "cause"),
    [
        ("{", 400, "could not understand|JSON"),
        ("[]", 400, "JSON object"),
        # From Python 3.14 on, the parser goes as deep as the stack allows.
        ("[" * 20_000, 400, "recursion" + "|could not understand" * (sys.version_info >= (3, 14))),
        (" " * 40_000, 413, "exceeds"),
        ({"action": 9}, 400, "from 0 to 8"),
        ({"action": [1]}, 400, "from 0 to 8"),
        ({"action": 0, "moves": [0, 1]}, 400, "it is taken"),
        ({"action": 1, "moves": [0]}, 409, "turn of o"),
        ({"order": "agent"}, 409, "turn of x"),
        ({"action": 8, "moves": [0, 3, 1, 4, 2]}, 409, "game is over"),
        ({"seed": -1}, 400, "seed"),
        ({"rule": []}, 400, "unknown rule"),
        ({"moves": 3}, 400, "must be a list"),
        ({"o": "mine.py"}, 400, "unknown player"),
        ({"o": "mcts:simulations=2e5"}, 400, "unknown player"),
        ({"gridDigest": "0123abcd"}, 400, "other odds"),
        ({"game": "ultimate"}, 400, "does not play"),
    ],
    ids=lambda value: str(value)[:30],
)
def test_bad_requests_are_refused_and_harm_nothing(port, body, status, cause):
    answer = post(port, body)
    assert answer[0] == status
    assert re.search(cause, answer[1]["error"])
    assert post(port, {"action": 4})[1]["marks"] == "....x...."


def test_foreign_hosts_and_plain_forms_are_refused(port):
    assert post(port, {"action": 4}, Host="elsewhere.example")[0] == 400
    assert post(port, {"action": 4}, **{"Content-Type": "text/plain"})[0] == 415


def test_files_keep_their_types_whatever_the_machine_says(monkeypatch):
    from evaluate.play.web import make_app

    mimetypes.init()
    for suffix in (".js", ".css", ".html"):
        monkeypatch.setitem(mimetypes.types_map, suffix, "text/plain")
    game = get_game("classic")
    client = make_app(["random"], game, grid_source(game), {}).test_client()
    types = {"/": "text/html", "/static/app.js": "text/javascript", "/static/style.css": "text/css"}
    assert {path: client.get(path, buffered=True).mimetype for path in types} == types


@pytest.fixture(scope="module")
def tab():
    yield from running_tab()


@pytest.fixture
def page(tab):
    yield from borrowed(tab)


def marks(page):
    return page.locator("#board .cell").evaluate_all("cells => cells.map(cell => cell.ariaLabel)")


def play_to_the_end(page, move):
    while True:
        page.wait_for_selector(f"{OPEN}, #review:visible")
        if not page.locator(OPEN).count():
            return
        before = page.locator(OPEN).first.element_handle()
        move()
        before.wait_for_element_state("hidden")


def test_a_game_by_keyboard_at_phone_width_with_its_review(page, port):
    requests = []
    page.on("request", lambda request: requests.append(request.url))
    page.set_viewport_size({"width": 360, "height": 740})
    visit(page, port).wait_for_selector(OPEN)
    page.get_by_label("Tutor").press("Space")
    expect(page.locator(".cell.best")).to_contain_text("★")
    page.locator("#board").focus()
    play_to_the_end(page, lambda: [page.keyboard.press(key) for key in ("ArrowUp", "Enter")])
    *shares, result = (float(t.replace("−", "-")) for t in page.locator("dd").all_text_contents())
    assert sum(shares) == pytest.approx(result)
    assert sorted(re.findall(r"\d", page.locator("#score").text_content())) == ["0", "0", "1"]
    assert page.evaluate("document.documentElement.scrollWidth") <= 360
    assert all(url.startswith(f"http://127.0.0.1:{port}/") for url in requests)
    press(page, "Undo")
    expect(page.locator("#review")).to_be_hidden()


def test_a_shared_link_opens_the_same_game_which_then_goes_its_own_way(page, port):
    def first_open():
        return int(page.locator(OPEN).first.get_attribute("data-action"))

    visit(page, port, "seed=8&first=x").locator(OPEN).first.click()
    expect_moves(page, r"0-\d")
    shared, other = marks(page), page.context.browser.new_page()
    other.goto(page.url)
    expect(other.locator("[name=seed]")).to_have_value("8")
    other.wait_for_selector(OPEN)
    play_to_the_end(page, page.locator(OPEN).first.click)
    ending = marks(page)
    assert marks(other) == shared != ending
    other.close()
    press(page, "Replay this seed")
    expect(page.locator("#review")).to_be_hidden()
    play_to_the_end(page, lambda: page.keyboard.type(f"{first_open() + 1}\n"))
    assert marks(page) == ending


def test_reload_back_and_forward_keep_the_game(page, port):
    visit(page, port, f"{CLASSIC}&o=human&moves=0-3-1-4-2")
    press(page, "New game")
    expect_moves(page, "")
    page.get_by_label("Tutor").check()
    page.wait_for_selector(".best")
    cell(page, 8).click()
    expect_moves(page, "8")
    board, seed = marks(page), page.locator("[name=seed]").input_value()
    page.reload()
    expect(page.locator("#status")).to_have_text("o to move")
    assert (marks(page), page.locator("[name=seed]").input_value()) == (board, seed)
    expect(page.locator("#score")).to_contain_text("Wins for x: 1")
    page.go_back()
    expect(page.locator("#status")).to_have_text("x wins")
    expect(page.locator("[name=seed]")).to_have_value("0")
    page.go_forward()
    expect(page.locator("#status")).to_have_text("o to move")
    assert marks(page) == board


def test_a_bad_link_is_explained_above_a_new_game(page, port):
    for query, cause in {
        "game=<i>go</i>": "does not offer the game “<i>go</i>”",
        "seed=1&moves=4,5": "moves are not numbers",
        "seed=1&odds=0123abcd": "other odds",
    }.items():
        expect(visit(page, port, query).locator("#error")).to_contain_text(cause)
    page.locator(OPEN).first.click()
    expect(page.locator("#draws")).to_contain_text("x played")
    expect(page.locator("#error")).to_be_hidden()


def test_editing_the_set_up_keeps_the_seed_and_the_game(page, port):
    board = marks(visit(page, port, f"{CLASSIC}&moves=0-4"))
    page.locator("[name=seed]").fill("77")
    page.locator("[name=game]").select_option("probabilistic-3x4")
    page.locator("[name=o]").select_option("human")
    expect(page.locator("#draft")).to_be_visible()
    assert marks(page) == board
    press(page, "New game")
    expect(page).to_have_url(re.compile("game=probabilistic-3x4.*o=human.*seed=77"))
    expect(page.locator("#left")).to_contain_text("Back")
    expect(page.locator("#keys")).to_contain_text("from 1 to 12")
    page.keyboard.type("12\n")
    expect_moves(page, "11")
    page.go_back()
    expect(page.locator("#status")).to_have_text("Your turn")
    assert marks(page) == board


def test_the_game_goes_on_after_any_failed_request(page, port):
    def retry():
        expect(page.locator("#error")).to_contain_text("does not answer")
        expect(page.locator("#error")).to_be_in_viewport(ratio=1)
        press(page, "Try again")

    def fail_the_first_of_each_kind(route):
        kind = (route.request.post_data_json or {"order": "choices"})["order"]
        route.continue_() if kind in failed else route.abort()
        failed.add(kind)

    failed = set()
    page.set_viewport_size({"width": 390, "height": 500})
    page.emulate_media(reduced_motion="reduce")
    page.route("**/api/*", fail_the_first_of_each_kind)
    page.goto(f"http://127.0.0.1:{port}/?{CLASSIC}")
    retry()  # the choices
    retry()  # the empty board
    cell(page, 0).click()
    retry()  # the move
    retry()  # the reply
    expect_moves(page, "0-4")
    expect(page.locator("#error")).to_be_hidden()
    assert failed == {"choices", "look", "move", "agent"}


def test_a_pending_move_is_shown_and_kept_and_the_reply_is_not_given_away(page, port):
    visit(page, port, CLASSIC)
    moves, replies = hold(page, "move"), hold(page, "agent")
    cell(page, 0).click()
    expect(page.locator("#pending")).to_be_in_viewport()
    page.locator("#hint").click(force=True)
    page.get_by_label("Tutor").check()
    release(page, moves)
    expect(page.locator("#pending")).to_contain_text("thinking")
    expect_moves(page, "0")
    assert (page.locator(".value").count(), page.locator("#advice").text_content()) == (0, "")
    release(page, replies)
    expect(page.locator(".value")).to_have_count(7)
    expect(page.locator("#pending")).to_be_hidden()


def test_playing_as_o(page, port):
    visit(page, port, f"{CLASSIC}&x=<b>bold</b>&o=human&moves=0-3-1-4-8")
    expect(page.locator("#status")).to_have_text("Your turn")
    expect(page.locator("#sides")).to_contain_text("You are o, and <b>bold</b>")
    expect(page.locator("#goal")).to_contain_text("three marks in a row wins")
    assert not re.search("dice|neutral", page.locator("main").inner_text(), re.IGNORECASE)
    cell(page, 5).click()
    expect(page.locator("#status")).to_contain_text("You win")
    totals = dict(zip(*(page.locator(t).all_text_contents() for t in ("dt", "dd")), strict=True))
    assert (totals["your choices"], totals["result"]) == ("−50.0", "100.0")


def test_ultimate_by_keyboard_with_a_hint(page, port):
    visit(page, port, "game=ultimate&o=human&first=x")
    assert page.locator(".board-name").all_text_contents() == [f"Board {n}" for n in range(1, 10)]
    expect(page.locator("#rules")).to_contain_text("sends your opponent")
    page.keyboard.press("Tab")
    for key in ("ArrowDown", "ArrowRight", "ArrowRight", "ArrowUp", "ArrowUp"):
        page.keyboard.press(key)
    expect(page.locator("#prompt")).to_have_text("Board 3, cell 7. Enter plays it.")
    page.keyboard.press("Enter")
    expect(page.locator("#draws")).to_have_text("x played board 3, cell 7")
    expect(page.locator("#board .in-play .board-name")).to_have_text("Board 7")
    press(page, "Hint")
    expect(page.locator("#advice")).to_contain_text("estimate", timeout=300_000)  # it may compile


def test_odds_that_are_not_certain_never_look_so(page, port):
    from evaluate.play.web import make_app

    game = get_game("probabilistic")
    source = grid_source(game, [[0.996, 0.004, 0]] * 8 + [[1, 0, 0]])
    client = make_app(["random"], game, source, {}).test_client()

    def answer(route):
        route.fulfill(json=client.post("/api/game", json=route.request.post_data_json).json)

    page.route("**/api/game", answer)
    odds = visit(page, port, "o=human").locator(".triple").all_text_contents()
    assert odds == [">99 / <1 / 0"] * 8 + ["100 / 0 / 0"]


def test_on_a_phone_a_board_is_shown_large_before_a_tap_plays(page, port):
    page.set_viewport_size(PHONE)
    visit(page, port, "game=probabilistic-ultimate&o=human&first=x")
    cell(page, 20).click()
    large = page.locator("#close-up")
    expect(large.locator(".board-name")).to_have_text("Board 3")
    expect(large).to_be_in_viewport(ratio=1)
    triples = large.locator(".triple:visible")
    assert triples.all_text_contents() == [
        " / ".join(re.findall(r"(\d+)%", label)) for label in marks(page)[18:27]
    ]
    assert triples.first.evaluate("node => parseFloat(getComputedStyle(node).fontSize)") >= 14
    assert page.evaluate("document.documentElement.scrollWidth") <= PHONE["width"]
    large.locator(".cell").last.click()
    expect_moves(page, "26")
    expect(large.locator(".board-name")).to_have_text("Board 9")
