"""What release 6a9b8ff added to `interface.py`, in tables of the same form."""

from tests.released.interface import FOLDER_SETTINGS, REQUIRED, flags, names

ENV_IDS = {
    "probabilistic": "ptt/ProbabilisticTicTacToe-v1",
    "classic": "ptt/TicTacToe-v1",
    "ultimate": "ptt/UltimateTicTacToe-v1",
    "probabilistic-ultimate": "ptt/ProbabilisticUltimateTicTacToe-v1",
    "probabilistic-3x4": "ptt/ProbabilisticTicTacToe3x4-v1",
    "probabilistic-4x4": "ptt/ProbabilisticTicTacToe4x4-v1",
    "probabilistic-4x4-4": "ptt/ProbabilisticFourInARow4x4-v1",
}
CELLS = dict(zip(ENV_IDS, (9, 9, 81, 81, 12, 16, 16), strict=True))
CODES = {
    "Outcome": {"NONE": -1, "GOOD": 0, "NEUTRAL": 1, "BAD": 2},
    "Winner": {"NONE": -1, "AGENT": 0, "OPPONENT": 1, "TIE": 2, "PLAYER_0": 0, "PLAYER_1": 1},
    "Reason": {"NONE": -1, "LINE": 0, "FULL_BOARD": 1, "ILLEGAL_MOVE": 2},
}

ALL = set(ENV_IDS)
WITH_ODDS, SOLVED = ALL - {"classic", "ultimate"}, ALL - {"ultimate", "probabilistic-ultimate"}
AGENTS = {
    "random": (None, ALL, True, {}),
    "optimal": (None, SOLVED, True, {}),
    "td-net": ("agents.td_net:TDNet", ALL, True, dict.fromkeys(["run", "depth", "positions"])),
    "ppo": ("agents.ppo:PPO", ALL, True, {}),
    "best-odds": ("agents.best_odds:BestOdds", WITH_ODDS, True, {}),
    "line-weights": ("agents.line_weights:LineWeights", SOLVED, True, {}),
    "forward-sampling": ("agents.forward_sampling:ForwardSampling", ALL, False, {}),
    "alphabeta": ("agents.alphabeta:AlphaBeta", ALL, True, {"evaluator": None}),
    "mcts": ("agents.mcts:MCTS", ALL, False, {"evaluator": None}),
}

_RUN = {"game": "probabilistic", "rule": "standard", "seed": 0, "grid": None, "grids": None}
TD_SETTINGS = {"features": "none"}
TD_NET_SETTINGS = _RUN | {
    "episodes": 80_000,
    "epsilon": 0.2,
    "td_lambda": 0.5,
    "width": 128,
    "round": 8192,
    "epochs": 3,
    "batch": 512,
    "learning_rate": 0.007,
    "device": "cpu",
    "threads": 1,
}
GRADE_SETTINGS = _RUN | {
    "games": 400,
    "openings": 0,
    "against": [],
    "exact": False,
    "declare_exact": False,
    "move_time": 2.0,
    "load_time": 30.0,
    "workers": None,
    "scheduler": None,
    "json": False,
}
COMMANDS = {
    "train td": ("train.td", flags("", TD_SETTINGS)),
    "train td-net": ("train.td_net", flags("config", FOLDER_SETTINGS, TD_NET_SETTINGS)),
    "tournament": ("evaluate.tournament", flags("openings exploitability declare_exact")),
    "grade": ("evaluate.grading", flags("config", FOLDER_SETTINGS, GRADE_SETTINGS)),
    "report": (
        "evaluate.report",
        flags("game references grids declare_exact scheduler json", FOLDER_SETTINGS),
    ),
    "exact": ("evaluate.exact", flags("exploitability declare_exact games")),
}

_GAME = {"game": "probabilistic"}
FUNCTIONS = {
    "ptt_env.solve": ({"grids": REQUIRED}, _GAME),
    "ptt_env.tabular": ({"grid": None, "opponent": "optimal"}, _GAME | {"first": "random"}),
    "ptt_env.games.register_game": ({"game": REQUIRED}, {}),
    "ptt_env.games.Needs": ({"solver": False, "odds": False, "states": ()}, {}),
    "ptt_env.games.Drawing": ({"rows": REQUIRED, "columns": REQUIRED, "nested": False}, {}),
    "agents.make": ({"spec": REQUIRED}, {"epsilon": None}),
    "evaluate.analyse": (
        {"agent": REQUIRED},
        {"exploitability": None, "declare_exact": False, "games": 4000},
    ),
    "evaluate.plot_curves": ({"runs": REQUIRED, "path": REQUIRED}, {}),
    "evaluate.Tracker": (
        _GAME,
        {"rule": "standard", "grid": None, "grids": None, "exploitability": False}
        | {"unit": "samples"},
    ),
    "evaluate.Tracker.record": (dict.fromkeys(["self", "samples", "agent"], REQUIRED), {}),
    "evaluate.Tracker.save": (dict.fromkeys(["self", "folder"], REQUIRED), {}),
    "evaluate.sb3.RegretCallback": (_GAME, {"every": 10_000, "out": None}),
    "train.td_net.train": ({"config": REQUIRED}, {}),
}
CLASSES = names("ptt_env.games.Game train.td_net.Config")

MEMBERS = {
    "agent": names("version close"),
    "model": names("boards indices observations legal start transitions rewards"),
}
_LUCK_FREE = names("score_low score_high luck_free_score luck_free_margin")
KEYS = {
    "info": names("winner reason"),
    "exact": names("grids_digest estimated regret_by_marks"),
    "results": names("scoring pool"),
    "results agent": _LUCK_FREE | {"cautions"},
    "pairing": _LUCK_FREE | {"distinct_games"},
    "grade": names("name status regret regret_margin forfeits notes"),
    "report": names("game versions agents references tests details"),
    "report test": names("name grids digest regrets"),
    "report regret": names("regret margin estimated"),
    "report details": names("by_grid worst_grids regret_by_marks blunders curve"),
    "report grid": names("number regret grid"),
    "run exact": names("estimated"),
    "view": names("drawing solved forcedBoard gridDigest you watching title goal rules"),
}
FILES = {
    "grading": names("grades.csv feedback records grading.json"),
    "report": names("report.json report.html"),
}
