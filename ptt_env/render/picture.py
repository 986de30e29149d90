"""A position as a picture. Players differ in shape as well as colour."""

import functools
import math
from collections.abc import Mapping
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray
from PIL import Image, ImageDraw, ImageFont

from ptt_env.games import Drawing
from ptt_env.render.scene import Scene
from ptt_env.rules.base import OUTCOMES

PAPER = "#f4f1ea"
CARD = "#ffffff"
SHADE = "#e6e2d8"
INK = "#22262e"
FAINT = "#6b7180"
IN_PLAY = "#ffe9a8"
LAST = "#22262e"
PLAYERS = {"x": "#1f5fbf", "o": "#d9600b"}
ODDS = ("#2b9d78", "#b9bdc7", "#c9405b")  # good, neutral, bad

_ZOOM = 2  # drawn larger and then reduced, since Pillow does not smooth edges
_MARGIN = 16
_TOP = 56
_BOTTOM = 72


class Box(NamedTuple):
    left: float
    top: float
    side: float

    @property
    def centre(self) -> tuple[float, float]:
        return self.left + self.side / 2, self.top + self.side / 2


@functools.cache
def _font(size: int) -> Any:
    return ImageFont.load_default(size * _ZOOM)


class _Canvas:
    def __init__(self, width: int, height: int) -> None:
        self.image = Image.new("RGB", (width * _ZOOM, height * _ZOOM), PAPER)
        self.draw = ImageDraw.Draw(self.image, "RGBA")

    def text(
        self, x: float, y: float, text: str, size: int, colour: str = INK, anchor: str = "mm"
    ) -> None:
        self.draw.text((x * _ZOOM, y * _ZOOM), text, colour, _font(size), anchor)

    def bar(self, x: float, y: float, width: float, height: float, colour: str) -> None:
        self.draw.rectangle([v * _ZOOM for v in (x, y, x + width, y + height)], colour)

    def square(
        self, box: Box, fill: str | None, outline: str | None = None, width: int = 2
    ) -> None:
        x, y, side = box
        corners = [v * _ZOOM for v in (x, y, x + side, y + side)]
        radius = min(side / 9, 12)
        self.draw.rounded_rectangle(corners, radius * _ZOOM, fill, outline, width * _ZOOM)

    def stroke(self, ends: list[tuple[float, float]], width: float, colour: str) -> None:
        points = [(x * _ZOOM, y * _ZOOM) for x, y in ends]
        self.draw.line(points, colour, round(width * _ZOOM))
        for point in points:
            self.draw.circle(point, width * _ZOOM / 2 - 0.5, colour)

    def mark(self, box: Box, player: str) -> None:
        x, y = box.centre
        reach = box.side * 0.22
        width = box.side * 0.095
        if player == "o":
            centre = x * _ZOOM, y * _ZOOM
            radius = (reach * 1.1 + width / 2) * _ZOOM
            self.draw.circle(centre, radius, None, PLAYERS["o"], round(width * _ZOOM))
            return
        for slope in (-reach, reach):
            self.stroke([(x - reach, y - slope), (x + reach, y + slope)], width, PLAYERS["x"])


def _tiles(left: float, top: float, side: float, gap: float, drawing: Drawing) -> list[Box]:
    places = (divmod(n, drawing.columns) for n in range(drawing.squares))
    step = side + gap
    return [Box(left + column * step, top + row * step, side) for row, column in places]


def _small_cells(board: Box, drawing: Drawing) -> list[Box]:
    gap = 3
    padding = 6
    side = (board.side - 2 * padding + gap) / max(drawing.rows, drawing.columns) - gap
    return _tiles(board.left + padding, board.top + padding, side, gap, drawing)


