"""The program that runs one piece of code. It is started by its path, and imports nothing of this package.

Its input holds two pickles: the settings, and then the code with its frames. What the code prints goes to its output.
Its error stream gets one report, in JSON.
"""

import ast
import base64
import errno
import io
import json
import os
import pickle
import random
import sys
import traceback
import warnings
from pathlib import Path
from typing import Any

_FILE_NAME = "<code>"
_MOST_FIGURES = 6
_LONGEST_EDGE_PIXELS = 1_600
_SYSTEM_CALLS = """
    read readv pread64 write writev pwrite64 close lseek dup dup2 dup3 pipe pipe2 fsync fdatasync ftruncate flock
    stat lstat fstat newfstatat statx statfs fstatfs access faccessat faccessat2 readlink readlinkat getdents64
    getcwd chdir mkdir mkdirat rmdir unlink unlinkat rename renameat renameat2 umask
    brk mmap munmap mremap mprotect madvise msync mbind get_mempolicy membarrier
    futex set_robust_list set_tid_address rseq sched_yield sched_getaffinity getcpu
    rt_sigaction rt_sigprocmask rt_sigreturn sigaltstack restart_syscall
    poll ppoll select pselect6 nanosleep clock_nanosleep clock_gettime clock_getres gettimeofday time times
    getpid getppid gettid getuid geteuid getgid getegid getrandom getrusage getrlimit uname sysinfo exit exit_group
"""
"""All that computing needs. There is no way here to make a socket, start a program or signal another process."""
_CLONE_THREAD = 0x10000
_OWN_LIBRARIES = "/proc/self/maps"
"""The list of what this process has loaded, which scikit-learn reads."""


def confine_on_linux(readable: list[str]) -> None:
    """Landlock limits the files, and seccomp the system calls. Neither can be undone."""
    import fcntl
    import termios

    import pyseccomp as seccomp
    from landlock import FSAccess, Ruleset

    files = Ruleset()
    for path in readable:
        files.allow(path, rules=FSAccess.READ_FILE | FSAccess.READ_DIR if Path(path).is_dir() else FSAccess.READ_FILE)
    files.allow(os.devnull, rules=FSAccess.READ_FILE | FSAccess.WRITE_FILE)
    files.allow(Path.cwd())
    os.open(_OWN_LIBRARIES, os.O_RDONLY)  # it stays open, since a rule for /proc lapses once the kernel drops the file
    files.allow(_OWN_LIBRARIES, rules=FSAccess.READ_FILE)

    calls = seccomp.SyscallFilter(seccomp.ERRNO(errno.EPERM))
    for name in _SYSTEM_CALLS.split():
        calls.add_rule(seccomp.ALLOW, name)
    for name, flags in (("open", 1), ("openat", 2)):
        # Before Linux 6.2, Landlock lets a file be emptied by opening it for reading with O_TRUNC.
        for mask, value in ((os.O_TRUNC, 0), (os.O_ACCMODE, os.O_WRONLY), (os.O_ACCMODE, os.O_RDWR)):
            calls.add_rule(seccomp.ALLOW, name, seccomp.Arg(flags, seccomp.MASKED_EQ, mask, value))
    for command in (fcntl.F_GETFD, fcntl.F_SETFD, fcntl.F_GETFL, fcntl.F_SETFL, fcntl.F_DUPFD_CLOEXEC):
        calls.add_rule(seccomp.ALLOW, "fcntl", seccomp.Arg(1, seccomp.EQ, command))
    for command in (termios.FIOCLEX, termios.FIONCLEX):
        calls.add_rule(seccomp.ALLOW, "ioctl", seccomp.Arg(1, seccomp.EQ, command))
    calls.add_rule(seccomp.ALLOW, "prlimit64", seccomp.Arg(2, seccomp.EQ, 0))  # to read a limit, and not to set one
    calls.add_rule(seccomp.ALLOW, "clone", seccomp.Arg(0, seccomp.MASKED_EQ, _CLONE_THREAD, _CLONE_THREAD))
    calls.add_rule(seccomp.ERRNO(errno.ENOSYS), "clone3")  # a filter cannot read its flags; libc then uses clone
    files.apply()
    calls.load()


