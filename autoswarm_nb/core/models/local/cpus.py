"""How many threads llama.cpp should use. More than there are cores to run them makes it many times slower."""

from __future__ import annotations

import contextlib
import math
from pathlib import Path

import psutil


def usable_cores() -> int:
    """Physical cores, less what the affinity mask or a container's quota takes away."""
    limits = [psutil.cpu_count(logical=False) or psutil.cpu_count() or 1, *quotas()]
    if hasattr(psutil.Process, "cpu_affinity"):
        limits.append(len(psutil.Process().cpu_affinity()))
    return max(1, math.floor(min(limits)))


def quotas(root: Path = Path("/sys/fs/cgroup"), membership: Path = Path("/proc/self/cgroup")) -> list[float]:
    """The CPU quotas, in cores, of this process's control group and of those above it."""
    lines = membership.read_text().splitlines() if membership.exists() else []
    group = Path(next((line.removeprefix("0::/") for line in lines if line.startswith("0::/")), ""))
    places = [[root / folder / "cpu.max"] for folder in (group, *group.parents)]
    places.append([root / "cpu/cpu.cfs_quota_us", root / "cpu/cpu.cfs_period_us"])
    found = []
    for files in places:
        with contextlib.suppress(OSError):
            quota, period = " ".join(file.read_text() for file in files).split()
            if quota not in ("max", "-1"):
                found.append(int(quota) / int(period))
    return found
