"""The game as a page.

The server keeps no games. Each request carries the set-up and the moves so far, which the seed
replays exactly, so tabs cannot disturb each other and a refused request changes nothing.
"""

import contextlib
import dataclasses
import logging
import socket
import sys
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import flask
import waitress
from werkzeug.exceptions import BadRequest, Conflict, HTTPException

from evaluate.play import tutor
from evaluate.play.session import HUMAN, Session, default_opponent, name_of
from ptt_env.agent.player import Player
from ptt_env.errors import AgentError
from ptt_env.games import OPEN_GAMES, STANDARD, Game, get_game, rules_of, words
from ptt_env.grids.source import GridSource, grid_source
from ptt_env.loading.registry import make_player, zoo_for
from ptt_env.positions.match import read_action
from ptt_env.rules.base import OUTCOMES
from ptt_support.errors import PttError, brief
from ptt_support.settings import read_choice

HOST = "127.0.0.1"
MOST_BYTES = 32_768
MOST_MOVES = 5000
ORDERS = ("look", "move", "agent", "undo", "hint")
STATIC = Path(__file__).parent / "static"
# Python would ask the machine, and some Windows registries call scripts text/plain, which
# browsers refuse to run.
MEDIA_TYPES = {".html": "text/html", ".css": "text/css", ".js": "text/javascript"}


def make_app(specs: Sequence[str], game: Game, source: GridSource, opening: dict[str, Any]) -> Any:
    """The page may choose among `specs`, by default the zoo. `source` gives `game` its grids."""
    named = [make_player(spec) for spec in specs if spec != HUMAN]
    agents = {str(agent): agent for agent in named} or zoo_for()
    app = flask.Flask(__name__, static_folder=None)
    app.config.update(MAX_CONTENT_LENGTH=MOST_BYTES, TRUSTED_HOSTS=[HOST, "localhost"])
    app.json.sort_keys = False  # type: ignore[attr-defined]

    @app.get("/")
    def page() -> Any:
        return static_file("index.html")

    @app.get("/static/<name>")
    def static_file(name: str) -> Any:
        return flask.send_from_directory(STATIC, name, mimetype=MEDIA_TYPES.get(Path(name).suffix))

    @app.get("/api/choices")
    def choices() -> Any:
        offered = {}
        for name in dict.fromkeys([*OPEN_GAMES, game.name]):
            names = [label for label, agent in agents.items() if name in agent.games]
            usual = default_opponent(get_game(name))
            offered[name] = {
                "players": [HUMAN, *names],
                "opponent": usual if usual in names and not specs else [*names, HUMAN][0],
                "rules": rules_of(name),
            }
        return {"games": offered, "opening": opening | {"game": game.name, "rule": game.rule}}

    @app.post("/api/game")
    def play() -> Any:
        body = flask.request.get_json()
        if not isinstance(body, dict):
            raise BadRequest("the request must be a JSON object")
        chosen = get_game(body.get("game", ""), body.get("rule", STANDARD))
        chosen.require_open_odds("this page")
        session = _replay(
            body, chosen, source if chosen.name == game.name else grid_source(chosen), agents
        )
        order = read_choice(body.get("order"), ORDERS, "order")
        _obey(session, order, body.get("action"))
        return _view(
            session, with_hint=order == "hint" or (chosen.solvable and body.get("tutor") is True)
        )

    @app.errorhandler(HTTPException)
    def refuse(error: HTTPException) -> Any:
        return {"error": error.description}, error.code

    @app.errorhandler(PttError)
    @app.errorhandler(RecursionError)
    def name_the_fault(error: Exception) -> Any:
        return {"error": str(error)}, 502 if isinstance(error, _AgentFailed) else 400

    @app.after_request
    def confine(response: flask.Response) -> flask.Response:
        response.headers["Content-Security-Policy"] = (
            "default-src 'self' data:; frame-ancestors 'none'"
        )
        return response

    return app


class _AgentFailed(PttError):
    """The fault is not the request's."""


