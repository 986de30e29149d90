"""The interface of release 491ced9 by name. The tests beside this file hold it.

This folder uses the public interface alone, and later releases must pass it untouched. They may
add to the interface, so every comparison of names is of a subset.
"""

from inspect import Parameter
from pathlib import Path
from unittest.mock import ANY

ROOT = Path(__file__).resolve().parents[2]
STORED = ROOT / "tests" / "released" / "stored"
REQUIRED = Parameter.empty
OPTIONAL = ANY  # the other tests hold what leaving it out does, whatever stands for that


def names(text):
    return set(text.split())


ENV_IDS = {
    "probabilistic": "ptt/ProbabilisticTicTacToe-v0",
    "classic": "ptt/TicTacToe-v0",
    "ultimate": "ptt/UltimateTicTacToe-v0",
    "probabilistic-ultimate": "ptt/ProbabilisticUltimateTicTacToe-v0",
}
ENV_ENTRY_POINT = "ptt_env.envs.single:TicTacToeEnv"
VECTOR_ENTRY_POINT = "ptt_env.envs.vector:TicTacToeVectorEnv"
ENV_ARGUMENTS = {
    "opponent": "random",
    "first": "random",
    "grid": "abraham",
    "illegal": "lose",
    "observation": "flat",
    "render_mode": None,
    "rule": "standard",
}
EXTRAS = names("ppo pettingzoo web dask all")

ALL, SMALL = set(ENV_IDS), {"probabilistic", "classic"}
_STRATEGY = {"horizon": 3, "engine": "compiled", "model": None}
_SEARCH = {"depth": None, "ordering": True, "pruning": True, "evaluation": None}
# By name: the entry point, the games, whether it is exact, and the options with their defaults.
AGENTS = {
    "random": (None, ALL, True, {}),
    "optimal": (None, SMALL, True, {}),
    "td": ("agents.td:TD", SMALL, True, {"run": None}),
    "ppo": ("agents.ppo:PPO", ALL, True, {"run": None, "trusted": False}),
    "win-fast": ("agents.strategies:WinFast", SMALL, True, _STRATEGY),
    "conquer-aggressive": ("agents.strategies:ConquerAggressive", SMALL, True, _STRATEGY),
    "tie-fast": ("agents.strategies:TieFast", SMALL, True, _STRATEGY),
    "conquer-defensive": ("agents.strategies:ConquerDefensive", SMALL, True, _STRATEGY),
    "lookahead": ("agents.strategies:Lookahead", SMALL, True, _STRATEGY),
    "line-weights": ("agents.line_weights:LineWeights", SMALL, True, {}),
    "sun": ("agents.sun:Sun", SMALL, True, {}),
    "forward-sampling": (
        "agents.forward_sampling:ForwardSampling",
        ALL,
        False,
        {"samples": 100, "tie": 1.0},
    ),
    "alphabeta": ("agents.alphabeta:AlphaBeta", ALL, True, _SEARCH),
    "mcts": ("agents.mcts:MCTS", ALL, False, {"simulations": 1000, "exploration": 1.0}),
}

FOLDER_SETTINGS = {"out": None, "force": False, "resume": False, "quiet": False}
_RUN = {"game": "probabilistic", "seed": 0, "grid": None, "grids": None}
TD_SETTINGS = _RUN | {
    "episodes": 1_000_000,
    "opponent": "self",
    "epsilon": 0.3,
    "epsilon_end": None,
    "epsilon_episodes": 1_000_000,
    "alpha": 1.0,
    "alpha_decay": 0.8,
    "alpha_min": 0.0,
    "learn_exploring": False,
    "backup": "drawn",
}
PPO_SETTINGS = _RUN | {
    "steps": 5_000_000,
    "rule": "standard",
    "opponent": ("self",),
    "snapshots": 4,
    "snapshot_every": 8,
    "network": "lines",
    "width": 32,
    "depth": 3,
    "envs": 512,
    "rollout": 16,
    "batch": 512,
    "epochs": 1,
    "learning_rate": 0.006,
    "gae_lambda": 0.1,
    "clip": 0.2,
    "entropy": 0.1,
    "entropy_end": 0.04,
    "value_weight": 2.0,
    "device": "cpu",
    "threads": 1,
}
TOURNAMENT_SETTINGS = _RUN | {
    "rule": "standard",
    "move_time": 2.0,
    "load_time": 30.0,
    "challenger": None,
    "submissions": None,
    "games": 1000,
    "regret": True,
    "exact": False,
    "workers": None,
    "scheduler": None,
    "json": False,
}


def flag(setting):
    return "--" + setting.replace("_", "-")


def flags(text, *settings):
    return {flag(name) for group in (names(text), *settings) for name in group}


