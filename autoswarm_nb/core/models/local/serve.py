"""The child program that runs llama.cpp's server. It prints the server's address once the model is loaded."""

from __future__ import annotations

import threading
from pathlib import Path

import xllamacpp

from .child import take_orders
from .machine import usable_cores

_ERRORS_ONLY = 1


def settings(path: Path, key: str, window: int) -> xllamacpp.CommonParams:
    params = xllamacpp.CommonParams()
    params.model.path = str(path)
    params.hostnames = ["127.0.0.1"]
    params.api_keys = [key]
    params.ui = False
    params.endpoint_slots = False
    params.endpoint_metrics = True
    params.verbosity = _ERRORS_ONLY
    params.warmup = params.fit_params = False
    params.n_ctx = window
    params.cpuparams.n_threads = params.cpuparams_batch.n_threads = usable_cores()
    # On a CPU, several slots finish a set of calls no sooner than one does, and each call's text comes later.
    params.n_parallel = 1
    # A cancelled call is noticed between batches, so a batch should be brief.
    params.n_batch = params.n_ubatch = 128
    # Prompts that left the slot wait here, so that agents who take turns each keep their prefix.
    params.cache_ram_mib = min(1024, path.stat().st_size >> 20)
    return params


def main() -> None:
    orders = take_orders()
    server = xllamacpp.Server(settings(Path(orders["path"]), orders["key"], orders["window"]))
    print(server.listening_address, flush=True)
    threading.Event().wait()


if __name__ == "__main__":
    main()
