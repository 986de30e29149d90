import csv
import json
import signal
from pathlib import Path

import numpy as np
import pytest
from PIL import Image

import agents
from evaluate import analyse
from ptt_support.storage import read_record
from tests.support import DATA, GRID_FILE, ROOT, start, wait_until
from train.td import Config, TDTrainer, epsilon_at, next_alpha, train

EMPTY_BOARD = 11_092


def trained(**settings):
    trainer = TDTrainer(config := Config(**settings))
    while trainer.done < config.episodes:
        trainer.advance(config.episodes)
    return trainer


def table(folder):
    return agents.make(str(folder)).values


def test_the_main_job(ptt):
    printed = ptt("train td", "--episodes", "1e6")
    learner, random, optimal = read_record(Path("runs/td-1/run.json"), "run")["results"]
    assert optimal["regret"] == 0 < learner["regret"] <= 0.025 < random["regret"]
    assert learner["grids"] == 1000
    assert f"{learner['regret']:.4f}" in printed
    curve = list(csv.DictReader(Path("runs/td-1/curve.csv").read_text().splitlines()))
    assert [curve[0]["episodes"], curve[-1]["episodes"]] == ["0", "1000000"]
    assert float(curve[-1]["regret"]) < float(curve[0]["regret"]) / 3
    assert Image.open("runs/td-1/curve.png").width > 500
    np.testing.assert_allclose(table("runs/td-1"), agents.make("td").values, atol=1e-9)


@pytest.mark.parametrize("seed", range(5))
def test_learns_a_fixed_grid_and_classic(seed):
    assert analyse(trained(grid=GRID_FILE, seed=seed).agent(), grid=GRID_FILE).regret <= 0.001
    assert analyse(trained(game="classic", seed=seed).agent(), game="classic").exploitability == 0


def test_learns_to_beat_random():
    agent = trained(game="classic", opponent="random", episodes=3e5).agent()
    assert analyse(agent, against="random", game="classic").first.win >= 0.95


@pytest.mark.parametrize("opponent", ["self", "random"])
def test_values_converge_to_those_of_the_policy_played(opponent):
    """With only exploratory moves, and learning from them, V is the value of random play."""
    settings = {"game": "classic", "epsilon": 1, "opponent": opponent, "episodes": 1e6}
    values = trained(learn_exploring=True, **settings).learner.V
    assert values[:, EMPTY_BOARD] == pytest.approx(0.5849 + 0.127 / 2, abs=0.02)
    assert trained(**settings | {"episodes": 2000}).learner.visits[0].sum() == 0


def test_expected_backups_take_the_dice_out_of_the_last_move():
    values = {
        b: trained(grid=GRID_FILE, backup=b, episodes=1e5).learner.V for b in ("drawn", "expected")
    }
    exact = analyse("optimal", grid=GRID_FILE).first.score
    assert values["expected"][0, EMPTY_BOARD] == pytest.approx(exact, abs=0.03)
    assert (values["drawn"] != values["expected"]).any()


def test_schedules():
    settings = {"epsilon": 0.5, "epsilon_end": 0.1, "epsilon_episodes": 100, "alpha_min": 0.15}
    learner = TDTrainer(Config(alpha=0.5, alpha_decay=1, **settings)).learner
    assert [epsilon_at(learner, n) for n in (0, 50, 200)] == pytest.approx([0.5, 0.3, 0.1])
    assert [next_alpha(learner, 0, 7) for _ in range(4)] == pytest.approx([0.5, 0.25, 1 / 6, 0.15])


@pytest.mark.parametrize("opponent", ["self", "optimal"])
def test_training_on_equals_one_longer_run(opponent, ptt):
    same = ["--opponent", opponent, "--grid", GRID_FILE, "--seed", 3, "--epsilon-end", 0]
    ptt("train td", "--episodes", 4321, "--out", "whole", *same)
    ptt("train td", "--episodes", 1234, *same)
    ptt("train td", "--episodes", 4321, "--resume")
    np.testing.assert_array_equal(table("runs/td-1"), table("whole"))


@pytest.mark.parametrize(("stop", "status"), [(signal.SIGINT, 130), (signal.SIGKILL, -9)])
def test_a_stopped_run_resumes_to_the_same_table(stop, status, ptt, refused):
    process = start("train", "td", "--episodes", "4e6", "--grid", GRID_FILE, "--out", "cut")
    wait_until(Path("cut/run.json").exists)
    process.send_signal(signal.SIGSTOP)
    assert "in use by another run" in refused("train td", "--out", "cut", "--force")
    process.send_signal(stop)
    process.send_signal(signal.SIGCONT)
    assert "Traceback" not in process.communicate()[1]
    assert process.returncode == status
    ptt("train td", "--resume", "--out", "cut")
    whole = trained(episodes=4e6, grid=GRID_FILE)
    np.testing.assert_array_equal(table("cut"), whole.agent().values)


def test_flags_win_over_the_config_file(ptt):
    Path("my.toml").write_text('episodes = 1e3\ngame = "classic"\nseed = 1\n', "utf-8-sig")
    ptt("train td", "--config", "my.toml", "--seed", 2)
    config = read_record(Path("runs/td-1/run.json"), "run")["config"]
    assert (config["episodes"], config["game"], config["seed"]) == (1000, "classic", 2)


TABLE_CONFIGS = {*ROOT.glob("configs/td*.toml")} - {*ROOT.glob("configs/td-net*")}