def set_limits(seconds: int, file_bytes: int) -> None:
    """The parent watches the process. These limits hold even if the parent has died."""
    if sys.platform != "win32":
        import resource

        limits = {resource.RLIMIT_CPU: seconds, resource.RLIMIT_FSIZE: file_bytes, resource.RLIMIT_CORE: 0}
        for kind, most in limits.items():
            resource.setrlimit(kind, (most, most))


def prepare_libraries() -> None:
    """Tables print whole, and chance gives the same result each time."""
    import numpy as np
    import pandas as pd

    random.seed(0)
    np.random.seed(0)
    if np.lib.NumpyVersion(np.__version__) >= "2.0.0":
        np.set_printoptions(legacy="1.25")  # 0.5, and not np.float64(0.5)
    pd.set_option("display.max_columns", 60, "display.width", 200, "display.max_rows", 200)


def execute(imports: str, code: str, names: dict[str, Any]) -> None:
    """Run the code as a notebook would, which shows the value of a last expression."""
    exec(imports, names)
    tree = ast.parse(code, _FILE_NAME)
    last = tree.body[-1] if tree.body else None
    if isinstance(last, ast.Expr):
        tree.body.pop()
    exec(compile(tree, _FILE_NAME, "exec"), names)
    if isinstance(last, ast.Expr):
        value = eval(compile(ast.Expression(last.value), _FILE_NAME, "eval"), names)
        first = value[0] if isinstance(value, list) and value else value
        if value is not None and not type(first).__module__.startswith("matplotlib"):
            print(value)


def described(error: BaseException) -> str:
    """The error, with the line of the code at which it came."""
    lines = [frame.lineno for frame in traceback.extract_tb(error.__traceback__) if frame.filename == _FILE_NAME]
    return f"{type(error).__name__}: {error}" + (f" (line {lines[-1]})" if lines else "")


def figures() -> list[str]:
    """The figures that matplotlib has open, as PNG in base 64."""
    if (pyplot := sys.modules.get("matplotlib.pyplot")) is None:
        return []
    drawn = [figure for figure in map(pyplot.figure, pyplot.get_fignums()) if figure.axes]
    if len(drawn) > _MOST_FIGURES:
        warnings.warn(f"Only the first {_MOST_FIGURES} of {len(drawn)} figures are shown.", stacklevel=1)
    pictures = []
    for figure in drawn[:_MOST_FIGURES]:
        file, dpi = io.BytesIO(), min(110, _LONGEST_EDGE_PIXELS / max(figure.get_size_inches()))
        figure.savefig(file, format="png", dpi=dpi, bbox_inches="tight", facecolor="white")
        pictures.append(base64.b64encode(file.getvalue()).decode())
    return pictures


def main() -> None:
    settings = pickle.load(sys.stdin.buffer)
    set_limits(settings["seconds"], settings["file_bytes"])
    if settings["confine"] and sys.platform == "linux":
        confine_on_linux(settings["readable"])  # before any library starts a thread, which would stay free
    prepare_libraries()
    imports, code, frames = pickle.load(sys.stdin.buffer)
    with os.fdopen(os.dup(2), "w", encoding="utf-8") as report_file:
        os.dup2(os.open(os.devnull, os.O_WRONLY), 2)
        report: dict[str, Any] = {}
        with warnings.catch_warnings(record=True) as caught:
            warnings.simplefilter("default")
            for about_the_code in (DeprecationWarning, PendingDeprecationWarning, FutureWarning, ResourceWarning):
                warnings.simplefilter("ignore", about_the_code)
            warnings.filterwarnings("ignore", ".*(non-interactive|joblib|physical cores)")
            try:
                execute(imports, code, {"__name__": "__main__", **frames})
                report["figures"] = figures()
            except BaseException as error:
                if not (isinstance(error, SystemExit) and not error.code):
                    report["error"] = described(error)
        report["warnings"] = [str(warning.message) for warning in caught]
        json.dump(report, report_file)
    os._exit(0)  # without waiting for any thread that the code left


if __name__ == "__main__":
    main()
