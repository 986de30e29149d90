"""The recipes for language models, with the real libraries. Each skips without its own."""

import json
import os
import re
import subprocess
import sys
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path

import numpy as np
import pytest

import agents
from ptt_env import Positions
from ptt_env.text import reward
from ptt_support.intervals import margin
from tests.support import ROOT


def best_odds(question):
    """That agent's move, from nothing but the prompt."""
    odds = re.findall(r"Cell (\d+): good (\d+)%, neutral \d+%, bad (\d+)%", question)
    cell, _, _ = max(odds, key=lambda each: int(each[1]) / 100 - int(each[2]) / 100)
    return f"Of {len(odds)} cells, one has the best odds.\n**Answer:** {cell}"


class ScriptedModel(BaseHTTPRequestHandler):
    def do_POST(self):
        request = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
        reply = self.server.script(request["messages"][-1]["content"])
        choice = {"index": 0, "message": {"role": "assistant", "content": reply}}
        answer = {"id": "1", "created": 0, "object": "chat.completion", "model": "scripted"}
        body = json.dumps(answer | {"choices": [choice | {"finish_reason": "stop"}]}).encode()
        self.send_response(200)
        self.send_header("Content-Type", "application/json")
        self.send_header("Content-Length", str(len(body)))
        self.end_headers()
        self.wfile.write(body)

    def log_message(self, *_):
        pass


def inspect_eval(script, *words):
    """The figures that the real `inspect eval` logs for a model on loopback."""
    with ThreadingHTTPServer(("127.0.0.1", 0), ScriptedModel) as server:
        server.script = script
        threading.Thread(target=server.serve_forever).start()
        address = f"http://127.0.0.1:{server.server_port}/v1"
        model = {
            "LOCAL_BASE_URL": address,
            "LOCAL_API_KEY": "none",
            "XDG_DATA_HOME": str(Path.cwd()),
        }
        command = [Path(sys.executable).with_name("inspect"), "eval", "ptt_env/positions", *words]
        command += ["--model", "openai-api/local/scripted", "--log-format", "json"]
        try:
            subprocess.run(command, env=os.environ | model, check=True)
        finally:
            server.shutdown()
    (log,) = Path("logs").glob("*.json")
    (scores,) = json.loads(log.read_text())["results"]["scores"]
    return {name: figure["value"] for name, figure in scores["metrics"].items()}


@pytest.fixture
def rows(ptt):
    ptt("positions", "--test", "--out", "test.jsonl")
    return [json.loads(line) for line in Path("test.jsonl").read_text().splitlines()]


@pytest.fixture
def inspect_task():
    pytest.importorskip("openai")
    return pytest.importorskip("ptt_env.text.inspect_task", exc_type=ImportError)


def test_inspect_reports_the_loss_of_best_odds(inspect_task, rows, rng):
    boards, grids, values = ([row[key] for row in rows] for key in ("board", "grid", "values"))
    policy = agents.make("best-odds").policy(Positions.from_boards(boards, grids), rng)
    moves = {row["prompt"]: int(best_odds(row["prompt"]).split()[-1]) - 1 for row in rows}
    assert (policy[range(1000), list(moves.values())] > 0).all()
    losses = np.max(values, axis=1) - np.array(values)[range(1000), list(moves.values())]
    found = inspect_eval(best_odds)
    assert found.pop("margin") == pytest.approx(margin(losses), rel=0.2)
    assert found == pytest.approx(
        {"loss": losses.mean(), "empty": 0, "unreadable": 0, "illegal": 0}
    )


def test_inspect_tells_the_kinds_of_bad_answer_apart(inspect_task, rows):
    rows = rows[:20]
    taken = [row for row in rows if "o" in row["board"]][:6]
    replies = [" ", "ANSWER: 1 or 2", "Cell 5"]
    replies += [f"ANSWER: {row['board'].index('o') + 1}" for row in taken[3:]]
    bad = {row["prompt"]: reply for row, reply in zip(taken, replies, strict=True)}
    good = {row["prompt"]: f"ANSWER: {np.argmax(row['values']) + 1}" for row in rows}
    found = inspect_eval((good | bad).get, "--limit", "20", "--epochs", "2")
    assert found["loss"] == pytest.approx(sum(max(row["values"]) for row in taken) / 20)
    assert [found[kind] for kind in ("empty", "unreadable", "illegal")] == [0.05, 0.1, 0.15]


def test_positions_on_one_grid_count_as_one_sample(inspect_task, rng):
    from inspect_ai.scorer import SampleScore, Score

    def margin_of(losses, grids):
        faults = dict.fromkeys(inspect_task.FAULTS, 0)
        scores = [
            SampleScore(score=Score(value=faults | {"loss": loss}), sample_metadata={"grid": grid})
            for loss, grid in zip(losses.tolist(), grids.tolist(), strict=True)
        ]
        return inspect_task.summary()(scores).get("margin")

    losses, grids = rng.random(100), np.arange(100)
    assert margin_of(losses.repeat(10), grids.repeat(10)) == pytest.approx(margin_of(losses, grids))
    assert margin_of(losses, grids) == pytest.approx(margin(losses), rel=0.05)
    assert margin_of(losses, grids * 0) is None


def test_datasets_loads_the_rows(rows, tmp_path):
    datasets = pytest.importorskip("datasets")
    loaded = datasets.load_dataset("json", data_files="test.jsonl", cache_dir=tmp_path)["train"]
    assert loaded.to_list() == rows
    assert np.mean(reward(list(map(best_odds, loaded["prompt"])), **loaded[:])) > -0.03


def test_trl_takes_two_steps(ptt):
    pytest.importorskip("trl")
    ptt("positions", "--count", 100, "--out", "train.jsonl")
    subprocess.run([sys.executable, ROOT / "examples/grpo.py", "train.jsonl"], check=True)
    state = json.loads(Path("runs/grpo/checkpoint-2/trainer_state.json").read_text())
    rewards = [step["rewards/reward/mean"] for step in state["log_history"]]
    assert len(rewards) == 2
    assert all(-1 <= each < 0 for each in rewards)


def test_a_model_plays_in_a_tournament(ptt):
    pytest.importorskip("transformers")
    limits = "--games", 4, "--move-time", 60, "--load-time", 600, "--workers", 1
    printed = ptt("tournament", ROOT / "examples/ask_model.py", "random", *limits, "--json")
    (model,) = (row for row in json.loads(printed)["agents"] if row["name"] == "ask_model")
    assert (model["games"], model["timeouts"]) == (4, 0)
    assert all("no move in" in why or "illegal action" in why for why in model["reasons"])
