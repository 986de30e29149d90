from pathlib import Path

import pytest

from evaluate.arena.classes.submissions import read_class
from ptt_support.flags import read_toml
from ptt_support.textfiles import decode

WORDS = ["résultats", "Größe año", "→", "µs −", "結果 ★", "результаты", "❌⭕", "…"]
TEXTS = ['out = "{}"\n', "# {}\nseed = 1\n", "{}\ngood,neutral,bad\n" + "0.3,0.2,0.5\n" * 9]


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-32"])
def test_unicode_is_read_as_it_was_written(encoding):
    for text in (text.format(word) for text in TEXTS for word in WORDS):
        assert decode(text.encode(encoding), Path("file")) == text


def test_windows_1252():
    for text in (text.format(word) for text in TEXTS for word in (*WORDS[:2], "…")):
        assert decode(text.encode("cp1252"), Path("file")) == text


@pytest.mark.parametrize("stray", [b"\xe9", b"\x92", b"\x81"])
def test_a_stray_byte_in_a_comment_garbles_nothing(stray):
    Path("my.toml").write_bytes(b"# caf" + stray + '\nout = "résultats"\n'.encode())
    assert read_toml(Path("my.toml")) == {"out": "résultats"}


def test_the_imports_of_a_utf_16_submission_are_seen():
    Path("omar.py").write_text("from helpers import choose as agent", "utf-16")
    Path("helpers.py").write_text("def choose(position): return position.legal")
    found = {each.name: each.agent for each in read_class(".", Path())}
    assert found == {"omar": "omar.py", "helpers.py": None}
