"""What the tests of the play page share."""

import re

import pytest

from tests.support import import_playwright, running_chromium, start, wait_until

pytest.importorskip("waitress")
expect = import_playwright().expect
expect.set_options(timeout=60_000)

CLASSIC = "game=classic&first=x&seed=0"


def running_server():
    """The body of a fixture that gives the server's port."""
    with start(
        "play", "optimal", "<b>bold</b>=random", "--web", "--port", 0, "--seed", 3
    ) as server:
        yield int(re.search(r"127\.0\.0\.1:(\d+)", server.stdout.readline())[1])
        server.kill()


def running_tab():
    """The body of a fixture that gives one tab to a whole module, since a new one is slow."""
    for browser in running_chromium():
        yield browser.new_context().new_page()


def borrowed(tab):
    """The body of a fixture that gives that tab to one test, which any script error fails."""
    problems = []
    tab.on("pageerror", note := lambda error: problems.append(error))
    tab.set_viewport_size({"width": 1280, "height": 720})
    yield tab
    tab.unroute_all(behavior="ignoreErrors")
    tab.remove_listener("pageerror", note)
    assert problems == []


def visit(page, port, query=""):
    page.emulate_media(reduced_motion="reduce")
    page.goto(f"http://127.0.0.1:{port}/?{query}")
    page.wait_for_selector(".cell")
    return page


def press(page, name):
    page.get_by_role("button", name=name, exact=True).click()


def cell(page, action):
    return page.locator(f"#board [data-action='{action}']")


def expect_moves(page, moves):
    """Waits for the answer too, since the address changes only then."""
    expect(page).to_have_url(re.compile(f"&moves={moves}$" if moves else "^(?!.*moves)"))


def hold(page, order):
    """Keep back the requests with this order, as a slow server would. Returns their list."""
    held = []

    def handle(route):
        held.append(route) if route.request.post_data_json["order"] == order else route.fallback()

    page.route("**/api/game", handle)
    return held


def take(page, held):
    wait_until(lambda: page.title() and held)  # requests are delivered during calls to the page
    return held.pop()


def release(page, held):
    take(page, held).continue_()


def stop_the_clock(page):
    """From now on only the test moves the page's time, and `sent` lists its requests."""
    page.clock.install(time=0)
    page.clock.pause_at(3600)
    page.add_init_script(
        """window.sent = []; window.gate = null; const plain = fetch;
        window.fetch = async (path, options) => {
            if (options.body) sent.push(JSON.parse(options.body));
            await gate;
            return plain(path, options);
        }"""
    )


def sent(page):
    """The requests since the last call. The page lists them, so no test must wait to see none."""
    return page.evaluate("sent.splice(0)")
