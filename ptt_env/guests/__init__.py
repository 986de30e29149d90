"""Users' agents, each in a process of its own so that it can hang or crash without harm.

This lives in `ptt_env` so that the process never imports `agents`, `evaluate` or `train`, which
leaves those names to the user's own files. A guest is trusted code: this is no sandbox.
"""
