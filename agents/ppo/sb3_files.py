"""A user's own Stable-Baselines3 model, as something that scores moves."""

import base64
import functools
import io
import json
import pickletools
import re
import warnings
import zipfile
from collections.abc import Callable
from pathlib import Path
from typing import Any

import numpy as np

from ptt_env.envs.encoding import Encoding
from ptt_env.games import game_names, get_game
from ptt_env.positions.base import Positions, sample_position
from ptt_env.rules.moves import FEATURES
from ptt_support.errors import PttError, require_extra
from ptt_support.storage import reading

_ACTIVATIONS = {"Tanh": np.tanh, "ReLU": functools.partial(np.maximum, 0)}
_HARMLESS_SETTINGS = {
    "net_arch",
    "activation_fn",
    "ortho_init",
    "optimizer_class",
    "optimizer_kwargs",
}
_WRAP = "enter it through as_agent, with a function that transforms them as in training"
_POLICY_LAYER = re.compile(r"(mlp_extractor\.policy_net\.\d+|action_net|q_net\.q_net\.\d+)\.weight")


def read_zip(path: Path, trusted: bool) -> dict[str, Callable[[Positions], Any]]:
    require_extra("ppo", "torch", *(["sb3_contrib"] if trusted else []))
    with reading(path), zipfile.ZipFile(path) as archive:
        settings = json.loads(archive.read("data"))
        if ".recurrent." in settings["policy_class"]["__module__"]:
            raise PttError(
                f"{path} is a recurrent policy, which needs its game's history; "
                "an agent is shown only the position"
            )
        scorer = _Unpickled(path) if trusted else _Perceptron(path, settings, archive)
        wrapper = _wrapper_in_training(settings, scorer.cells)
    games = _games_with(scorer.cells)
    if not games:
        raise PttError(f"{path} has {scorer.cells} actions, so it was not trained on these games")
    if isinstance(scorer, _Unpickled):
        try:
            scorer(sample_position(get_game(games[0])))
        except AttributeError:
            kind = type(scorer.model).__name__
            raise PttError(f"{path}: ptt cannot read a {kind}'s scores; use as_agent") from None
        except (ValueError, TypeError, KeyError, AssertionError):
            raise PttError(
                f"{path} needs other observations than the environment's; {_WRAP}"
            ) from None
    if wrapper:
        warnings.warn(
            f"{path} was trained under {wrapper}, but plays on raw observations here; {_WRAP}",
            stacklevel=1,
        )
    return dict.fromkeys(games, scorer)


def _wrapper_in_training(settings: dict[str, Any], cells: int) -> str | None:
    """What changed the observations in training, judged by their space and by the last of them."""
    space = settings["observation_space"]
    if "n" in space:  # the board's index
        return None
    boxes = re.findall(r"Box\(([^(]*), \(", str(space.get("spaces", "")))  # those of a Dict
    bounds = " ".join([space.get("low", ""), space.get("high", ""), *boxes])
    if {float(bound) for bound in re.findall(r"-?(?:inf|\d[\d.e+-]*)", bounds)} - {0, 1}:
        return "a wrapper that changes the observation space, such as RescaleObservation"
    if not settings.get("_last_obs") or "float64" in str(space.get("dtype")):
        return None
    # Listing a pickle's parts runs none of it. The longest run of bytes is the array's data.
    parts = pickletools.genops(base64.b64decode(settings["_last_obs"][":serialized:"]))
    data = max((part for _, part, _ in parts if isinstance(part, bytes | bytearray)), key=len)
    if not cells or len(data) % (4 * FEATURES * cells):
        return None
    marks, odds = np.hsplit(np.frombuffer(data, np.float32).reshape(-1, FEATURES), 2)
    if np.isin(marks, (0, 1)).all() and np.allclose(odds.sum(axis=1), 1, atol=1e-3):
        return None
    return "VecNormalize or another wrapper that changes the observations"


def _games_with(actions: int) -> list[str]:
    return [name for name in game_names() if get_game(name).cells == actions]


