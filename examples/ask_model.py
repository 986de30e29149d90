"""An agent that asks a language model for each move. Put your own model in `ask`."""

from transformers import AutoModelForCausalLM, AutoTokenizer

from ptt_env.text import prompt, read_move

MODEL = "HuggingFaceTB/SmolLM2-135M-Instruct"
MAX_TOKENS = 16

tokenizer = AutoTokenizer.from_pretrained(MODEL)
model = AutoModelForCausalLM.from_pretrained(MODEL, dtype="float32")


def ask(question):
    chat = [{"role": "user", "content": question}]
    inputs = tokenizer.apply_chat_template(
        chat, add_generation_prompt=True, return_dict=True, return_tensors="pt"
    )
    tokens = model.generate(**inputs, max_new_tokens=MAX_TOKENS, do_sample=False)[0]
    reply = tokens[inputs["input_ids"].shape[1] :]
    if len(reply) == MAX_TOKENS:  # any answer in it may be a draft
        raise ValueError(f"the reply was cut off at {MAX_TOKENS} tokens")
    return tokenizer.decode(reply, skip_special_tokens=True)


def agent(position):
    reply = ask(prompt(position))
    move = read_move(reply, game=position.game)
    if move is None:
        raise ValueError(f"no move in {reply!r}")  # which forfeits this game
    return move
