"""The ProbLog model of a few turns ahead, and the two engines that answer its queries."""