def _replay(
    body: dict[str, Any], game: Game, source: GridSource, agents: dict[str, Player]
) -> Session:
    seed = body.get("seed")
    moves = body.get("moves", [])
    if type(seed) is not int or not 0 <= seed < 2**53:
        raise PttError(f"the seed must be a whole number from 0 to 2^53 − 1, not {brief(seed)}")
    if not isinstance(moves, list) or len(moves) > MOST_MOVES:
        raise PttError(f"moves must be a list of at most {MOST_MOVES:,} actions")
    players = {m: agents.get(read_choice(body.get(m), [HUMAN, *agents], "player")) for m in "xo"}
    for agent in filter(None, players.values()):
        agent.prepare(game)
    first = read_choice(body.get("first", "random"), ("random", "x", "o"), "first")
    session = Session(game, source, players, seed, first)
    if body.get("gridDigest") not in (None, session.grid_digest):
        raise PttError(
            "that game had other odds than this server gives its seed;"
            " start the server with the --game and --grid that it was played with"
        )
    for move in moves:
        session.play(read_action(move, game.cells))
    return session


def _obey(session: Session, order: str, action: Any) -> None:
    if order in ("move", "agent", "hint") and session.winner:
        raise Conflict("the game is over")
    if order in ("move", "agent") and (order == "agent") != bool(session.mover):
        raise Conflict(
            f"it is the turn of {session.match.to_move}, who is {name_of(session.mover)}"
        )
    if order == "move":
        session.play(read_action(action, session.match.game.cells))
    elif order == "undo":
        session.undo()
    elif order == "agent":
        try:
            session.let_agent_play()
        except AgentError as error:
            raise _AgentFailed(str(error)) from None


def _view(session: Session, with_hint: bool) -> dict[str, Any]:
    """All that the page draws, so that it needs no rules of its own."""
    match = session.match
    scene = session.match.scene
    view = {
        "moves": [move.action for move in match.moves],
        "log": [
            {
                "player": move.player,
                "outcome": OUTCOMES[move.outcome],
                "text": move.describe(match.game),
            }
            for move in match.moves
        ],
        "players": {mark: name_of(player) for mark, player in session.players.items()},
        "drawing": dataclasses.asdict(match.game.drawing),
        "solved": match.game.solvable,
        "marks": scene.marks,
        "names": [match.game.move_name(action) for action in range(match.game.cells)],
        "legal": scene.legal.tolist(),
        "odds": scene.grid.tolist() if match.game.has_odds else None,
        "percents": [scene.figures(action) for action in range(match.game.cells)],
        "owners": scene.owners,
        "line": scene.winning_line,
        "status": scene.status,
        "winner": scene.winner,
        "waitsFor": None if scene.winner else "agent" if session.mover else HUMAN,
        "canUndo": bool(session.human_turns()),
        "you": session.lone_human,
        "watching": None not in session.players.values(),
        "forcedBoard": None if scene.winner else match.game.forced_board(match.state),
        "gridDigest": session.grid_digest,
        "title": words.title(match.game),
        "goal": words.goal(match.game),
        "rules": words.rules(match.game),
    }
    if with_hint and not scene.winner:
        view["hint"] = dataclasses.asdict(tutor.hint(session))
    if scene.winner and match.game.solvable:
        view["review"] = _review(session, "x")
        view["yourReview"] = _review(session, session.lone_human or "x")
    return view


def _review(session: Session, side: str) -> dict[str, Any]:
    review = tutor.review(session, side)
    return dataclasses.asdict(review) | {"totals": review.totals()}


def serve(app: Any, port: int) -> None:
    try:
        listener = socket.create_server((HOST, port))
    except OSError as error:
        cause = (error.strerror or "").partition(" (")[0].lower()
        raise PttError(
            f"cannot serve on port {port}: {cause}; choose another with --port"
        ) from None
    logging.getLogger("waitress.queue").setLevel(logging.ERROR)
    # One thread, since an agent need not be safe to share, and a reply takes milliseconds.
    server = waitress.create_server(app, sockets=[listener], threads=1, max_request_body_size=2**20)
    print(f"Play at http://{HOST}:{listener.getsockname()[1]}/ (Ctrl-C stops the server)")
    sys.stdout.flush()
    with contextlib.closing(server):
        server.run()
