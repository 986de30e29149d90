"""Letting agents play: entrants, submissions, the trial, the referee, duels and their summary."""
