"""Keys and clicks on the play page play only the moves that were asked for."""

import random

import pytest

from tests.evaluate.web_support import (
    CLASSIC,
    borrowed,
    cell,
    expect,
    expect_moves,
    press,
    running_server,
    running_tab,
    sent,
    stop_the_clock,
    visit,
)

TWO_PEOPLE = "o=human&first=x&seed=26"  # with this seed, cell 5 is neutral and so stays open
LARGE = f"game=probabilistic-4x4&{TWO_PEOPLE}"
A_LONG_WAIT = 60_000


@pytest.fixture(scope="module")
def port():
    yield from running_server()


@pytest.fixture(scope="module")
def tab():
    for tab in running_tab():
        stop_the_clock(tab)
        yield tab


@pytest.fixture
def page(tab):
    yield from borrowed(tab)


def orders(page):
    """What the page has asked for since the last call: each move's action, and other orders."""
    return [request.get("action", request["order"]) for request in sent(page)]


def click_again(page):
    """The second click of a double click."""
    page.mouse.down(click_count=2)
    page.mouse.up(click_count=2)


def test_digits_go_to_the_board_in_play_after_a_refused_click(page, port):
    visit(page, port, f"game=ultimate&{TWO_PEOPLE}&moves=40")
    cell(page, 0).click(force=True)
    expect(page.get_by_text("board 1, cell 1")).to_be_visible()
    sent(page)
    page.keyboard.type("3\n")
    assert orders(page) == [38]


def test_a_number_stays_what_was_typed_when_the_agent_takes_its_cell(page, port):
    def take_cell_7(route):
        route.continue_(post_data=route.request.post_data_json | {"order": "look", "moves": [6]})

    visit(page, port, "game=probabilistic-4x4&first=o&seed=0")
    page.route("**/api/game", take_cell_7, times=1)
    page.keyboard.type("7")
    page.clock.run_for(A_LONG_WAIT)
    expect(cell(page, 6).locator(".mark")).to_be_visible()
    sent(page)
    page.keyboard.press("Enter")
    assert orders(page) == []


def test_a_number_that_is_cleared_or_too_large_plays_nothing(page, port):
    sent(visit(page, port, LARGE))
    for keys in "5 Backspace", "1 2 Escape", "1 7":
        for key in [*keys.split(), "Enter"]:
            page.keyboard.press(key)
        assert orders(page) == [], keys


def test_enter_is_not_offered_where_it_will_not_play(page, port):
    visit(page, port, f"{LARGE}&moves=0").keyboard.type("1")
    assert "Enter plays it" not in page.inner_text("body")
    expect(page.locator("#prompt")).to_have_text("Cell 1 is taken.")


@pytest.mark.parametrize("focus", ["#new", "#undo", "[data-action='4']"])
def test_enter_after_a_digit_presses_nothing_else(page, port, focus):
    sent(visit(page, port, f"{CLASSIC}&o=human&moves=0"))
    page.locator(focus).focus()
    page.keyboard.type("5")
    expect(page.locator("#pending")).to_be_hidden()
    page.keyboard.press("Enter")
    assert orders(page) == [4]


def test_a_double_enter_or_a_double_click_plays_one_turn(page, port):
    sent(visit(page, port, LARGE))
    for press_key in page.keyboard.down, page.keyboard.press:  # held, which must not give 11
        press_key("1")
    page.keyboard.press("Enter")
    expect_moves(page, "0")
    page.keyboard.press("Enter")
    assert orders(page) == [0]
    page.set_viewport_size({"width": 390, "height": 844})
    sent(visit(page, port, f"game=probabilistic-ultimate&{TWO_PEOPLE}"))
    page.locator("#close-up .cell").first.click()
    expect_moves(page, "36")
    click_again(page)
    assert orders(page) == [36]


@pytest.mark.parametrize("button", ["New game", "Replay this seed"])
def test_a_double_click_starts_one_game(page, port, button):
    page.set_viewport_size({"width": 1280, "height": 1000})  # so that the button stays in place
    sent(visit(page, port, CLASSIC))
    press(page, button)
    expect(page.locator("#pending")).to_be_hidden()
    click_again(page)
    assert orders(page) == ["look"]


