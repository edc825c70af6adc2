"""Times one library in this fresh process. Arguments: MODULE RESULT_FILE JOB URL N REPEATS."""

import importlib
import json
import os
import sys
import time


def loopback_only(event, arguments):
    if event == "socket.getaddrinfo" and arguments[0] not in ("127.0.0.1", b"127.0.0.1"):
        raise OSError(f"The benchmark contacts only its own server, not {arguments[0]!r}")


def timed(function):
    began = time.perf_counter()
    function()
    return time.perf_counter() - began


def resident_mib():
    with os.popen(f"ps -o rss= -p {os.getpid()}") as output:
        return int(output.read()) / 1024


sys.addaudithook(loopback_only)
module, result_file, job, url, n, repeats = sys.argv[1:]
began = time.perf_counter()
library = importlib.import_module(f"{__package__}.{module}")
imported = time.perf_counter() - began
getattr(library, job)(url, int(n))()
result = {"import": imported, "first": time.perf_counter() - began, "memory": resident_mib()}
# Built anew each time and outside the clock, since some libraries' agents remember earlier runs.
result["seconds"] = [timed(getattr(library, job)(url, int(n))) for _ in range(int(repeats))]
with open(result_file, "w", encoding="utf-8") as file:  # noqa: PTH123 - importing pathlib here would flatter every import time
    json.dump(result, file)
os._exit(0)
