"""Whether a Stable-Baselines3 zip was trained on the environment's own observations.

A zip holds neither its wrappers nor `VecNormalize`'s statistics. It does hold its observation space
and, as a rule, the last observations that the network was shown.
"""

import base64
import math
import pickletools
import re
from pathlib import Path
from typing import Any

import numpy as np

from ptt_env.rules.moves import FEATURES
from ptt_support.errors import PttError

HOW_TO_ENTER = (
    "evaluate.sb3.model_as_agent(model, transform) makes an agent of it, where transform changes "
    "observations as in training, such as VecNormalize's normalize_obs; see docs/agents.md"
)
_FLOATS = ("f2", "f4", "f8")  # as a pickle names NumPy's types


def other_observations(name: object) -> PttError:
    return PttError(
        f"{name} was trained on other observations than the environment's, as under VecNormalize "
        f"or another wrapper; {HOW_TO_ENTER}"
    )


def require_own_observations(path: Path, settings: dict[str, Any], cells: int) -> None:
    space = settings["observation_space"]
    if "n" in space:  # the board's index, which is not scaled
        return
    if space.get("_shape") and math.prod(space["_shape"]) != cells * FEATURES:
        raise other_observations(path)
    if settings.get("_last_obs"):
        if not _are_raw(settings["_last_obs"][":serialized:"], cells):
            raise other_observations(path)
    elif not _bounds_of(space) <= {0, 1}:
        raise other_observations(path)
    elif settings.get("_last_original_obs"):  # kept under VecNormalize, and by off-policy learners
        raise PttError(
            f"{path} does not show whether VecNormalize changed its observations, since it was "
            f"loaded with an env and saved again; enter the earlier zip, or else {HOW_TO_ENTER}"
        )


def _bounds_of(space: dict[str, Any]) -> set[float]:
    boxes = re.findall(r"Box\(([^(]*), \(", str(space.get("spaces", "")))  # those of a Dict
    bounds = " ".join([space.get("low", ""), space.get("high", ""), *boxes])
    return {float(bound) for bound in re.findall(r"-?(?:inf|\d[\d.e+-]*)", bounds)}


def _are_raw(serialized: str, cells: int) -> bool:
    """Whether a pickle of a batch of observations, flat or as a dict, has the environment's own."""
    # Listing a pickle's parts runs none of it. Its runs of bytes are the arrays' data.
    parts = [part for _, part, _ in pickletools.genops(base64.b64decode(serialized))]
    arrays = [part for part in parts if isinstance(part, bytes | bytearray) and len(part) >= cells]
    dtypes = [part for part in parts if part in _FLOATS]
    if not arrays or not dtypes:
        return False
    *masks, data = sorted(arrays, key=len)
    if any(set(mask) - {0, 1} for mask in masks):
        return False
    dtype = np.dtype(dtypes[0])
    if len(data) % (dtype.itemsize * FEATURES * cells):
        return False
    flags, odds = np.hsplit(np.frombuffer(data, dtype).reshape(-1, FEATURES), 2)
    are_flags = np.isin(flags, (0, 1)).all() and (flags.sum(axis=1) <= 1).all()
    are_odds = (odds >= 0).all() and np.allclose(odds.sum(axis=1), 1, atol=1e-3)
    return bool(are_flags and are_odds)
