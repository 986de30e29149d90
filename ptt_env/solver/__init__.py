"""Perfect play. A value is the score of the player to move, from 0 to 1."""
