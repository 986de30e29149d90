"""The free memory is found within the limits of every group that holds this process."""

from pathlib import Path

import pytest

from ptt_support import memory

V2 = {
    "job/memory.max": "900",
    "job/memory.stat": "anon 200\nfile 500",
    "job/step/memory.max": "max",
    "job/step/memory.stat": "anon 100",
}
V1 = {
    "memory/job/memory.limit_in_bytes": "900",
    "memory/job/memory.stat": "rss 1\ntotal_rss 200",
    "memory/job/step/memory.limit_in_bytes": str(2**63 - 4096),
    "memory/job/step/memory.stat": "total_rss 100",
}
IN_A_CONTAINER = {"memory.max": "900", "memory.stat": "anon 200"}  # which sees its group as the top


@pytest.mark.parametrize(
    ("groups", "files"),
    [
        ("0::/job/step", V2),
        ("5:cpu:/other\n4:cpuset,memory:/job/step\n0::/", V1),
        ("0::/docker/1a2b", IN_A_CONTAINER),
    ],
)
def test_the_tightest_group_counts(groups, files, monkeypatch):
    for name, text in (files | {"own": groups}).items():
        Path(name).parent.mkdir(parents=True, exist_ok=True)
        Path(name).write_text(f"{text}\n")
    monkeypatch.setattr(memory, "_GROUPS", Path.cwd(), raising=False)
    monkeypatch.setattr(memory, "_OWN_GROUPS", Path("own"), raising=False)
    assert memory.free_memory() == 700
