"""The game for language models: prompts, replies, rewards and data sets."""

from ptt_env.text.prompts import PROMPT_VERSION, prompt
from ptt_env.text.replies import read_move, reward

__all__ = ["PROMPT_VERSION", "prompt", "read_move", "reward"]