class _Perceptron:
    """The `MlpPolicy` of PPO, MaskablePPO, A2C or DQN, rebuilt from its tensors alone."""

    def __init__(self, path: Path, settings: dict[str, Any], archive: zipfile.ZipFile) -> None:
        import torch

        tensors = torch.load(io.BytesIO(archive.read("policy.pth")), "cpu", weights_only=True)
        names = [match[1] for key in tensors if (match := _POLICY_LAYER.fullmatch(key))]
        self.layers = [
            [tensors[f"{n}.{part}"].numpy() for part in ("weight", "bias")] for n in names
        ]
        options = {k: v for k, v in settings["policy_kwargs"].items() if not k.startswith(":")}
        home = settings["policy_class"]["__module__"]
        named = re.search(r"torch\.nn\..*\.(\w+)'", options.get("activation_fn", ""))
        usual = "" if "activation_fn" in options else "ReLU" if "dqn" in home else "Tanh"
        self.activation = named[1] if named else usual
        self.cells = len(self.layers[-1][1]) if names else 0
        if not (
            names
            and home.startswith(("stable_baselines3.", "sb3_contrib.common.maskable."))
            and set(options) <= _HARMLESS_SETTINGS
            and self.activation in _ACTIVATIONS
            and (not _games_with(self.cells) or self.layers[0][0].shape[1] == self.cells * FEATURES)
        ):
            raise PttError(
                f"{path} is not an MlpPolicy of PPO, A2C or DQN with Tanh or ReLU on flat "
                "observations, so its weights are not enough; "
                f"if you trust its code, use ppo:run={path},trusted=true"
            )

    def __call__(self, positions: Positions) -> Any:
        hidden = positions.observation
        for weight, bias in self.layers[:-1]:
            hidden = _ACTIVATIONS[self.activation](hidden @ weight.T + bias)  # type: ignore[operator]
        return hidden @ self.layers[-1][0].T + self.layers[-1][1]


class _Unpickled:
    def __init__(self, path: Path) -> None:
        self.content = path.read_bytes()
        self.cells = int(getattr(self.model.action_space, "n", 0))

    def __getstate__(self) -> dict[str, Any]:
        return {key: value for key, value in vars(self).items() if key != "model"}

    @functools.cached_property
    def model(self) -> Any:
        from sb3_contrib.ars.policies import ARSPolicy
        from stable_baselines3.common.save_util import load_from_zip_file

        data, tensors, _ = load_from_zip_file(io.BytesIO(self.content), device="cpu")
        assert data
        spaces = data["observation_space"], data["action_space"]
        options = dict(data["policy_kwargs"])
        if not issubclass(data["policy_class"], ARSPolicy):  # which alone has no optimiser
            options["lr_schedule"] = lambda _: 0.0
        policy = data["policy_class"](*spaces, **options)
        policy.load_state_dict(tensors["policy"])
        return policy.eval().requires_grad_(False)

    def __call__(self, positions: Positions) -> Any:
        return policy_scores(self.model, positions)


def policy_scores(
    policy: Any, positions: Positions, scale: Callable[[Any], Any] | None = None
) -> Any:
    """What an SB3 policy thinks of each action. `scale` changes the observations first."""
    import torch

    space = policy.observation_space
    is_index = getattr(space, "n", 0) == 3**positions.game.cells
    kind = "flat" if space.shape else "index" if is_index else "dict"
    shown = Encoding(positions.game, kind).present(
        positions.observation.copy(), positions.legal.view(np.int8)
    )
    tensor, _ = policy.obs_to_tensor(scale(shown) if scale else shown)
    with torch.no_grad():
        if hasattr(policy, "q_net"):  # DQN
            scores = policy.q_net(tensor)
        elif hasattr(policy, "quantile_net"):  # QRDQN, whose shape is (batch, quantiles, actions)
            scores = policy.quantile_net(tensor).mean(dim=1)
        elif hasattr(policy, "get_distribution"):  # PPO, A2C and TRPO
            scores = policy.get_distribution(tensor).distribution.logits
        else:
            scores = policy.action_net(policy.extract_features(tensor, policy.features_extractor))
    return scores.cpu().numpy()
