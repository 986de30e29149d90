"""The Gymnasium environments, and the batch of games that every adapter steps."""
