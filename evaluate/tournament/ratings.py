"""Bradley–Terry ratings on the Elo scale, with errors that respect the pairing by grid."""

import math

import numpy as np

from ptt_support.arrays import Floats

ELO = 400 / math.log(10)
MEAN_RATING = 1500
TIE_VARIANCE = 0.25  # the variance that one imagined game adds


def fit_ratings(
    points: Floats, games: Floats, covariance: Floats, unseen_variance: Floats | float = 0.0
) -> tuple[Floats, Floats]:
    """Ratings and their covariance.

    `points[i, j]` is what i scored in its `games[i, j]` games against j, and `covariance` is that
    of the agents' total points. Each pairing gets one imagined tie, which keeps a perfect record
    finite. The sandwich estimate needs no independence between the games on one grid.
    `unseen_variance[i, j]` is variance in a pairing's points, which its games did not show.
    """
    met = (games > 0).astype(np.float64)
    points = points + met / 2
    games = games + met
    strengths = np.zeros(len(points))
    for _ in range(500):  # Newton's method, with short steps so that it cannot overshoot
        expected = 1 / (1 + np.exp(strengths - strengths[:, None]))
        # The transpose is 1 − expected, without the rounding that would upset a long record.
        # Only differences of ratings mean anything, so the matrix is singular.
        inverse = np.linalg.pinv(_laplacian(games * expected * expected.T), 1e-12, True)
        step = inverse @ (points * expected.T - points.T * expected).sum(axis=1)
        strengths += step / max(1, np.abs(step).max())
        if np.abs(step).max() < 1e-10:
            break
    spread = inverse @ (covariance + _laplacian(TIE_VARIANCE * met + unseen_variance)) @ inverse
    return MEAN_RATING + ELO * strengths, ELO**2 * spread


def _laplacian(weights: Floats) -> Floats:
    degrees: Floats = np.diag(weights.sum(axis=1))
    return degrees - weights
