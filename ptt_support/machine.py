"""The machine on which a time was measured."""

import os
import platform
import re
import sys
from pathlib import Path


def hardware_in_words() -> str:
    python = f"Python {platform.python_version()}"
    parts = [_processor(), f"{os.cpu_count()} cores", platform.system(), python]
    cuda = getattr(sys.modules.get("torch"), "cuda", None)
    if cuda and cuda.is_initialized():
        parts.append(cuda.get_device_name())
    return ", ".join(parts)


def _processor() -> str:
    info = Path("/proc/cpuinfo")
    if info.exists():
        model = re.search(r"model name\s*: (.*)", info.read_text())
        if model:
            return model[1]
    return platform.processor() or platform.machine()
