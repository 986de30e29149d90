"""The play page's controls, with a slow or failing server and in a small window."""

import re

import pytest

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
    sent,
    stop_the_clock,
    take,
    visit,
)

WON_BY_X = f"{CLASSIC}&o=human&moves=0-3-1-4-2"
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


def field(page, name):
    return page.locator(f"[name={name}]")


def fail_once(page, **answer):
    page.route(
        "**/api/game", lambda route: route.fulfill(**answer) if answer else route.abort(), times=1
    )


def test_every_step_counts_while_an_agent_thinks(page, port):
    def press_even_if_greyed(*buttons):
        for button in buttons:
            page.locator(button).click(force=True)

    def expect_rest_after(moves):
        expect_moves(page, "-".join([r"\d"] * moves))
        sent(page)
        page.clock.run_for(A_LONG_WAIT)
        assert sent(page) == []

    visit(page, port, f"{CLASSIC}&x=optimal")
    held = hold(page, "agent")
    press(page, "Pause")
    expect_rest_after(0)
    press(page, "Resume")
    page.clock.run_for(1000)
    press_even_if_greyed("#step")  # the move under way is that step
    expect(page.locator("#sides")).to_contain_text("Paused")
    release(page, held)
    expect_rest_after(1)
    press_even_if_greyed("#step", "#step", "#step")
    for _ in range(3):
        release(page, held)
    expect_rest_after(4)
    press(page, "Resume")
    page.clock.run_for(1000)
    press_even_if_greyed("#step-back", "#step-back")
    release(page, held)
    expect_rest_after(2)
    page.reload()
    expect(page.locator("#sides")).to_contain_text("Paused")


def test_undo_does_not_wait_for_the_reply(page, port):
    held = hold(page, "agent")
    visit(page, port, f"{CLASSIC}&moves=0")
    page.clock.run_for(1000)
    take(page, held)
    page.locator("#undo").click(force=True)
    expect_moves(page, "")
    page.clock.run_for(A_LONG_WAIT)
    expect(page.get_by_role("button", name="Try again")).to_be_hidden()


def test_passing_over_a_game_keeps_the_players_and_the_rule(page, port):
    visit(page, port, CLASSIC)
    field(page, "x").select_option("optimal")
    field(page, "game").select_option("ultimate")
    field(page, "rule").select_option("free")
    assert field(page, "o").input_value() != "optimal"
    field(page, "game").select_option("probabilistic-3x4")
    assert [field(page, side).input_value() for side in "xo"] == ["optimal", "optimal"]
    field(page, "game").select_option("probabilistic-ultimate")
    assert field(page, "rule").input_value() == "free"


def test_replay_after_a_failed_new_game_replays_the_game_on_the_board(page, port):
    visit(page, port, WON_BY_X)
    fail_once(page)
    press(page, "New game")
    expect(page.locator("#error")).to_be_visible()
    press(page, "Replay this seed")
    expect_moves(page, "")
    assert "&seed=0&" in page.url


def test_the_tally_is_right_after_a_failed_request(page, port):
    visit(page, port, WON_BY_X)
    press(page, "New game")
    expect_moves(page, "")
    fail_once(page)
    page.go_back()
    expect(page.locator("#error")).to_be_visible()
    press(page, "New game")
    expect_moves(page, "")
    assert "Wins for x: 1" in page.locator("#score").text_content()
    expect(page.locator("#start")).to_have_text("Replay this seed")


def test_the_game_that_replaces_a_refused_one_has_its_own_tally(page, port):
    visit(page, port, WON_BY_X)
    press(page, "New game")
    expect_moves(page, "")
    fail_once(page, status=400, json={"error": "unknown player"})
    page.reload()
    expect(page).to_have_url(re.compile("o=optimal"))
    assert "won 0" in page.locator("#score").text_content()
    press(page, "Try again")
    expect(page.locator("#score")).to_contain_text("Wins for x: 1")


def test_a_hanging_server_can_be_asked_again_and_the_first_answer_counts(page, port):
    offer = page.get_by_role("button", name="Try again")

    def ask_twice():
        first = take(page, held)
        page.clock.run_for(A_LONG_WAIT)
        expect(offer).to_be_in_viewport(ratio=1)
        offer.click()
        return first, take(page, held)

    held = []
    page.route("**/api/choices", lambda route: held.append(route))
    page.goto(f"http://127.0.0.1:{port}/?{CLASSIC}&o=human")
    ask_twice()[1].continue_()  # the first is never answered
    held = hold(page, "move")

    cell(page, 0).click()
    page.clock.run_for(A_LONG_WAIT)
    expect(offer).to_be_visible()
    release(page, held)  # it was only slow
    expect_moves(page, "0")
    expect(offer).to_be_hidden()

    cell(page, 1).click()
    slow, failing = ask_twice()
    with page.expect_event("requestfailed", lambda request: request == failing.request):
        failing.abort()
    slow.continue_()
    expect_moves(page, "0-1")

    cell(page, 2).click()
    late, prompt = ask_twice()
    prompt.continue_()
    expect_moves(page, "0-1-2")
    late.continue_()
    cell(page, 3).click()
    release(page, held)
    expect_moves(page, "0-1-2-3")
    page.clock.run_for(A_LONG_WAIT)
    expect(offer).to_be_hidden()


def test_the_board_and_its_controls_fit_a_low_window(page, port):
    for game in "probabilistic-4x4", "ultimate", "probabilistic-ultimate&x=<b>bold</b>":
        visit(page, port, f"game={game}")
        for width, height in (667, 375), (844, 340), (1366, 625):
            page.set_viewport_size({"width": width, "height": height})
            outside = page.locator("#status, #board, #close-up, #progress button").evaluate_all(
                """nodes => nodes.filter(node => {
                    const { top, right, bottom } = node.getBoundingClientRect();
                    return top < 0 || right > innerWidth || bottom > innerHeight;
                }).map(node => node.id)"""
            )
            assert outside == [], (game, width, height)