# By command: the module that `python -m` runs, and the flags.
COMMANDS = {
    "train td": ("train.td", flags("config", FOLDER_SETTINGS, TD_SETTINGS)),
    "train ppo": ("train.ppo", flags("config", FOLDER_SETTINGS, PPO_SETTINGS)),
    "sweep": ("train.sweep", flags("workers scheduler", FOLDER_SETTINGS)),
    "tournament": ("evaluate.tournament", flags("config", FOLDER_SETTINGS, TOURNAMENT_SETTINGS)),
    "check": ("evaluate.check", flags("game seed rule move_time load_time submissions")),
    "exact": ("evaluate.exact", flags("game seed against grid grids blunders json")),
    "solve": ("evaluate.solve", flags("game seed grid pick board json")),
    "play": ("evaluate.play", flags("game seed rule grid first games tutor web port")),
    "explain": ("evaluate.explain", flags("game seed rule grid pick board json program")),
    "paper": ("evaluate.paper", flags("games grids engine seed workers json", FOLDER_SETTINGS)),
    "agents": ("evaluate.zoo", flags("game json")),
}

_GAME, _RULE = {"game": "probabilistic"}, {"rule": "standard"}
# By function: the parameters that may be given by position, then the others, with their defaults.
FUNCTIONS = {
    "ptt_env.as_agent": (
        {"function": None},
        {"batched": False, "exact": OPTIONAL, "games": OPTIONAL, "name": None},
    ),
    "ptt_env.read_grids": ({"path": REQUIRED}, {"cells": None}),
    "ptt_env.sample_grids": ({"count": REQUIRED, "sampler": "abraham"}, {"seed": 0} | _GAME),
    "ptt_env.solve": ({"grids": REQUIRED}, {"workers": 1}),
    "ptt_env.symmetries": (_GAME, {}),
    "ptt_env.transitions": ({"board": REQUIRED, "action": REQUIRED, "grid": None}, _GAME | _RULE),
    "ptt_env.Positions.from_boards": ({"boards": REQUIRED, "grid": None}, _GAME | _RULE),
    "ptt_env.options.Option": (
        {"help": REQUIRED, "low": None, "high": None, "positional": False},
        {},
    ),
    "ptt_env.aec.env": (_GAME, {}),
    "ptt_env.sb3.make_vec_env": (_GAME | {"n_envs": 1}, {"seed": None}),
    "agents.make": ({"spec": REQUIRED}, {}),
    "agents.names": (_GAME, {}),
    "evaluate.analyse": (
        {"agent": REQUIRED},
        _GAME | {"against": "optimal", "grid": None, "grids": None, "seed": 0, "blunders": 3},
    ),
    "evaluate.run_tournament": ({"agents": ()}, {"challenger": None}),
    "train.td.train": ({"config": REQUIRED}, {}),
    "train.ppo.train": ({"config": REQUIRED}, {}),
    "ptt_launch.put_zoo_first": ({}, {}),
    "ptt_launch.main": ({}, {}),
}
CLASSES = names(
    "ptt_env.Agent ptt_env.Position ptt_env.Positions ptt_env.PttError ptt_env.agent.ScoringAgent "
    "train.td.Config train.ppo.Config"
)

_FIGURES = names("win loss tie score regret exploitability")
MEMBERS = {
    "agent": names("policy scores games exact files name"),
    "position": names("game board legal grid observation rng"),
    "positions": names("game board legal observation grids grid_index"),
    "game": names("name rule cells"),
    "env": names("get_state set_state set_opponent action_masks"),
    "successor": names("probability outcome board reward terminated text"),
    "symmetry": names("board grid observation action"),
    "solution": names("value moves policy"),
    "leaderboard": names("agents pairings folder results"),
    "run": names("folder agent curve results"),
}

_RATES = names("games score win loss tie")
KEYS = {
    "info": names("action_mask agent_action agent_outcome opponent_action opponent_outcome"),
    "last info": names("winner reason"),
    "aec info": names("action_mask last_action last_outcome"),
    "sb3 last info": names("winner reason terminal_observation episode"),
    "record": names("format version"),
    "agents": names("name summary games exact options"),
    "agents option": names("default help"),
    "solve": names("value moves best"),
    "explain": names("agent detail measure moves"),
    "explain strategy": names("candidates counted_lines"),
    "explain move": names("move action score probability optimal"),
    "margins": _FIGURES,
    "figures": _FIGURES | {"margins"},
    "exact": _FIGURES | names("margins agent against details grids first second blunders"),
    "blunder": names("board grid played best values loss visits"),
    "results": names("config not_entered challenger agents pairings"),
    "results agent": _RATES
    | names("rank name detail rating rating_margin tied_with_next score_margin first second")
    | names("illegal errors timeouts moves reasons seconds_a_move regret regret_margin blunders"),
    "results seat": _RATES,
    "results exact": names("grids regret regret_margin exploitability exploitability_margin"),
    "results failure": names("exact_failure"),
    "pairing": names("a b games wins losses ties score score_margin"),
    "pairing exact": names("score win loss tie"),
    "run": names("algorithm config done results"),
    "run exact": _FIGURES | names("on agent against grids margins"),
    "run played": _RATES | names("agent against margins"),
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
        "moves log players marks names legal odds owners line status winner waitsFor canUndo"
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
    "paper": names("paper.json paper.png"),
}
ROUTES = {"page": "GET /", "choices": "GET /api/choices", "game": "POST /api/game"}
