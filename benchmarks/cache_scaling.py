"""The reply cache as it grows, beside the same replies as a file each.

    python -m benchmarks.cache_scaling [--replies 1000000]

A file each is measured at 20,000 replies only. Times are CPU times, with the files in the system's own cache.
"""

import argparse
import random
import tempfile
import time
from hashlib import sha256
from pathlib import Path
from unittest import mock

from autoswarm_nb.core.base.usage import Usage
from autoswarm_nb.core.models.protocol import Reply
from autoswarm_nb.core.models.wrappers import reply_files
from autoswarm_nb.core.models.wrappers.cache import Store

SMALL, READS = 20_000, 5_000
REPLY = Reply('{"answer": "card_payment_not_recognised"}', "", (), "stop", Usage(1, 180, 12, 0.00063))


def key(number):
    return sha256(str(number).encode()).hexdigest()[:32]


def measure(label, count):
    with tempfile.TemporaryDirectory() as folder:
        store, began = Store(Path(folder)), time.process_time()
        for number in range(count):
            store.write(key(number), REPLY, model="openai/gpt-5.4", place="0", edition=1)
        written = time.process_time()
        for number in random.Random(0).choices(range(count), k=READS):
            assert store.read(key(number)).text == REPLY.text
        write, read = (written - began) / count, (time.process_time() - written) / READS
        files = [path.stat() for path in store.directory.rglob("*.*")]
        on_disk = sum(512 * file.st_blocks for file in files)
        size = f"{count:,} | {len(files):,} | {on_disk / 1e6:,.0f} MB"
        print(f"| {label} | {size} | {1e3 * write:.2f} ms | {1e3 * read:.2f} ms |")


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--replies", type=int, default=1_000_000)
    largest = parser.parse_args().replies
    print("| Layout | Replies | Files | On disk | A write | A read |\n|---|---|---|---|---|---|")
    with (
        mock.patch.object(reply_files, "MOST_SINGLE_FILES", 2 * SMALL),
        mock.patch.object(reply_files, "_WRITES_BETWEEN_COUNTS", 2 * SMALL),
    ):
        measure("a file each", SMALL)
    for count in (SMALL, largest):
        measure("the cache", count)


if __name__ == "__main__":
    main()
