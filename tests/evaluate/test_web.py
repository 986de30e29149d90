import http.client
import json
import re

import pytest

from tests.support import start

pytest.importorskip("waitress")
expect = pytest.importorskip("playwright.sync_api").expect
expect.set_options(timeout=60_000)

GAME = {"game": "classic", "seed": 0, "x": "human", "o": "optimal", "first": "x", "order": "move"}
OPEN = ".cell[aria-disabled=false]"


@pytest.fixture(scope="module")
def port():
    with start(
        "play", "optimal", "<b>bold</b>=random", "--web", "--port", 0, "--seed", 3
    ) as server:
        yield int(re.search(r"127\.0\.0\.1:(\d+)", server.stdout.readline())[1])
        server.kill()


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
        ("[" * 20_000, 400, "recursion"),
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


def visit(page, port):
    page.emulate_media(reduced_motion="reduce")
    page.goto(f"http://127.0.0.1:{port}/")
    expect(page.locator(OPEN).first).to_be_visible()
    return page


def marks(page):
    return page.locator(".cell").evaluate_all("cells => cells.map(cell => cell.ariaLabel)")


def play_to_the_end(page, move):
    while True:
        page.wait_for_selector(f"{OPEN}, #status:text-matches('wins|tie')")
        if not page.locator(OPEN).count():
            return
        before = page.locator(OPEN).first.element_handle()
        move()
        before.wait_for_element_state("hidden")


def test_a_game_by_keyboard_at_phone_width_with_its_review(page, port):
    requests = []
    page.on("request", lambda request: requests.append(request.url))
    page.set_viewport_size({"width": 360, "height": 740})
    visit(page, port).get_by_label("Tutor").press("Space")
    expect(page.locator(".cell.best")).to_contain_text("★")
    page.locator(".cell[tabindex='0']").focus()
    play_to_the_end(page, lambda: page.keyboard.press("Enter"))
    *shares, result = (float(t.replace("−", "-")) for t in page.locator("dd").all_text_contents())
    assert sum(shares) == pytest.approx(result)
    assert re.findall(r": (\d)", page.locator("#score").text_content()).count("1") == 1
    assert page.evaluate("document.documentElement.scrollWidth") <= 360
    assert all(url.startswith(f"http://127.0.0.1:{port}/") for url in requests)
    page.get_by_role("button", name="Undo").click()
    expect(page.locator("#review")).to_be_hidden()


def test_two_tabs_are_independent_and_a_seed_replays(page, port):
    def first_open():
        return int(page.locator(OPEN).first.get_attribute("data-action"))

    other = visit(page.context.new_page(), port)
    opening = marks(visit(page, port))
    play_to_the_end(page, page.locator(OPEN).first.click)
    ending = marks(page)
    assert marks(other) == opening != ending
    play_to_the_end(other, other.locator(OPEN).last.click)
    page.get_by_role("button", name="Replay this seed").click()
    expect(page.locator("#review")).to_be_hidden()
    play_to_the_end(page, lambda: page.keyboard.press(str(first_open() + 1)))
    assert marks(page) == ending != marks(other)


def test_ultimate_with_arrows_and_a_hint_then_two_agents(page, port):
    visit(page, port).locator("[name=first]").select_option("x")
    page.locator("[name=game]").select_option("probabilistic-ultimate")
    expect(page.locator(OPEN)).to_have_count(81)
    page.locator(".cell[tabindex='0']").focus()
    assert page.evaluate("document.activeElement.dataset.action") == "4"
    for key in ("ArrowRight", "ArrowRight", "ArrowUp", "ArrowUp"):
        page.keyboard.press(key)
    assert page.evaluate("document.activeElement.ariaLabel").startswith("board 8, cell 7")
    page.get_by_role("button", name="Hint").click()
    expect(page.locator("#advice")).to_contain_text("estimate")
    page.locator("[name=x]").select_option("<b>bold</b>")
    expect(page.locator("#status")).to_have_text(re.compile("wins|tie"))
    expect(page.locator("#score")).to_contain_text("<b>bold</b>")