@pytest.mark.parametrize("file", sorted(TABLE_CONFIGS), ids=lambda f: f.name)
def test_shipped_configs_run(file, ptt):
    assert "regret" in ptt("train td", "--config", file, "--episodes", 100)


def test_a_pool_is_judged_on_the_benchmark_and_on_itself():
    results = train(Config(episodes=2e5, grids=2)).results
    assert [(row["on"], row["grids"]) for row in results[::3]] == [
        ("the benchmark", 1000),
        ("its training grids", 2),
    ]
    assert results[3]["regret"] < results[0]["regret"]


@pytest.mark.parametrize(
    ("words", "cause"),
    [
        (["--episodes", "-5"], "at least 1, not -5"),
        (["--episodes", "-1e6"], "at least 1"),
        (["--episodes", "abc"], "whole number"),
        (["--episodes", "1.5"], "whole number"),
        (["--epsilon", "2"], "at most 1"),
        (["--opponent", "randon"], "did you mean 'random'"),
        (["--game", "ultimate"], "not solved"),
        (["--grid", "benchmark"], "never trained on"),
        (["--config", "typo.toml"], "typo.toml: unknown key 'episods'; did you mean 'episodes'"),
        (["--config", "none.toml"], "no such file"),
        (["--config", "empty.toml"], "holds no settings"),
        (["--resume"], "there is no runs/td-N"),
        (["--out", "typo.toml"], "cannot make the folder"),
    ],
)
def test_mistakes_store_nothing(words, cause, refused):
    Path("empty.toml").touch()
    Path("typo.toml").write_text("episods = 5")
    assert cause in refused("train td", *words)
    assert not Path("runs").exists()


def test_a_stored_run_is_never_lost(ptt, refused):
    def contents():
        return {file.name: file.read_bytes() for file in Path("run").iterdir()}

    Path("grid.csv").write_bytes(Path(GRID_FILE).read_bytes())
    ptt("train td", "--episodes", 2000, "--grid", "grid.csv", "--out", "run")
    Path("run/notes.txt").write_text("mine")
    before, again = contents(), ("train td", "--out", "run")
    assert "is not empty" in refused(*again)
    assert "started with seed = 0" in refused(*again, "--resume", "--seed", 1)
    assert "already trained" in refused(*again, "--resume", "--episodes", 10)
    assert "unknown agent" in refused(*again, "--force", "--opponent", "nobody")
    assert "would remove run/weights.npz" in refused(*again, "--force", "--opponent", "run")
    Path("grid.csv").write_text("1,0,0\n" * 9)
    assert "has changed" in refused(*again, "--resume")
    assert contents() == before
    ptt(*again, "--force", "--episodes", 10, "--game", "classic")
    assert contents()["notes.txt"] == b"mine"


@pytest.mark.parametrize("damage", [b"", b"PK\x03\x04 cut short", b"[]"])
def test_damaged_run_folders(damage, ptt, refused):
    ptt("train td", "--episodes", 10, "--game", "classic", "--out", "run")
    resume, play = ("train td", "--resume", "--out", "run"), ("exact", "run")
    for name, command in ("checkpoint.npz", resume), ("weights.npz", play), ("run.json", play):
        Path("run", name).write_bytes(damage)
        assert f"{name} is damaged" in refused(*command)
        assert Path("run", name).read_bytes() == damage


def test_a_grid_file_may_move_between_resumes(ptt, refused):
    ptt("train td", "--episodes", 100, "--grid", GRID_FILE, "--out", "run")
    Path("moved.csv").write_bytes(Path(GRID_FILE).read_bytes())
    ptt("train td", "--episodes", 200, "--grid", "moved.csv", "--out", "run", "--resume")
    assert "cannot resume" in refused("train td", "--grid", "sun", "--out", "run", "--resume")


def test_a_run_without_its_folder_is_suggested(ptt, refused):
    ptt("train td", "--game", "classic", "--episodes", 100)
    assert "did you mean 'runs/td-1'" in refused("exact", "td-1")


def test_a_run_named_like_an_agent_is_entered_as_itself(ptt):
    printed = ptt("train td", "--game", "classic", "--episodes", 100, "--out", "td")
    entry = printed.split("ptt tournament ")[1].split()
    found = json.loads(ptt("tournament", "td", *entry, "--games", 4, "--workers", 1, "--json"))
    assert {found["pairings"][0][side] for side in "ab"} == {"td", "td/"}


def test_a_crash_resumes_from_the_last_periodic_checkpoint(ptt, monkeypatch):
    advance = TDTrainer.advance

    def crashing(trainer, until):
        if trainer.done >= 5000:
            raise MemoryError
        advance(trainer, until)

    settings = {"episodes": 20_000, "grid": GRID_FILE}
    with monkeypatch.context() as patch, pytest.raises(MemoryError):
        patch.setattr("train.runs.SECONDS_A_CHECKPOINT", 0)
        patch.setattr(TDTrainer, "advance", crashing)
        train(Config(out="cut", **settings))
    assert read_record(Path("cut/run.json"), "run")["done"] == 5000
    ptt("train td", "--resume", "--out", "cut")
    np.testing.assert_array_equal(table("cut"), trained(**settings).agent().values)


def test_an_opponent_with_memory_is_refused(refused):
    opponent = DATA / "entrants/remembers_its_game.py"
    assert "remembers its game" in refused("train td", "--opponent", opponent, "--episodes", 100)
    assert not Path("runs").exists()
