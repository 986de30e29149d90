"""The commands, flags, functions, agents and ids in the last release's manual are still there.

Later releases may add to them, so every comparison is of a subset.
"""

import inspect
import pkgutil
import re
import runpy
import sys

import gymnasium as gym
import pytest

import agents
from tests.released.interface import ENV_IDS, KEYS

# By command: the module that `python -m` runs, and the flags.
COMMANDS = {
    "train td": (
        "train.td",
        (
            "game seed grid grids samples episodes opponent epsilon epsilon-end epsilon-episodes "
            "alpha alpha-decay alpha-min learn-exploring backup features config out force resume "
            "quiet"
        ),
    ),
    "train td-net": (
        "train.td_net",
        (
            "game rule seed grid grids samples episodes epsilon td-lambda width round epochs batch "
            "learning-rate device threads config out force resume quiet"
        ),
    ),
    "train ppo": (
        "train.ppo",
        (
            "game rule seed grid grids samples steps opponent snapshots snapshot-every network "
            "width depth envs rollout batch epochs learning-rate gae-lambda clip entropy "
            "entropy-end value-weight device threads config out force resume quiet"
        ),
    ),
    "sweep": ("train.sweep", "workers scheduler out force resume quiet"),
    "bench": (
        "train.bench",
        (
            "game track budgets seeds shifts validation description verify workers scheduler json "
            "out force resume quiet"
        ),
    ),
    "scoreboard": ("evaluate.scoreboard", "json out force quiet"),
    "tournament": (
        "evaluate.tournament",
        (
            "game rule seed grid grids games openings challenger submissions agent-file regret "
            "exact exploitability declare-exact move-time load-time workers scheduler json config "
            "out force resume quiet"
        ),
    ),
    "grade": (
        "evaluate.grading",
        (
            "game rule seed grid grids games openings agent-file against exact declare-exact "
            "move-time load-time workers scheduler json config out force resume quiet"
        ),
    ),
    "report": (
        "evaluate.report",
        "game references grids declare-exact workers scheduler json out force resume quiet",
    ),
    "check": ("evaluate.check", "game rule seed games submissions agent-file move-time load-time"),
    "exact": (
        "evaluate.exact",
        "game seed grid grids against blunders exploitability declare-exact games workers json",
    ),
    "solve": ("evaluate.solve", "game seed grid pick board json"),
    "explain": ("evaluate.explain", "game rule seed grid pick board program json"),
    "positions": ("evaluate.positions", "game seed count player test out force quiet"),
    "play": ("evaluate.play", "game rule seed grid first games tutor web port"),
    "paper": ("evaluate.paper", "games grids engine seed workers json out force quiet"),
    "agents": ("evaluate.zoo", "game json"),
}
# By function: the parameters that may be given by position, and those that need their name.
FUNCTIONS = {
    "ptt_env.sample_grids": ("count sampler", "seed game"),
    "ptt_env.read_grids": ("path", "cells"),
    "ptt_env.solve": ("grids", "workers game"),
    "ptt_env.move_values": ("boards grids", "game"),
    "ptt_env.text.prompt": ("position", ""),
    "ptt_env.text.read_move": ("reply", "game"),
    "ptt_env.text.reward": ("completions values", ""),
    "ptt_env.tabular": ("grid opponent", "game first"),
    "ptt_env.transitions": ("board action grid", "game rule"),
    "ptt_env.symmetries": ("game", ""),
    "ptt_env.as_agent": ("function", "batched exact games name"),
    "ptt_env.Positions.from_boards": ("boards grid", "game rule"),
    "ptt_env.aec.env": ("game", ""),
    "ptt_env.sb3.make_vec_env": ("game n_envs", "seed"),
    "agents.make": ("spec", "epsilon"),
    "agents.names": ("game", ""),
    "evaluate.analyse": (
        "agent",
        "against game grid grids seed blunders exploitability declare_exact games workers",
    ),
    "evaluate.plot_curves": ("runs path", ""),
    "evaluate.run_tournament": ("agents", "challenger"),
    "train.td.train": ("config", ""),
    "train.td_net.train": ("config", ""),
    "train.ppo.train": ("config", ""),
    "train.bench.bench": ("learner", ""),
    "ptt_launch.put_zoo_first": ("", ""),
    "ptt_launch.main": ("", ""),
    "ptt_env.options.Option": ("help low high positional", ""),
    "ptt_env.games.Needs": ("solver odds states", ""),
    "ptt_env.games.register_game": ("game", ""),
    "evaluate.Tracker": ("game", "rule grid grids exploitability unit"),
    "evaluate.sb3.RegretCallback": ("game", "every out"),
}
# By agent: its entry point and its options.
AGENTS = {
    "random": (None, ""),
    "optimal": (None, ""),
    "td": ("agents.td:TD", "run"),
    "td-net": ("agents.td_net:TDNet", "run depth positions"),
    "ppo": ("agents.ppo:PPO", "run trusted"),
    "win-fast": ("agents.strategies:WinFast", "horizon engine model"),
    "conquer-aggressive": ("agents.strategies:ConquerAggressive", "horizon engine model"),
    "tie-fast": ("agents.strategies:TieFast", "horizon engine model"),
    "conquer-defensive": ("agents.strategies:ConquerDefensive", "horizon engine model"),
    "lookahead": ("agents.strategies:Lookahead", "horizon engine model"),
    "best-odds": ("agents.best_odds:BestOdds", ""),
    "line-weights": ("agents.line_weights:LineWeights", ""),
    "sun": ("agents.sun:Sun", ""),
    "forward-sampling": ("agents.forward_sampling:ForwardSampling", "samples tie"),
    "alphabeta": ("agents.alphabeta:AlphaBeta", "depth ordering pruning evaluation evaluator"),
    "mcts": ("agents.mcts:MCTS", "simulations exploration evaluator"),
}
CLASSES = (
    "ptt_env.Agent ptt_env.Position ptt_env.Positions ptt_env.PttError ptt_env.agent.ScoringAgent "
    "ptt_env.games.Game ptt_env.games.Drawing train.td.Config train.td_net.Config train.ppo.Config"
)
NEEDS = {
    "ptt_env.aec.env": "pettingzoo",
    "ptt_env.sb3.make_vec_env": "stable_baselines3",
    "evaluate.sb3.RegretCallback": "stable_baselines3",
}


