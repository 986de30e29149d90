"""Apple's GPUs have no float64. Here the CPU stands in for one, with the same rule."""

import pytest

pytest.importorskip("sb3_contrib")

import torch
from torch.overrides import TorchFunctionMode


class WithoutFloat64(TorchFunctionMode):
    """A tensor counts as on the device, unless it came from NumPy or from `cpu()`."""

    def __torch_function__(self, function, types, arguments=(), keywords=None):
        result = function(*arguments, **keywords or {})
        result = result.clone() if function is torch.Tensor.cpu else result
        first = arguments[0] if arguments else None
        is_home = getattr(first, "is_home", False) or getattr(first, "dtype", None) == torch.float64
        is_home = function is torch.Tensor.cpu or (is_home and function is not torch.Tensor.to)
        for tensor in result if isinstance(result, tuple) else [result]:
            if isinstance(tensor, torch.Tensor):
                assert is_home or tensor.dtype != torch.float64, function
                tensor.is_home = is_home
        return result


@pytest.mark.parametrize(
    "words", [("train td-net", "--episodes", 50), ("train ppo", "--steps", 600)]
)
def test_no_trainer_puts_float64_on_its_device(ptt, words):
    with WithoutFloat64():
        with pytest.raises(AssertionError):
            torch.ones(1).double()
        assert "regret" in ptt(*words, "--game", "classic", "--quiet")
