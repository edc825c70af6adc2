"""Compare llama.cpp's speed under the settings that we ship with its speed when one of them is changed.

python benchmarks/embedded_settings.py [--model local/3b] [OTHER.gguf ...]

Each other file is the same model at another precision, as `convert` writes it.
"""

from __future__ import annotations

import argparse
import multiprocessing
import os
import secrets
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path

from autoswarm_nb.core.models.local import catalog, fetch
from autoswarm_nb.core.models.local.machine import usable_cores
from autoswarm_nb.core.models.local.server import SPIN_TURNS

PROMPT_TOKENS, REPLY_TOKENS = 192, 32


def speeds(path: Path, threads: int | None = None, batch: int | None = None) -> tuple[float, float]:
    """Tokens a second, in prefill and in decode."""
    import xllamacpp

    from autoswarm_nb.core.models.local.serve import settings

    params = settings(path, secrets.token_urlsafe(), catalog.CONTEXT_WINDOW)
    if threads:
        params.cpuparams.n_threads = params.cpuparams_batch.n_threads = threads
    if batch:
        params.n_batch = params.n_ubatch = batch
    request = {"prompt": list(range(1000, 1000 + PROMPT_TOKENS)), "n_predict": REPLY_TOKENS, "ignore_eos": True}
    timings = xllamacpp.Server(params).handle_completions(request)["timings"]
    return timings["prompt_per_second"], timings["predicted_per_second"]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("others", nargs="*", type=Path, metavar="OTHER.gguf")
    parser.add_argument("--model", default="local/3b")
    options = parser.parse_args()
    os.environ.setdefault("GOMP_SPINCOUNT", SPIN_TURNS)
    path, cores = fetch(options.model), usable_cores()
    trials: dict[str, tuple[Path, int | None, int | None]] = {
        "as shipped": (path, None, None),
        **{f"threads: {count}": (path, count, None) for count in (max(cores // 2, 1), cores * 2)},
        **{f"batch: {size}": (path, None, size) for size in (32, 512)},
        **{other.name: (other, None, None) for other in options.others},
        "as shipped, again": (path, None, None),
    }
    shipped = None
    with ProcessPoolExecutor(1, multiprocessing.get_context("spawn"), max_tasks_per_child=1) as pool:
        for name, trial in trials.items():
            prefill, decode = pool.submit(speeds, *trial).result()
            shipped = shipped or (prefill, decode)
            print(
                f"{name:<24} prefill {prefill:5.1f}/s ({prefill / shipped[0]:.2f})"
                f"   decode {decode:5.1f}/s ({decode / shipped[1]:.2f})",
                flush=True,
            )


if __name__ == "__main__":
    main()
