"""Measures this package and its peers against one loopback server, in one run, and prints ratios.

python -m benchmarks.peers            first installs each peer that is missing into a venv of its own
python -m benchmarks.peers --smoke    our side alone, too briefly to mean anything
"""

import argparse
import compileall
import json
import os
import subprocess
import sys
import tempfile
import urllib.request
from contextlib import contextmanager
from pathlib import Path
from statistics import median

from platformdirs import user_cache_path

ROOT = Path(__file__).parents[1]
QUIET = {
    "SWARMS_TELEMETRY_ON": "false",
    "LANGSMITH_TRACING": "false",
    "AUTOGEN_DISABLE_RUNTIME_TRACING": "true",
    "OPENAI_AGENTS_DISABLE_TRACING": "true",
    "LITELLM_LOCAL_MODEL_COST_MAP": "True",
}
PEERS = {
    "LangGraph": ["langgraph", "langchain-openai"],
    "AutoGen": ["autogen-agentchat", "autogen-ext[openai]"],
    "pydantic-ai": ["pydantic-ai-slim[openai]"],
    "openai-agents": ["openai-agents"],
    "swarms": ["swarms"],
}
PATIENCE_SECONDS = 60
OURS, OURS_OWN, OURS_LITELLM = "ours, gpt-5.4", "ours, own server", "ours, litellm"
QUICK = [OURS, OURS_OWN, "aiohttp"]
CHAIN, FAN_64, FAN_256 = "Chain of 10 at 0 ms: ms a call", *(f"{n} parallel at 500 ms: wall / ideal" for n in (64, 256))
IMPORT, FIRST, MEMORY = "Import, s", "Import to first reply, s", "Memory after the first reply, MiB"
DESIGNS = "batch_run of 20 designs at 500 ms, s"
TARGETS = [
    (CHAIN, OURS, "aiohttp", 1.4),
    (FAN_64, OURS, "aiohttp", 1.1),
    (FAN_256, OURS, "aiohttp", 1.2),
    (IMPORT, OURS, "aiohttp", 1.5),
    (FIRST, OURS, "best peer", 0.4),
    (MEMORY, OURS, "best peer", 0.75),
    (DESIGNS, OURS, "swarms", 0.1),
    (CHAIN, OURS_OWN, "aiohttp", 1.4),
    *((row, OURS_LITELLM, "litellm", 1.15) for row in (CHAIN, FAN_64, FAN_256)),
]


@contextmanager
def fast_server():
    with subprocess.Popen([sys.executable, "-m", "benchmarks.fast_server"], cwd=ROOT, stdout=subprocess.PIPE) as server:
        try:
            yield server.stdout.readline().decode().strip()
        finally:
            server.kill()


def stats(server):
    with urllib.request.build_opener(urllib.request.ProxyHandler({})).open(f"{server}/stats") as response:
        return json.load(response)


def installed(name, venvs):
    """The Python of the peer's venv."""
    python = venvs / name / "bin" / "python"
    package = PEERS[name][0].partition("[")[0]
    version = [python, "-c", f"import importlib.metadata as m; print({name!r}, m.version({package!r}))"]
    if not python.exists() or subprocess.run(version).returncode:
        subprocess.run([sys.executable, "-m", "venv", venvs / name], check=True)
        subprocess.run([python, "-m", "pip", "install", "--quiet", *PEERS[name]], check=True)
        subprocess.run(version, check=True)
    return python


def measure(name, python, server, job, delay, n, repeats):
    module = "with_autoswarm" if name.startswith("ours") else f"with_{name.lower().replace('-', '_')}"
    env = os.environ | QUIET | {"PYTHONPATH": str(ROOT), "OUR_ROUTE": name.removeprefix("ours, ")}
    stats(server)
    with tempfile.TemporaryDirectory() as scratch:
        result = Path(scratch, "result.json")
        arguments = [module, result, job, f"{server}/{delay}/v1", str(n), str(repeats)]
        command = [python, "-m", "benchmarks.contenders", *arguments]
        try:
            done = subprocess.run(command, cwd=scratch, env=env, capture_output=True, timeout=PATIENCE_SECONDS)
        except subprocess.TimeoutExpired:
            if name not in PEERS:
                raise
            print(f"{name} did not finish {job} of {n} in {PATIENCE_SECONDS} s.", flush=True)
            return {"seconds": [float("nan")]}
        if done.returncode:
            sys.exit(f"{name} failed at {job}: {done.stderr.decode().strip().splitlines()[-1]}")
        if (calls := stats(server)["calls"]) != n * (repeats + 1):
            sys.exit(f"{name} made {calls} calls in {job}, not {n * (repeats + 1)}.")
        return json.loads(result.read_text(encoding="utf-8"))


def one_round(name, python, server, repeats):
    def seconds(job, delay, n, repeats):
        return median(measure(name, python, server, job, delay, n, repeats)["seconds"])

    start = measure(name, python, server, "chain", 0, 1, 0)
    row = {
        CHAIN: seconds("chain", 0, 10, (50 if name in QUICK else 10) * repeats) * 100,
        FAN_64: seconds("fan", 500, 64, repeats) / 0.5,
        FAN_256: seconds("fan", 500, 256, repeats) / 0.5,
        IMPORT: start["import"],
        FIRST: start["first"],
        MEMORY: start["memory"],
    }
    if name.startswith("ours") or name == "swarms":
        row[DESIGNS] = seconds("designs", 500, 20, 1)
    return row


def report(results):
    print("\n| |", " | ".join(results), "|\n|---|" + "---|" * len(results))
    for row in results[OURS]:
        print(f"| {row} |", " | ".join(f"{r[row]:.3g}" if row in r else "" for r in results.values()), "|")
    print("\n| Ratio | Measured | Target | |\n|---|---|---|---|")
    for row, ours, other, target in TARGETS:
        against = [results[name][row] for name in (PEERS if other == "best peer" else [other]) if name in results]
        if against and ours in results:
            ratio = results[ours][row] / min(against)
            label = f"{row.replace(':', ',').partition(',')[0]}: {ours} / {other}"
            print(f"| {label} | {ratio:.2f} | {target} | {'met' if ratio <= target else 'MISSED'} |")


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("--smoke", action="store_true")
    parser.add_argument("--rounds", type=int, default=3)
    parser.add_argument("--venvs", type=Path, default=user_cache_path("autoswarm_nb") / "benchmark-venvs")
    options = parser.parse_args()
    pythons = dict.fromkeys([OURS, "aiohttp"] if options.smoke else [*QUICK, OURS_LITELLM, "litellm"], sys.executable)
    if not options.smoke:
        pythons |= {name: installed(name, options.venvs.absolute()) for name in PEERS}
    compileall.compile_dir(ROOT / "autoswarm_nb", quiet=1)  # as pip does for every installed package
    rounds = {name: [] for name in pythons}
    with fast_server() as server:
        # Rounds take the libraries in turn, so that a slow spell falls on them all. The slow ones get only one.
        for number in range(1 if options.smoke else options.rounds):
            for name, python in pythons.items():
                if name in QUICK or number == 0:
                    rounds[name].append(one_round(name, python, server, 1 if options.smoke else 3))
    report({name: {row: median(r[row] for r in done) for row in done[0]} for name, done in rounds.items()})


if __name__ == "__main__":
    main()
