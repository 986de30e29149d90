"""The recipes for language models, with the real libraries. CI must have Inspect."""

import importlib
import json
import os
import re
import shutil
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
from tests.support import IN_CI, ROOT


def best_odds(question):
    """That agent's move, from nothing but the prompt."""
    odds = re.findall(r"Cell (\d+): good (\d+)%, neutral \d+%, bad (\d+)%", question)
    cell, _, _ = max(odds, key=lambda each: int(each[1]) / 100 - int(each[2]) / 100)
    return f"Of {len(odds)} cells, one has the best odds.\n**Answer:** {cell}"


def completion(text, finish_reason="stop", tokens=5):
    """The status and the body of a reply in OpenAI's format."""
    message = {"role": "assistant", "content": text}
    return 200, {
        "id": "1",
        "created": 0,
        "object": "chat.completion",
        "model": "scripted",
        "choices": [{"index": 0, "message": message, "finish_reason": finish_reason}],
        "usage": {"prompt_tokens": 1, "completion_tokens": tokens, "total_tokens": tokens + 1},
    }


def error(code, text):
    return 400, {"error": {"code": code, "type": "invalid_request_error", "message": text}}


class ScriptedModel(BaseHTTPRequestHandler):
    def do_POST(self):
        request = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
        status, answer = self.server.script(request["messages"][-1]["content"])
        body = json.dumps(answer).encode()
        self.send_response(status)
        self.send_header("Content-Type", "application/json")
        self.send_header("Content-Length", str(len(body)))
        self.end_headers()
        self.wfile.write(body)

    def log_message(self, *_):
        pass


MODEL = "openai-api/local/scripted"


@pytest.fixture
def inspect_ai(monkeypatch, tmp_path):
    monkeypatch.setenv("XDG_DATA_HOME", str(tmp_path))
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path))
    monkeypatch.setenv("INSPECT_DISPLAY", "none")
    load = importlib.import_module if IN_CI else pytest.importorskip
    load("openai")
    load("inspect_ai")


@pytest.fixture
def server(inspect_ai, monkeypatch):
    """MODEL on loopback, which answers a question with `server.script(question)`."""
    with ThreadingHTTPServer(("127.0.0.1", 0), ScriptedModel) as server:
        threading.Thread(target=server.serve_forever, args=[0.01]).start()
        server.url = f"http://127.0.0.1:{server.server_port}/v1"
        monkeypatch.setenv("LOCAL_API_KEY", "none")
        yield server
        server.shutdown()


def evaluate(server, script, **options):
    """The figures of `eval(positions)`, in its own process since Inspect takes over logging."""
    server.script = script
    options |= {"model": MODEL, "model_base_url": server.url, "max_retries": 0}
    program = f"""
from inspect_ai import Epochs, eval
from ptt_env.text.inspect_task import positions
options = {options}
if "epochs" in options:
    options["epochs"] = Epochs(*options["epochs"])
eval(positions, **options)
"""
    subprocess.run([sys.executable, "-c", program], check=True)
    return figures(the_log())


def the_log():
    from inspect_ai.log import read_eval_log

    (path,) = Path("logs").glob("*.eval")
    return read_eval_log(path)


def figures(log):
    assert log.status == "success"
    (scores,) = log.results.scores
    return {name: figure.value for name, figure in scores.metrics.items()}


@pytest.fixture
def rows(ptt):
    ptt("positions", "--test", "--out", "test.jsonl")
    return [json.loads(line) for line in Path("test.jsonl").read_text().splitlines()]


def best_answer(row):
    return f"ANSWER: {np.argmax(row['values']) + 1}"


@pytest.mark.parametrize("install", ["editable", "wheel"])
def test_the_commands_eval_and_score_report_the_loss_of_best_odds(install, server, rows, rng):
    rows = rows[:20]
    moves = [int(best_odds(row["prompt"]).split()[-1]) - 1 for row in rows]
    positions = Positions.from_boards([row["board"] for row in rows], [row["grid"] for row in rows])
    policy = agents.make("best-odds").policy(positions, rng)
    assert (policy[range(20), moves] > 0).all()
    values = np.array([row["values"] for row in rows])
    losses = values.max(axis=1) - values[range(20), moves]

    variables = dict(os.environ)
    if install == "wheel":  # Inspect names what lies in site-packages differently
        shutil.copytree(ROOT / "ptt_env", "site-packages/ptt_env")
        variables["PYTHONPATH"] = str(Path("site-packages").resolve())

    def inspect(*words):
        command = [Path(sys.executable).with_name("inspect"), *words]
        subprocess.run(command, env=variables, check=True)

    server.script = lambda question: completion(best_odds(question))
    model = ["--model", MODEL, "--model-base-url", server.url, "--max-retries", "0"]
    inspect("eval", "ptt_env/positions", *model, "--limit", "20", "--no-score")
    inspect("score", the_log().location, "--action", "overwrite", "--overwrite")
    log = the_log()
    assert (log.eval.task_file is None) == (install == "wheel")
    found = figures(log)
    assert found.pop("loss") == pytest.approx(losses.mean())
    assert found.pop("margin") > margin(losses)
    assert found == {"empty": 0, "unreadable": 0, "illegal": 0, "cut_off": 0, "error": 0}


