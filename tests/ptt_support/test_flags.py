from dataclasses import dataclass
from typing import Annotated

import pytest

from ptt_support.flags import read_flags
from ptt_support.settings import Option


@dataclass
class Flags:
    widths: Annotated[tuple[int, ...], Option("of the layers", low=1, high=99)] = (64, 32)


def test_a_tuple_of_numbers(capsys):
    assert read_flags(Flags, ["--widths", "8", "1e1"], "demo", None) == {"widths": (8, 10)}
    with pytest.raises(ValueError, match="widths must be at most 99, not 100"):
        read_flags(Flags, ["--widths", "8", "100"], "demo", None)
    with pytest.raises(SystemExit):
        read_flags(Flags, ["--help"], "demo", None)
    assert "(default: 64 32)" in capsys.readouterr().out
