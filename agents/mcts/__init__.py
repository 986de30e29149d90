"""Monte Carlo tree search, by random playouts or by a value network."""

from agents.mcts.agent import MCTS

__all__ = ["MCTS"]
