"""The ids, members, keys and files that the manual has promised, for the tests beside this file.

Later releases may add to them, so every comparison is of a subset.
"""

from tests.released.folders import STORED as STORED


def names(text):
    return set(text.split())


ENV_IDS = {
    "probabilistic": "ptt/ProbabilisticTicTacToe-v1",
    "classic": "ptt/TicTacToe-v1",
    "ultimate": "ptt/UltimateTicTacToe-v1",
    "probabilistic-ultimate": "ptt/ProbabilisticUltimateTicTacToe-v1",
    "probabilistic-3x4": "ptt/ProbabilisticTicTacToe3x4-v1",
    "probabilistic-4x4": "ptt/ProbabilisticTicTacToe4x4-v1",
    "probabilistic-4x4-4": "ptt/ProbabilisticFourInARow4x4-v1",
}
ALL = set(ENV_IDS)

_FIGURES = names("win loss tie score regret exploitability")
MEMBERS = {
    "position": names("game board legal grid observation rng"),
    "positions": names("game board legal observation grids grid_index"),
    "game": names("name rule cells"),
    "leaderboard": names("agents pairings folder results"),
    "run": names("folder agent curve results"),
}

_RATES = names("games score win loss tie")
_LUCK_FREE = names("score_low score_high luck_free_score luck_free_margin")
KEYS = {
    "record": names("format version"),
    "agents": names("name summary games exact options"),
    "agents option": names("default help"),
    "solve": names("value moves best"),
    "explain": names("agent detail measure moves"),
    "explain strategy": names("candidates counted_lines"),
    "explain move": names("move action score probability optimal"),
    "margins": _FIGURES,
    "figures": _FIGURES | {"margins"},
    "exact": _FIGURES
    | names("margins agent against details grids first second blunders")
    | names("grids_digest estimated regret_by_marks"),
    "blunder": names("board grid played best values loss visits"),
    "results": names("config not_entered challenger scoring pool agents pairings"),
    "results agent": _RATES
    | _LUCK_FREE
    | names("rank name detail rating rating_margin tied_with_next score_margin first second")
    | names("illegal errors timeouts moves reasons seconds_a_move regret regret_margin")
    | names("blunders cautions"),
    "results seat": _RATES,
    "results exact": names("grids regret regret_margin exploitability exploitability_margin"),
    "results failure": names("exact_failure"),
    "pairing": _LUCK_FREE | names("a b games wins losses ties score score_margin distinct_games"),
    "pairing exact": names("score win loss tie"),
    "run": names("algorithm config done results"),
    "run exact": _FIGURES | names("on agent against grids margins estimated"),
    "report": names("game versions agents references tests details"),
    "report test": names("name grids digest regrets"),
    "report regret": names("regret margin estimated"),
    "report details": names("by_grid worst_grids regret_by_marks blunders curve"),
    "report grid": names("number regret grid"),
    "sweep": names("seeds variants"),
    "sweep variant": names("label config figures"),
    "sweep figure": names("mean margin seeds"),
    "paper": names("config pairings"),
    "paper printed": names("engine pairings"),
    "paper pairing": names("agent against sampler published played exact disagrees"),
    "paper rate": names("rate margin"),
    "choices": names("games opening"),
    "choices game": names("players opponent rules"),
    "choices opening": names("game rule first seed tutor"),
    "view": names(
        "moves log players marks names legal odds owners line status winner waitsFor canUndo "
        "drawing solved forcedBoard gridDigest you watching title goal rules"
    ),
    "view log": names("player outcome text"),
    "hint": names("best values text"),
    "review": names("start steps result totals"),
    "review step": names("move best choice dice"),
    "review totals": {"at the start", "x's choices", "o's choices", "the dice", "result"},
    "refusal": names("error"),
}
KEYS["csv"] = KEYS["results agent"] - names("first second blunders")
KEYS["csv"] |= {f"{seat}_{key}" for seat in ("first", "second") for key in _RATES}
KEYS["csv exact"] = {f"exact_{key}" for key in KEYS["results exact"]}

FILES = {
    "run": names("run.json weights.npz checkpoint.npz curve.csv curve.png"),
    "tournament": names(
        "results.json leaderboard.md leaderboard.csv leaderboard.html tournament.json parts"
    ),
    "sweep": names("sweep.json sweep.png runs"),
    "report": names("report.json report.html"),
    "paper": names("paper.json paper.png"),
}
ROUTES = {"page": "GET /", "choices": "GET /api/choices", "game": "POST /api/game"}
