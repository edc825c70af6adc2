"""How fast files are read, against the library that one would otherwise call: python -m benchmarks.files [SCALE]

Times are CPU time, the least of two turns, or of one where a turn takes over 10 s. A SCALE below 1 shrinks the files.
"""

import asyncio
import multiprocessing
import subprocess
import sys
import tempfile
import threading
import time
from concurrent.futures import ProcessPoolExecutor
from functools import partial
from pathlib import Path

import numpy as np
import pandas as pd
import psutil
import pypdfium2
import xlsxwriter
from fpdf import FPDF

from autoswarm_nb.core import Agent, Team
from autoswarm_nb.core.analysis.prepared import prepare
from autoswarm_nb.core.data.load import load
from autoswarm_nb.core.models.profile import CAPABLE
from autoswarm_nb.testing import FakeModel

READERS = {"PIL", "bm25s", "bs4", "chardet", "duckdb", "mammoth", "pandas", "pptx", "pypdfium2", "python_calamine"}
FILE_CHARS = 20_000
random = np.random.default_rng(0)


def seconds(work):
    turns = []
    while len(turns) < 2 and sum(turns) < 10:
        began = time.process_time()
        work()
        turns.append(time.process_time() - began)
    return min(turns)


def report(what, ours, against, theirs, target):
    print(f"| {what} | {ours:.2f} s | {against} | {theirs:.2f} s | {ours / theirs:.2f} | {target} |", flush=True)


def orders(count):
    return pd.DataFrame(
        {
            "id": np.arange(count),
            "day": np.datetime64("2024-01-01") + random.integers(0, 366, count),
            "region": random.choice(["North", "South", "East", "West"], count),
            "customer": [f"Customer {number}" for number in random.integers(0, 50_000, count)],
            "units": random.integers(1, 100, count),
            "price": random.uniform(1, 2_000, count).round(2),
        }
    )


def check_table(path, frame):
    found = load({"t": path})["t"].frame
    assert found.shape == frame.shape
    assert np.isclose(found.iloc[:, -1].sum(), frame.iloc[:, -1].sum())


def csv(folder, what, frame, below=""):
    (path := folder / "table.csv").write_text(frame.to_csv(index=False, lineterminator="\n") + below)
    ours, theirs = seconds(partial(check_table, path, frame)), seconds(partial(pd.read_csv, path))
    report(what, ours, "`pandas.read_csv`", theirs, "3 or less")


def workbook(folder, count):
    frame = orders(count)
    with xlsxwriter.Workbook(path := folder / "book.xlsx", {"default_date_format": "yyyy-mm-dd"}) as book:
        sheet = book.add_worksheet()
        for number, row in enumerate([frame.columns, *frame.itertuples(index=False)]):
            sheet.write_row(number, 0, row)
    ours, theirs = seconds(partial(check_table, path, frame)), seconds(partial(pd.read_excel, path, engine="openpyxl"))
    report(f"A workbook of {count:,} rows", ours, "`pandas.read_excel` with openpyxl", theirs, "below 1")


def pdf(folder, count, tables_every=0):
    """Pages of 500 words, drawn from 20,000 with the frequencies of a language, and some with a table of 40 rows."""
    words = np.array(["".join(random.choice(list("etaoinshrdlu"), random.integers(2, 10))) for _ in range(20_000)])
    shares = 1 / np.arange(1, len(words) + 1)
    document = FPDF()
    document.set_font("helvetica", size=9)
    for page in random.choice(words, (count, 40, 12), p=shares / shares.sum()):
        document.add_page()
        is_table = tables_every and document.page % tables_every == 0
        for number, line in enumerate(page):
            if not is_table:
                document.text(10, 15 + 6 * number, " ".join(line))
                continue
            amounts = [f"{amount:,.2f}" for amount in random.uniform(1, 9_000, 4)]
            for column, cell in enumerate([" ".join(line[:2]), *amounts] if number else line[:5]):
                document.text(10 + 38 * column, 15 + 6 * number, cell)
    document.text(10, 280, "zebra")
    document.output(path := folder / "long.pdf")

    def first_search():
        *_, search, _ = prepare({"it": path}, CAPABLE).tools
        assert f"p. {count}]" in asyncio.run(search("zebra")).text

    def extract():
        with pypdfium2.PdfDocument(path) as opened:
            assert "zebra" in [page.get_textpage().get_text_range() for page in opened][-1]

    what = f"A PDF of {count:,} pages, to the end of its first search"
    what = f"The same with a table on one page in {tables_every}" if tables_every else what
    report(what, seconds(first_search), "its text from `pypdfium2`", seconds(extract), "3 or less")


def mapped(folder, count):
    """CPU time, and the most memory that the map added. The model takes no time."""
    (files := folder / str(count)).mkdir()
    for number in range(count):
        (files / f"{number}.txt").write_text(f"Contract {number}. " + "Rent is due monthly." * (FILE_CHARS // 20))
    process, finished = psutil.Process(), threading.Event()

    async def reply(request):
        model.requests.clear()
        await asyncio.sleep(0)
        return "Rent."

    def watch():
        while not finished.wait(0.01):
            sizes.append(process.memory_info().rss)

    with FakeModel(reply) as model:
        team = Team([Agent("Clerk")])
        team.map(sorted(files.iterdir())[:100], "{text}")
        sizes = [process.memory_info().rss]
        threading.Thread(target=watch).start()
        began = time.process_time()
        result = team.map(files, "{text}")
        spent = time.process_time() - began
        finished.set()
    assert result.answer.notna().sum() == count
    return spent, max(sizes) - sizes[0]


def folders(folder, count):
    with ProcessPoolExecutor(1, multiprocessing.get_context("spawn"), max_tasks_per_child=1) as pool:
        (few, less), (many, more) = pool.map(partial(mapped, folder), [count, 10 * count])
    report(f"`map` over {10 * count:,} files of 20 kB", many, f"{count:,} files", few, "about 10")
    print(
        f"\nThe map adds {less / 1e6:.1f} MB of memory for {count * FILE_CHARS / 1e6:.0f} MB of files, "
        f"and {more / 1e6:.1f} MB for {10 * count * FILE_CHARS / 1e6:.0f} MB."
    )


def imports():
    program = "import sys; from autoswarm_nb import AutoSwarmBuilder, Team; print(*sys.modules)"
    modules = subprocess.run([sys.executable, "-c", program], capture_output=True, text=True, check=True).stdout
    loaded = sorted(READERS.intersection(modules.split()))
    print(f"Importing the package loads {', '.join(loaded) or 'none'} of the readers' libraries.")


def main(scale):
    rows, columns, sheet_rows, pages, files = (round(size * scale) for size in (1e6, 2_000, 200_000, 1_000, 1_000))
    print("| Work | CPU time | Against | CPU time | Ratio | Target |\n|---|---|---|---|---|---|")
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        csv(folder, f"A CSV of {rows:,} rows and 6 columns", orders(rows))
        frame = orders(rows)
        csv(folder, "The same with a row of totals", frame, f",,Total,,,{frame.price.sum():.2f}\n")
        for length in (200, 2_000):
            wide = pd.DataFrame(random.uniform(0, 100, (length, columns)).round(3)).add_prefix("c")
            csv(folder, f"A CSV of {length:,} rows and {columns:,} columns", wide)
        workbook(folder, sheet_rows)
        pdf(folder, pages)
        pdf(folder, pages, tables_every=10)
        folders(folder, files)
    imports()


if __name__ == "__main__":
    main(float(sys.argv[1]) if sys.argv[1:] else 1)
