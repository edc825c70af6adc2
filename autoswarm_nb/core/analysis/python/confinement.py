"""What the code's process may see, and the command that starts it. On Linux the process then confines itself."""

from __future__ import annotations

import json
import os
import sys
import sysconfig
from pathlib import Path

_CHILD = Path(__file__).with_name("child.py")
_SYSTEM_FILES = (
    *("/usr/lib", "/usr/lib64", "/usr/local/lib", "/lib", "/lib64", "/etc/ld.so.cache", "/nix/store"),
    *("/usr/share/zoneinfo", "/etc/mime.types", "/dev/urandom"),
    *("/proc/cpuinfo", "/proc/meminfo", "/proc/stat", "/sys/devices/system/cpu", "/sys/fs/cgroup"),
    *("/System/Library", "/opt/homebrew/Cellar", "/usr/local/Cellar"),
)
_NEEDED_TO_START = ("LD_LIBRARY_PATH", "SYSTEMROOT")
_SEATBELT = """(version 1)
(deny default)
(allow process-exec file-read* file-map-executable {readable})
(allow file-read-metadata)
(allow file-read* (literal "/"))
(allow file-read* file-write* (subpath {scratch}) (literal "/dev/null"))
(allow sysctl-read (sysctl-name-prefix "hw.") (sysctl-name-prefix "machdep.cpu.") (sysctl-name-prefix "kern.os")
    (sysctl-name "kern.hostname") (sysctl-name "kern.version"))
"""


def readable() -> list[str]:
    """The Python installation, the system's libraries, and what those read to count cores and memory.

    Not all of `sys.prefix` or `sys.path`: those may be the user's project, and conda keeps variables in its prefix.
    """
    prefixes = [Path(sys.prefix), Path(sys.base_prefix)]
    own = [prefix / part for prefix in prefixes for part in ("lib", "lib64", "share/zoneinfo")]
    paths = [*own, *map(Path, [sysconfig.get_path("stdlib"), *_package_folders(), *_SYSTEM_FILES])]
    return list(dict.fromkeys(str(path.resolve()) for path in paths if path.exists()))


def command(scratch: Path, *, confined: bool) -> list[str]:
    python = [sys.executable, "-u", "-s", "-P", "-B", str(_CHILD)]
    if not (confined and sys.platform == "darwin"):
        return python
    base, prefix = Path(sys.base_prefix), Path(sys.prefix)
    to_start = [_CHILD, Path(sys.executable), prefix / "pyvenv.cfg", base / "Python", base / "Resources"]
    paths = [*readable(), *(str(path.resolve()) for path in to_start)]
    profile = _SEATBELT.format(
        readable=" ".join(f"(subpath {_quoted(path)})" for path in paths), scratch=_quoted(str(scratch.resolve()))
    )
    return ["/usr/bin/sandbox-exec", "-p", profile, *python]


def environment(scratch: Path) -> dict[str, str]:
    return {
        **{name: os.environ[name] for name in _NEEDED_TO_START if name in os.environ},
        **dict.fromkeys(("HOME", "USERPROFILE", "TMPDIR", "TEMP", "MPLCONFIGDIR"), str(scratch)),
        # With one thread, sums are the same each time.
        **dict.fromkeys(("OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "MKL_NUM_THREADS", "LOKY_MAX_CPU_COUNT"), "1"),
        "JOBLIB_MULTIPROCESSING": "0",
        "MPLBACKEND": "Agg",
        "PYTHONHASHSEED": "0",
        "PYTHONPATH": os.pathsep.join(_package_folders()),
        "PYTHONUTF8": "1",
    }


def _package_folders() -> list[str]:
    return [folder for folder in sys.path if Path(folder).name in ("site-packages", "dist-packages")]


def _quoted(path: str) -> str:
    return json.dumps(path, ensure_ascii=False)
