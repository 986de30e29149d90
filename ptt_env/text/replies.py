"""A language model's reply as a move, and its reward."""

import re
from collections.abc import Mapping, Sequence
from typing import Any

from ptt_env.games import Game, get_game
from ptt_support.errors import PttError, brief

# The last two of each are gpt-oss's, with and without its special tokens.
_REASONING_START = re.compile(
    r"<think(?:ing)?>|\[THINK\]|<\|channel\|>analysis|\Aanalysis(?![\s:])"
)
_REASONING_END = re.compile(r"</think(?:ing)?>|\[/THINK\]|<\|channel\|>final|assistantfinal")

# Markdown, LaTeX, brackets, quotes, tags and special tokens count as spaces.
_MARKUP = re.compile(r"""(?:[^\S\n]|[*_`#$"'(){}\[\]]|\\[a-z]*|<[/|]?\w+\|?>)+""")
_FULL_WIDTH = str.maketrans("０１２３４５６７８９：", "0123456789:")  # noqa: RUF001

# These match lower case text without markup.
_LABEL = re.compile(r"(?:^[ >-]*|\. )(?:my |the )?(?:final )?answer ?:", re.MULTILINE)
_CELL = re.compile(r"\s*(?:cell ?)?(?P<number>[0-9]{1,3})[ .!]*$", re.MULTILINE)
_SECOND_THOUGHT = re.compile(r"final answer ?:|answer ?:\s*(?:cell ?)?\d")


def read_move(reply: str | None, *, game: str | Game = "probabilistic") -> int | None:
    """The action, counted from 0, that a reply names, or None. Its cell may be taken.

    The answer is the last `ANSWER:` or `Final answer:` that begins a line or follows a full stop,
    after the model's reasoning has ended. It is a move if one cell's number follows and ends its
    line, and no later `answer:` is called final or gives a number.
    """
    return _read_move(_as_text(reply), get_game(game).cells)


def _read_move(reply: str, cells: int, must_end_reply: bool = False) -> int | None:
    text = _REASONING_END.split(reply)[-1]
    if _REASONING_START.search(text):
        return None
    text = _MARKUP.sub(" ", text.lower().translate(_FULL_WIDTH))
    parts = _LABEL.split(text)
    if len(parts) == 1:
        return None
    answer = parts[-1]
    cell = _CELL.match(answer)
    if cell is None:
        return None
    rest = answer[cell.end() :].strip()
    if _SECOND_THOUGHT.search(rest) or (rest and must_end_reply):
        return None
    action = int(cell["number"]) - 1
    return action if action in range(cells) else None


def reward(
    completions: Sequence[Any],
    values: Sequence[Sequence[float]],
    *,
    prompts: Sequence[Any] | None = None,
    **_: Any,
) -> list[float]:
    """Minus the loss of each completion's move. No answer counts as an illegal move.

    A completion or a prompt is text or a list of messages, and `values` is that column of
    `ptt positions`. The prompts tell whether a completion may begin inside the model's reasoning.
    """
    if isinstance(completions, str) or len(completions) != len(values):
        raise PttError(f"give a list of {len(values)} completions, one for each row of values")
    if prompts is None:
        prompts = [""] * len(values)
    if isinstance(prompts, str) or len(prompts) != len(values):
        raise PttError(f"give a list of {len(values)} prompts, one for each row of values")
    rewards = []
    for prompt, completion, row in zip(prompts, completions, values, strict=True):
        move = _move_after(prompt, _reply_in(completion), len(row))
        value = 0.0 if move is None else row[move]
        rewards.append(float(value - max(row)))
    return rewards


def _move_after(prompt: Any, reply: str, cells: int) -> int | None:
    """The reply's move, given that some chat templates open the reasoning in the prompt."""
    if _REASONING_END.search(reply):
        return _read_move(reply, cells)
    if not isinstance(prompt, str):
        # Messages do not show their template, so an answer that is not the end may be a draft.
        return _read_move(reply, cells, must_end_reply=True)
    if prompt.rstrip().endswith("<think>"):
        return None
    return _read_move(reply, cells)


def _reply_in(completion: Any) -> str:
    """The text of a completion, which is that of the last assistant message in a list."""
    if not isinstance(completion, list):
        return _as_text(completion)
    for message in reversed(completion):
        if not isinstance(message, Mapping):
            raise PttError(f"a message is a dict with a role and content, not {brief(message)}")
        if message.get("role", "assistant") == "assistant":
            return _as_text(message.get("content"))
    return ""


def _as_text(reply: object) -> str:
    if not isinstance(reply, str | None):
        raise PttError(f"a reply is text, not {brief(reply)}")
    return reply or ""