def test_a_refusal_covers_no_cell_on_a_phone(page, port):
    page.set_viewport_size({"width": 375, "height": 667})
    visit(page, port, f"game=probabilistic-ultimate&{TWO_PEOPLE}&moves=40-36")
    cell(page, 80).click(force=True)
    page.locator("#close-up .cell").first.click(force=True)
    expect(page.get_by_text("board 9, cell 1")).to_be_in_viewport(ratio=1)
    covered = """cells => cells.filter(cell => {
        const { x, y, width, height } = cell.getBoundingClientRect();
        const onTop = document.elementFromPoint(x + width / 2, y + height / 2);
        return onTop && !cell.contains(onTop);
    }).length"""
    assert page.locator(".cell").evaluate_all(covered) == 0


# What a player sees, and the requests since the last look.
LOOK = """() => ({
    prompt: document.getElementById("prompt").textContent,
    open: [...document.querySelectorAll("#board:not([aria-busy=true]) [aria-disabled=false]")]
        .map(cell => Number(cell.dataset.action)),
    framed: Number(document.querySelector("#board .chosen")?.dataset.action ?? -1),
    sent: sent.splice(0),
})"""
ANSWER = """async () => {
    window.openGate?.();
    gate = new Promise(resolve => { window.openGate = resolve; });
    const board = document.getElementById("board");
    if (board.ariaBusy != "true") return;
    await new Promise(done => new MutationObserver(done).observe(board, { attributes: true }));
}"""


@pytest.mark.parametrize(
    "query", [TWO_PEOPLE, LARGE, "game=ultimate&o=<b>bold</b>&first=x&seed=1"], ids=range(3)
)
def test_every_move_that_is_played_was_asked_for(page, port, query):
    """Random keys and clicks, while the server answers only now and then."""
    rng = random.Random(0)
    cells = visit(page, port, query).locator("#board .cell").count()
    numbers = {f"{n // 9 + 1}{n % 9 + 1}" if cells == 81 else str(n + 1): n for n in range(cells)}
    page.keyboard.press("Tab")
    page.evaluate(ANSWER)
    seen = page.evaluate(LOOK)
    choice = ""  # the digits so far, or None after an arrow
    played = 0
    for _ in range(30):
        number = rng.choice([*numbers])
        burst = [*rng.choice([number, number, number[-1]]), "Enter", "answer", "agent", "answer"]
        burst = rng.choice([burst, burst, ["click", "answer"], ["ArrowLeft", "Enter"], ["undo"]])
        slip = rng.choice(["0", "1", "Enter", "Backspace", "Escape", "ArrowDown", "click"])
        burst.insert(rng.randrange(len(burst) + 1), rng.choice([slip, "answer"]))
        for step in burst:
            asked = None
            if step == "answer":
                page.evaluate(ANSWER)
            elif step == "agent":
                page.clock.run_for(1000)
            elif step == "undo":
                page.evaluate("document.getElementById('undo').click()")
            elif step == "click":
                asked = rng.randrange(cells)
                cell(page, asked).click(force=True)
                choice = ""
            else:
                page.keyboard.press(step)
            if step == "Enter":
                boards = {str(action // 9 + 1) for action in seen["open"]}
                if choice and len(choice) == len(boards) == 1 and cells == 81:
                    choice = boards.pop() + choice
                asked = seen["framed"] if choice is None else numbers.get(choice)
                assert ("Enter plays it" in seen["prompt"]) == (asked in seen["open"])
            if step in ("Enter", "Escape"):
                choice = ""
            elif step == "Backspace":
                choice = (choice or "")[:-1]
            elif step.startswith("Arrow"):
                choice = None
            elif step.isdigit():
                choice = (choice or "") + step
            due = [asked] if asked in seen["open"] else []
            seen = page.evaluate(LOOK)
            assert [each["action"] for each in seen["sent"] if each["order"] == "move"] == due
            played += len(due)
    assert played >= 5
