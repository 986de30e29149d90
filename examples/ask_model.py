"""An agent that asks a language model for each move. Put your own model in `ask`."""

from transformers import pipeline

from ptt_env.text import prompt, read_move

model = pipeline("text-generation", "HuggingFaceTB/SmolLM2-135M-Instruct", dtype="float32")


def ask(question):
    answers = model([{"role": "user", "content": question}], max_new_tokens=16, do_sample=False)
    return answers[0]["generated_text"][-1]["content"]


def agent(position):
    reply = ask(prompt(position))
    move = read_move(reply, game=position.game)
    if move is None:
        raise ValueError(f"no move in {reply!r}")  # which forfeits this game
    return move