def test_inspect_tells_the_kinds_of_bad_answer_apart(server, rows):
    rows = rows[:20]
    taken = [row for row in rows if "o" in row["board"]][:6]
    bad = [" ", "ANSWER: 1 or 2", "Cell 5"]
    bad += [f"ANSWER: {row['board'].index('o') + 1}" for row in taken[3:]]
    replies = {row["prompt"]: completion(best_answer(row)) for row in rows}
    for row, reply in zip(taken, bad, strict=True):
        replies[row["prompt"]] = completion(reply)
    found = evaluate(server, replies.get, limit=20)
    assert found["loss"] == pytest.approx(sum(max(row["values"]) for row in taken) / 20)
    assert [found[kind] for kind in ("empty", "unreadable", "illegal")] == [0.05, 0.1, 0.15]


def test_inspect_does_not_score_cut_off_replies_and_errors_as_play(server, rows):
    rows = rows[:8]
    answers = [
        completion(best_answer(rows[0]), finish_reason="length"),
        completion("", finish_reason="length"),
        completion(best_answer(rows[2]), finish_reason=None, tokens=64),  # as from `hf`
        completion("", finish_reason="content_filter"),
        error("context_length_exceeded", "The prompt is too long."),
        completion(best_answer(rows[5]), finish_reason=None),
        completion(best_answer(rows[6]), tokens=64),
        completion("I pass."),
    ]
    replies = {row["prompt"]: answer for row, answer in zip(rows, answers, strict=True)}
    found = evaluate(server, replies.get, limit=8, max_tokens=64)
    assert found.pop("loss") == pytest.approx(max(rows[7]["values"]) / 3)
    del found["margin"]
    shares = {"empty": 0, "unreadable": 1 / 8, "illegal": 0, "cut_off": 3 / 8, "error": 2 / 8}
    assert found == shares


def test_no_reducer_changes_the_loss(server, rows):
    rows = rows[:3]
    replies = {row["prompt"]: [best_answer(row), "I pass."] for row in rows}

    def script(question):
        return completion(replies[question].pop())

    found = evaluate(server, script, limit=3, epochs=(2, ["max", "pass_at_2"]))
    assert found["loss"] == pytest.approx(sum(max(row["values"]) for row in rows) / 6)
    assert found["unreadable"] == 0.5


def summary_of(losses, grids):
    from inspect_ai.scorer import SampleScore, Score

    from ptt_env.text.inspect_task import FAULTS, summary

    scores = []
    for loss, grid in zip(losses, grids, strict=True):
        value = dict.fromkeys(FAULTS, 0) | {"loss": loss, "cut_off": loss is None}
        scores.append(SampleScore(score=Score(value=value), sample_metadata={"grid": grid}))
    return summary()(scores)


def test_a_model_that_never_finishes_has_no_loss(inspect_ai):
    found = summary_of([None, None], [0, 1])
    assert np.isnan(found["loss"])
    assert found["cut_off"] == 1


def test_positions_on_one_grid_count_as_one_sample(inspect_ai, rng):
    losses = rng.random(100)
    grids = np.arange(100)
    found = summary_of(losses, grids)["margin"]
    assert found == pytest.approx(margin(losses), rel=0.05)
    assert summary_of(losses.repeat(10), grids.repeat(10))["margin"] == pytest.approx(found)
    assert "margin" not in summary_of(losses, grids * 0)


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
    rewards = [step["reward"] for step in state["log_history"]]
    assert len(rewards) == 2
    assert all(-1 <= each < 0 for each in rewards)


def test_a_model_plays_in_a_tournament(ptt):
    pytest.importorskip("transformers")
    limits = "--games", 4, "--move-time", 60, "--load-time", 600, "--workers", 1
    printed = ptt("tournament", ROOT / "examples/ask_model.py", "random", *limits, "--json")
    (model,) = (row for row in json.loads(printed)["agents"] if row["name"] == "ask_model")
    assert (model["games"], model["timeouts"]) == (4, 0)
    assert all(re.search("cut off|no move in|illegal action", why) for why in model["reasons"])
