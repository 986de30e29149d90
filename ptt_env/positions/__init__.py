"""What an agent is shown, and what follows from it: successors, symmetries and move values."""
