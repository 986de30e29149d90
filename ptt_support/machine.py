"""The machine on which a time was measured."""

import os
import platform
import re
import sys
from pathlib import Path


def hardware_in_words() -> str:
    info, cuda = Path("/proc/cpuinfo"), getattr(sys.modules.get("torch"), "cuda", None)
    named = re.search(r"model name\s*: (.*)", info.read_text()) if info.exists() else None
    parts = [named[1] if named else platform.processor() or platform.machine()]
    parts += [f"{os.cpu_count()} cores", platform.system(), f"Python {platform.python_version()}"]
    return ", ".join(parts + ([cuda.get_device_name()] if cuda and cuda.is_initialized() else []))
