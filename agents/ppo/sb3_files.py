"""A user's own Stable-Baselines3 model, as something that scores moves."""

import functools
import io
import json
import re
import zipfile
from collections.abc import Callable
from pathlib import Path
from typing import Any

import numpy as np

from agents.ppo.sb3_observations import other_observations, require_own_observations
from ptt_env.envs.encoding import Encoding
from ptt_env.games import Game, game_names, get_game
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
_POLICY_LAYER = re.compile(r"(mlp_extractor\.policy_net\.\d+|action_net|q_net\.q_net\.\d+)\.weight")


def read_zip(path: Path, trusted: bool) -> tuple[Callable[[Positions], Any], list[str]]:
    """What scores moves as the model does, and the games that it plays."""
    require_extra("ppo", "torch")
    if trusted:
        require_extra("ppo", "sb3_contrib")
    with reading(path), zipfile.ZipFile(path) as archive:
        settings = json.loads(archive.read("data"))
        if ".recurrent." in settings["policy_class"]["__module__"]:
            raise PttError(
                f"{path} is a recurrent policy, which needs its game's history; "
                "an agent is shown only the position"
            )
        actions = int(settings["action_space"].get("n", 0))
        games = [name for name in game_names() if get_game(name).cells == actions]
        if not games:
            raise PttError(f"{path} has {actions} actions, so it was not trained on these games")
        require_own_observations(path, settings, actions)
        if not trusted:
            return _Perceptron(path, settings, archive), games
        scorer = _Unpickled(path)
        kind = type(scorer.model).__name__
    try:
        scorer(sample_position(get_game(games[0])))
    except AttributeError:
        raise PttError(f"{path}: ptt cannot read a {kind}'s scores; use as_agent") from None
    except (ValueError, TypeError, KeyError, AssertionError):
        raise other_observations(path) from None
    return scorer, games


def _activation_in(options: dict[str, Any], policy_module: str) -> str:
    """The name of the activation, or "" if it is not one of torch's."""
    if "activation_fn" not in options:
        return "ReLU" if "dqn" in policy_module else "Tanh"
    named = re.search(r"torch\.nn\..*\.(\w+)'", options["activation_fn"])
    return named[1] if named else ""


class _Perceptron:
    """The `MlpPolicy` of PPO, MaskablePPO, A2C or DQN, rebuilt from its tensors alone."""

    def __init__(self, path: Path, settings: dict[str, Any], archive: zipfile.ZipFile) -> None:
        import torch

        tensors = torch.load(io.BytesIO(archive.read("policy.pth")), "cpu", weights_only=True)
        names = [key.removesuffix(".weight") for key in tensors if _POLICY_LAYER.fullmatch(key)]
        self.layers = [
            (tensors[f"{name}.weight"].numpy(), tensors[f"{name}.bias"].numpy()) for name in names
        ]
        options = {k: v for k, v in settings["policy_kwargs"].items() if not k.startswith(":")}
        policy_module = settings["policy_class"]["__module__"]
        self.activation = _activation_in(options, policy_module)
        inputs = int(settings["action_space"]["n"]) * FEATURES
        if not (
            self.layers
            and self.layers[0][0].shape[1] == inputs
            and policy_module.startswith(("stable_baselines3.", "sb3_contrib.common.maskable."))
            and set(options) <= _HARMLESS_SETTINGS
            and self.activation in _ACTIVATIONS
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
        weight, bias = self.layers[-1]
        return hidden @ weight.T + bias


class _Unpickled:
    def __init__(self, path: Path) -> None:
        self.content = path.read_bytes()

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


def form_of(space: Any, game: Game) -> str:
    """The form of observation that a model with this space was trained on."""
    if space.shape:
        return "flat"
    if getattr(space, "n", 0) == 3**game.cells:
        return "index"
    return "dict"


def policy_scores(
    policy: Any, positions: Positions, transform: Callable[[Any], Any] | None = None
) -> Any:
    """What an SB3 policy thinks of each action. `transform` changes the observations first."""
    import torch

    encoding = Encoding(positions.game, form_of(policy.observation_space, positions.game))
    shown = encoding.present(positions.observation.copy(), positions.legal.view(np.int8))
    if transform:
        shown = transform(shown)
    policy.set_training_mode(False)  # as `predict` does, to turn off any dropout
    tensor, _ = policy.obs_to_tensor(shown)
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
