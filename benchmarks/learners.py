"""Draw the four learners' regret against games played and against CPU time, for docs/training.md.

Run it as `python -m benchmarks.learners`. It needs the `ppo` extra, and takes about four minutes.
"""

import time
from pathlib import Path

from evaluate import Tracker
from ptt_support.plots import new_axes, save_plot
from train import ppo, td, td_net
from train.ppo.trainer import PPOTrainer
from train.td_net.trainer import TDNetTrainer

IMAGES = Path(__file__).parent.parent / "docs" / "images"
GRIDS = 100
LEARNERS = {
    "td (uses the rules)": (td.TDTrainer, td.Config()),
    "td --features odds (uses the rules)": (td.OddsTrainer, td.Config(features="odds")),
    "td-net (uses the rules)": (TDNetTrainer, td_net.Config()),
    "ppo (model-free)": (PPOTrainer, ppo.Config(steps=1_500_000)),
}


def games_counter(trainer):
    """A function that tells how many games the trainer has played. PPO itself counts steps."""
    if trainer.config.unit == "episodes":
        return lambda: trainer.done
    step, ended = trainer.env.step, []

    def counted(actions):
        result = step(actions)
        ended.append(int(result[2].sum()))
        return result

    trainer.env.step = counted
    return lambda: sum(ended)


def learning_curve(make, config, tracker):
    """Games, CPU seconds and regret at each doubling. Compiling and measuring are not timed."""
    make(config).advance(1)
    trainer, seconds, points = make(config), 0.0, []
    games = games_counter(trainer)
    for halvings in range(9, -1, -1):
        if trainer.done >= (until := config.length[1] >> halvings):
            continue
        began = time.process_time()
        while trainer.done < until:
            trainer.advance(until)
        seconds += time.process_time() - began
        tracker.curve.clear()
        points.append((games(), seconds, tracker.record(0, trainer.agent())["regret"]))
    return points


def draw(curves, column, label, name):
    title = f"The learners on probabilistic, with seed 0, on {GRIDS} validation grids"
    axes = new_axes(title, label, "regret")
    for learner, points in curves.items():
        axes.loglog([p[column] for p in points], [p[-1] for p in points], ".-", label=learner)
    ticks = [0.001, 0.002, 0.005, 0.01, 0.02, 0.05, 0.1, 0.2]
    axes.set_yticks(ticks, [f"{tick:g}" for tick in ticks])
    axes.xaxis.set_major_formatter("{x:,.7g}")
    axes.legend(frameon=False, loc="lower left")
    save_plot(axes, IMAGES / name)


def main():
    tracker, curves = Tracker(grids=GRIDS), {}
    for learner, (make, config) in LEARNERS.items():
        curves[learner] = learning_curve(make, config, tracker)
        print(learner, curves[learner], flush=True)
    draw(curves, 0, "games played", "learners-by-games.png")
    draw(curves, 1, "CPU seconds of training", "learners-by-time.png")


if __name__ == "__main__":
    main()
