"""From an agent's spec to the agent, and running a user's code in a process of its own.

This lives in `ptt_env` so that such a process never imports `agents`, `evaluate` or `train`, which
leaves those names to the user's own files.
"""
