"""Plumbing that knows nothing of tic-tac-toe. Nothing in it is a public interface."""