def as_picture(scene: Scene, notes: Mapping[int, str] | None = None) -> NDArray[np.uint8]:
    """Shape (height, width, 3). Both are multiples of 16, as video encoders like."""
    drawing = scene.game.drawing
    gap = 8
    across = max(drawing.columns, 3)  # the captions need that much room
    width = 32 + 224 * across if drawing.nested else 16 + 144 * across
    side = (width - 2 * _MARGIN + gap) / across - gap
    bottom = _TOP + round(drawing.rows * (side + gap) - gap)
    canvas = _Canvas(width, math.ceil((bottom + _BOTTOM) / 16) * 16)

    squares = _tiles(_MARGIN, _TOP, side, gap, drawing)
    if drawing.nested:
        cells = [cell for board in squares for cell in _small_cells(board, drawing)]
        _draw_boards(canvas, scene, squares, cells)
    else:
        cells = squares
        _draw_cells(canvas, scene, cells)
        for cell, note in (notes or {}).items():
            x, y, _ = cells[cell]
            colour = PLAYERS["x"] if note.endswith("*") else INK
            canvas.text(x + side - 8, y + 8, note, 15, colour, "ra")
    if scene.moves:
        _flag_last_move(canvas, scene, cells[scene.moves[-1].action])
    line = scene.winning_line
    if line:
        canvas.stroke([squares[line[0]].centre, squares[line[-1]].centre], 8, INK)
    _draw_captions(canvas, scene, width, bottom)
    return np.array(canvas.image.reduce(_ZOOM))


def _draw_boards(canvas: _Canvas, scene: Scene, boards: list[Box], cells: list[Box]) -> None:
    for box, legal in zip(boards, scene.legal.reshape(len(boards), -1), strict=True):
        if legal.any():
            canvas.square(box, IN_PLAY, "#d19a00")
        else:
            canvas.square(box, SHADE)
    _draw_cells(canvas, scene, cells)
    for box, owner in zip(boards, scene.owners, strict=True):
        if owner != ".":
            canvas.square(box, SHADE + "d0")  # nearly opaque
        if owner in PLAYERS:
            canvas.mark(box, owner)
        elif owner == "-":
            canvas.text(*box.centre, "drawn", 30, FAINT)


def _draw_cells(canvas: _Canvas, scene: Scene, cells: list[Box]) -> None:
    for action, (box, mark) in enumerate(zip(cells, scene.marks, strict=True)):
        canvas.square(box, CARD)
        if mark != ".":
            canvas.mark(box, mark)
            continue
        if not scene.game.drawing.nested:
            canvas.text(box.left + 10, box.top + 8, str(action + 1), 14, FAINT, "la")
        if scene.game.has_odds:
            _draw_odds(canvas, scene, action, box)


def _draw_odds(canvas: _Canvas, scene: Scene, action: int, box: Box) -> None:
    x, y, side = box
    good, neutral, bad = scene.figures(action)
    middle = x + side / 2
    left = x + side * 0.12
    canvas.text(middle, y + side * 0.36, scene.headline(action), round(side * 0.25))
    for chance, colour in zip(scene.shares(action), ODDS, strict=True):
        if chance > 0:
            canvas.bar(left, y + side * 0.56, side * 0.76 * chance, side * 0.09, colour)
            left += side * 0.76 * chance
    canvas.text(middle, y + side * 0.8, f"{good}/{neutral}/{bad}", max(11, int(side / 9)), FAINT)


def _flag_last_move(canvas: _Canvas, scene: Scene, box: Box) -> None:
    canvas.square(box, None, LAST, 3)
    outcome = scene.moves[-1].outcome
    if scene.game.has_odds and outcome >= 0:
        x, _ = box.centre
        y = box.top + 1
        canvas.stroke([(x - 17, y), (x + 17, y)], 16, LAST)
        canvas.text(x, y, OUTCOMES[outcome], 12, CARD)


def _draw_captions(canvas: _Canvas, scene: Scene, width: int, bottom: int) -> None:
    colour = PLAYERS.get(scene.winner or scene.to_move, INK)
    canvas.text(_MARGIN, _TOP / 2, scene.status, 24, colour, "lm")
    if scene.game.has_odds:
        for name, swatch, indent in zip(OUTCOMES, ODDS, (200, 138, 60), strict=True):
            canvas.bar(width - indent, _TOP / 2 - 5, 10, 10, swatch)
            canvas.text(width - indent + 15, _TOP / 2, name, 14, FAINT, "lm")
    for row, event in enumerate(scene.events[-2:]):
        y = bottom + 24 + 24 * row
        canvas.text(_MARGIN, y, event, 16, INK, "lm")
