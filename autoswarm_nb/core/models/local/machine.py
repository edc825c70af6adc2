"""What this machine, or its container, can give to a model."""

from __future__ import annotations

import contextlib
import math
import shutil
from pathlib import Path

import psutil

_CGROUPS, _MEMBERSHIP = Path("/sys/fs/cgroup"), Path("/proc/self/cgroup")


def usable_cores() -> int:
    """Physical cores, less what the affinity mask or a quota takes away. More threads make llama.cpp far slower."""
    limits = [psutil.cpu_count(logical=False) or psutil.cpu_count() or 1, *quotas()]
    if hasattr(psutil.Process, "cpu_affinity"):
        limits.append(len(psutil.Process().cpu_affinity()))
    return max(1, math.floor(min(limits)))


def usable_memory() -> int:
    """The total memory in bytes, within any quota. Unlike free memory, it gives the same choice at every run."""
    return min([psutil.virtual_memory().total, *memory_limits()])


def free_disk(folder: Path) -> int:
    """The bytes that could be written in a folder, which need not exist yet."""
    for place in (folder, *folder.parents):
        with contextlib.suppress(OSError):
            return shutil.disk_usage(place).free
    return 0


def quotas(root: Path = _CGROUPS, membership: Path = _MEMBERSHIP) -> list[float]:
    """The CPU quotas, in cores, of this process's control group and of those above it."""
    places = [[folder / "cpu.max"] for folder in _groups(root, membership)]
    places.append([root / "cpu/cpu.cfs_quota_us", root / "cpu/cpu.cfs_period_us"])
    found = []
    for files in places:
        with contextlib.suppress(OSError):
            quota, period = " ".join(file.read_text(encoding="utf-8") for file in files).split()
            if quota not in ("max", "-1"):
                found.append(int(quota) / int(period))
    return found


def memory_limits(root: Path = _CGROUPS, membership: Path = _MEMBERSHIP) -> list[int]:
    files = [*(folder / "memory.max" for folder in _groups(root, membership)), root / "memory/memory.limit_in_bytes"]
    found = []
    for file in files:
        with contextlib.suppress(OSError, ValueError):  # "max" is no limit
            found.append(int(file.read_text(encoding="utf-8")))
    return found


def _groups(root: Path, membership: Path) -> list[Path]:
    lines = membership.read_text(encoding="utf-8").splitlines() if membership.exists() else []
    group = Path(next((line.removeprefix("0::/") for line in lines if line.startswith("0::/")), ""))
    return [root / folder for folder in (group, *group.parents)]
