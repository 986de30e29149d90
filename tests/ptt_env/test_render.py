from pathlib import Path

import gymnasium as gym
import numpy as np
import pytest
from PIL import ImageColor

from ptt_env.render.picture import IN_PLAY, INK, PLAYERS
from tests.support import ENV_IDS, GRID


def has_colour(picture, colour):
    return (picture == ImageColor.getrgb(colour)).all(axis=-1).any()


def test_text_shows_odds_moves_and_the_winning_line(capsys):
    env = gym.make(ENV_IDS["probabilistic"], grid=GRID, render_mode="ansi")
    env.reset(options={"board": "x...o...."})
    assert "75/25/0" in env.render()
    assert "30/25/45" not in env.render()
    env = gym.make(ENV_IDS["probabilistic"], grid=[[0, 0, 1]] * 9, render_mode="human")
    env.reset(options={"board": "oo......."})
    env.step(2)
    ending = "x played cell 3: bad, so o gets it\no wins with cells 1-2-3\n\n"
    assert capsys.readouterr().out.endswith(ending)


def test_ultimate_shows_the_board_in_play():
    options = {"board": "ooo" + "." * 78 + "@5"}
    text, picture = (gym.make(ENV_IDS["ultimate"], render_mode=m) for m in ("ansi", "rgb_array"))
    for env in text, picture:
        env.reset(options=options)
    assert all(part in text.render() for part in ("[board 5]", "1: o won", "x to move in board 5"))
    assert has_colour(picture.render()[290:490, 250:450], IN_PLAY)
    assert not has_colour(picture.render()[:270], IN_PLAY)


def test_the_picture_shows_marks_and_the_winning_line():
    env = gym.make(ENV_IDS["classic"], render_mode="rgb_array")
    env.reset(options={"board": "xx.oo...."})
    top_row, gap = np.s_[60:185], np.s_[118:126, 150:156]
    assert has_colour(env.render()[top_row], PLAYERS["x"])
    assert not has_colour(env.render()[top_row], PLAYERS["o"])
    assert not has_colour(env.render()[gap], INK)
    env.step(2)
    assert has_colour(env.render()[gap], INK)


@pytest.mark.parametrize("id_", ENV_IDS.values())
def test_record_video(id_):
    moviepy = pytest.importorskip("moviepy")
    env = gym.wrappers.RecordVideo(gym.make(id_, render_mode="rgb_array"), "videos")
    _, info = env.reset(seed=0)
    for _ in range(2):
        *_, info = env.step(info["action_mask"].argmax())
    env.close()
    with moviepy.VideoFileClip(str(next(Path("videos").glob("*.mp4")))) as clip:
        assert clip.duration == 3