@pytest.mark.filterwarnings("ignore:.*found in sys.modules")
@pytest.mark.parametrize("command", COMMANDS)
def test_a_command_has_its_flags_and_its_module(command, ptt, capsys, monkeypatch):
    module, flags = COMMANDS[command]
    assert command in ptt("--help")
    by_command = ptt(command, "--help")
    monkeypatch.setattr(sys, "argv", [module, "--help"])
    with pytest.raises(SystemExit):
        runpy.run_module(module, run_name="__main__")
    for text in by_command, capsys.readouterr().out:
        assert set(flags.split()) <= set(re.findall(r"--([a-z-]+)", text))


@pytest.mark.parametrize("name", FUNCTIONS)
def test_a_function_takes_its_arguments(name):
    if name in NEEDS:
        pytest.importorskip(NEEDS[name])
    by_position, by_name = (names.split() for names in FUNCTIONS[name])
    parameters = list(inspect.signature(pkgutil.resolve_name(name)).parameters)
    assert parameters[: len(by_position)] == by_position
    assert set(by_name) <= set(parameters)


@pytest.mark.parametrize("name", CLASSES.split())
def test_a_class_is_there(name):
    assert isinstance(pkgutil.resolve_name(name), type)


def test_each_agent_has_its_entry_point_and_its_options(ptt_json):
    listed = {row["name"]: row for row in ptt_json("agents")}
    for name, (entry_point, options) in AGENTS.items():
        agent = agents.make(name)
        assert entry_point is None or isinstance(agent, pkgutil.resolve_name(entry_point))
        for member in ["policy", "scores", "games", "exact", "files", "name", "version", "close"]:
            assert hasattr(agent, member)
        row = listed[name]
        assert KEYS["agents"] <= set(row)
        assert set(options.split()) <= set(row["options"])
        assert all(KEYS["agents option"] <= set(option) for option in row["options"].values())
    ultimate = [row["name"] for row in ptt_json("agents --game ultimate")]
    assert ultimate == agents.names("ultimate")
    assert "optimal" not in ultimate


@pytest.mark.parametrize("game", ENV_IDS)
def test_an_id_and_the_entry_points_that_a_saved_spec_names(game):
    saved = gym.envs.registration.EnvSpec(
        "Saved-v1",
        entry_point="ptt_env.envs.single:TicTacToeEnv",
        vector_entry_point="ptt_env.envs.vector:TicTacToeVectorEnv",
        kwargs={"game": game, "version": 1},
    )
    for make in gym.make, gym.make_vec:
        observation, _ = make(f"ptt_env:{ENV_IDS[game]}").reset(seed=0)
        assert make(saved).reset(seed=0)[0].tolist() == observation.tolist()
