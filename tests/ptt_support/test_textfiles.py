from pathlib import Path

import pytest

import agents
from ptt_env import PttError
from ptt_support.flags import read_toml

WORDS = ["résultats", "Größe año", "→", "µs −", "結果 ★", "результаты", "❌⭕", "a\xa0b"]


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig"])
@pytest.mark.parametrize("newline", ["\n", "\r\n"])
def test_toml_is_read_as_it_was_written(encoding, newline):
    for word in WORDS:
        Path("my.toml").write_text(f'# {word}\nout = "{word}"\n', encoding, newline=newline)
        assert read_toml(Path("my.toml")) == {"out": word}


@pytest.mark.parametrize(
    ("word", "encoding"),
    [
        ("результаты", "cp1251"),
        ("résultats", "cp1252"),
        ("結果", "shift_jis"),
        ("results", "utf-16"),
        ("results", "utf-16-le"),
    ],
)
def test_toml_in_another_encoding_is_refused(word, encoding, refused):
    Path("my.toml").write_text(f'episodes = 10\ngame = "classic"\nout = "{word}"\n', encoding)
    error = refused("train td", "--config", "my.toml")
    assert "my.toml: " in error
    assert "not UTF-8; save the file as UTF-8" in error
    assert list(Path().iterdir()) == [Path("my.toml")]


@pytest.mark.parametrize("line", [r'out = "runs\td"', r'vary.grid = ["a.csv", "my\new.csv"]'])
def test_a_windows_path_is_not_read_as_escapes(line):
    Path("my.toml").write_text(line)
    with pytest.raises(PttError, match=r"my\.toml: .* write a path with / or between single"):
        read_toml(Path("my.toml"))
    Path("my.toml").write_text(line.replace('"', "'"))
    assert "\\\\" in str(read_toml(Path("my.toml")))


def test_a_problog_model_is_utf_8():
    Path("mine.pl").write_text("% first line\n% modèle\n", "cp1252")
    with pytest.raises(PttError, match=r"mine\.pl: line 2: the text is not UTF-8"):
        agents.make("win-fast:engine=problog,model=mine.pl")
