"""Train a language model by TRL's GRPO, on a file from `ptt positions`, with the exact reward."""

import argparse

import torch
from datasets import load_dataset
from trl import GRPOConfig, GRPOTrainer

from ptt_env.text import reward

parser = argparse.ArgumentParser(description=__doc__)
parser.add_argument("positions", help="a .jsonl file")
parser.add_argument("--model", default="HuggingFaceTB/SmolLM2-135M-Instruct")
parser.add_argument("--steps", type=int, default=2)
parser.add_argument("--tokens", type=int, default=16, help="the longest reply")
parser.add_argument("--out", default="runs/grpo")
flags = parser.parse_args()

rows = load_dataset("json", data_files=flags.positions, split="train")
chats = rows.map(lambda row: {"prompt": [{"role": "user", "content": row["prompt"]}]})
config = GRPOConfig(
    flags.out,
    scale_rewards="none",  # the default would blow up the gap between nearly tied moves
    max_steps=flags.steps,
    max_completion_length=flags.tokens,
    num_generations=4,
    per_device_train_batch_size=4,
    bf16=torch.cuda.is_available(),
    logging_steps=1,
    report_to="none",
)


def reward_if_finished(completions, completion_ids, values, **_):
    """A reply that ran out of tokens has no answer, even if it stopped right after a draft."""
    replies = [
        completion if tokens[-1] in trainer.eos_token_ids else None
        for completion, tokens in zip(completions, completion_ids, strict=True)
    ]
    return reward(replies, values)


trainer = GRPOTrainer(flags.model, reward_if_finished, args=config, train_dataset=chats)
trainer.train()
