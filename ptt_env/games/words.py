"""A game's rules in plain words, worked out from its description and its own states.

They are part of `ptt_env.text.prompt`, so a change here needs a new version of the prompt.
"""

from ptt_env.games.drawing import Cells
from ptt_env.games.game import Game
from ptt_env.rules.base import GOOD, LOST, WON

_NUMBERS = {2: "two", 3: "three", 4: "four", 5: "five", 6: "six", 9: "nine"}


def title(game: Game) -> str:
    drawing = game.drawing
    words = []
    if game.has_odds:
        words.append("Probabilistic")
    if drawing.nested:
        words.append("Ultimate")
    words.append("Tic-Tac-Toe")
    if (drawing.rows, drawing.columns) != (3, 3):
        words.append(f"on {drawing.rows}×{drawing.columns}")
    return " ".join(words)


def goal(game: Game) -> str:
    """How the game is won, in one sentence."""
    result = _result_of_a_line(game) if game.lines else None
    if result not in (WON, LOST):
        return "This game is decided by rules of its own."
    verb = "wins" if result == WON else "loses"
    things = "small boards" if game.drawing.nested else "marks"
    return f"Whoever gets {_length(game)} {things} in a row {verb}."


def rules(game: Game) -> list[str]:
    """Short paragraphs that say all that `goal` leaves out."""
    paragraphs = ["The players, x and o, take turns to pick an empty cell."]
    if game.has_odds:
        paragraphs.append(
            "The dice then decide. A good outcome puts your mark in the cell, a neutral one leaves"
            " it empty, and a bad one puts your opponent's mark there."
            " The turn passes in every case."
        )
    else:
        paragraphs[0] += " The cell that you pick gets your mark."
    if game.drawing.nested:
        paragraphs += [
            f"You win a small board with {_length(game)} of your marks in a row."
            " A board that is won or full is closed, and a full one without a row counts for"
            " nobody.",
            _where_to_play(game),
        ]
    if game.hides_odds:
        paragraphs.append(
            f"Nobody is told the odds. A match is {game.match_length} games on one grid, against an"
            " opponent that plays perfectly for the average grid and learns nothing."
        )
    if game.lines:
        ending = "every board is closed" if game.drawing.nested else "the board is full"
        run = f"{_length(game)} boards" if game.drawing.nested else _length(game)
        paragraphs.append(
            f"A row may run {_directions(game)}. The game is a tie if {ending} and nobody has"
            f" {run} in a row."
        )
    return paragraphs


def _length(game: Game) -> str:
    length = len(game.lines[0]) if game.lines else game.drawing.columns
    return _NUMBERS.get(length, str(length))


def _result_of_a_line(game: Game) -> int:
    """The description lists the lines, but only the rules know whether one wins or loses."""
    line = game.lines[0]
    boards = line if game.drawing.nested else (0,)
    state = game.start
    for board in boards:
        for cell in line:
            state = state.play(board * game.drawing.squares + cell, GOOD).turned()
    return state.result()


def _where_to_play(game: Game) -> str:
    if game.forced_board(game.start.play(0, GOOD)) is None:
        return "You may play in any open board on every turn."
    whatever = ", whatever the dice say" if game.has_odds else ""
    return (
        f"The cell that you pick sends your opponent to the board with the same number{whatever}:"
        " cell 3 sends them to board 3. If that board is closed, they may play in any open"
        " board. The first move may be anywhere."
    )


def _directions(game: Game) -> str:
    def direction(line: Cells) -> str:
        rows, columns = zip(*(divmod(square, game.drawing.columns) for square in line), strict=True)
        if len(set(rows)) == 1:
            return "across"
        return "down" if len(set(columns)) == 1 else "diagonally"

    *others, last = dict.fromkeys(map(direction, game.lines))
    return f"{', '.join(others)} or {last}" if others else f"only {last}"
