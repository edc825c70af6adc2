"""With 300 tables, how often a request describes all that the question's accepted query reads, and at what size.

python -m benchmarks.many_tables FOLDER [--part report]

FOLDER is that of `benchmarks.answers`. Each of its databases is filled up to 300 with empty tables, which have made-up
names and the columns of the other databases' tables. The baseline takes as many tables, in the order of their names.
"""

from __future__ import annotations

import argparse
import csv
import shutil
import sqlite3
import tempfile
from contextlib import closing
from itertools import cycle, product
from pathlib import Path

import sqlglot

from autoswarm_nb.core.analysis.prepared import prepare
from autoswarm_nb.core.data.load import load
from autoswarm_nb.core.models import tokens
from autoswarm_nb.core.models.profile import CAPABLE

TABLES = 300
AREAS = "audit billing crm depot fleet hr legal media payroll quality risk sales survey tax wiki"
THINGS = (
    "account batch claim contract device event file goal invoice job ledger meter note permit rate route shift task"
)
THINGS += " visit zone"


def filled_up(file: Path, others: list[Path], folder: str) -> Path:
    shapes = cycle(table.columns for other in others for table in load({"other": other}).values())
    names = [f"{area}_{thing}" for area, thing in product(AREAS.split(), THINGS.split())]
    copy = Path(shutil.copyfile(file, Path(folder, file.name)))
    with closing(sqlite3.connect(copy)) as database:
        statements = (
            f"""CREATE TABLE {name} ({", ".join(f'"{column}"' for column in next(shapes))});"""
            for name in names[: TABLES - len(load({"own": file}))]
        )
        database.executescript(f"BEGIN; {' '.join(statements)} COMMIT;")
    return copy


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    parser.add_argument("--part", default="report")
    arguments = parser.parse_args()
    files = sorted(arguments.folder.glob("*.sqlite"))
    with (arguments.folder / "questions.csv").open(encoding="utf-8") as file:
        questions = [row for row in csv.DictReader(file) if row["part"] == arguments.part]
    found, in_order, sizes = 0, 0, []
    with tempfile.TemporaryDirectory() as folder:
        for file in (file for file in files if any(row["database"] == file.stem for row in questions)):
            tables = load({"data": filled_up(file, [other for other in files if other != file], folder)})
            for row in (row for row in questions if row["database"] == file.stem):
                read = sqlglot.parse_one(row["query"], read="postgres").find_all(sqlglot.exp.Table)
                needed = {table.name.lower() for table in read} & {name.lower() for name in tables}
                prepared = prepare(tables, CAPABLE, task=row["question"])
                described = [name.lower() for name, text in prepared.parts.items() if text]
                found += needed <= {*described}
                in_order += needed <= {name.lower() for name in list(tables)[: len(described)]}
                sizes.append(tokens.likely(prepared.text))
    print(f"All needed tables described: {found} of {len(questions)}; by the baseline: {in_order}.")
    print(f"The description had at most {max(sizes):,} tokens.")


if __name__ == "__main__":
    main()
