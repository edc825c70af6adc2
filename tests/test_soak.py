import subprocess
import sys
from pathlib import Path


def test_a_short_soak():
    # In a process of its own, so that other tests' tasks and sockets are not counted.
    script = "from benchmarks.soak import soak; r = soak(70); print(r['outcomes']['answered'], r['faulted'])"
    done = subprocess.run([sys.executable, "-c", script], cwd=Path(__file__).parents[1], capture_output=True, text=True)
    assert (done.returncode, done.stderr) == (0, "")
    answered, faulted = map(int, done.stdout.split())
    assert answered > 20
    assert faulted > 40
