"""Ask questions of SQLite files, and count the answers that are right, wrong with a warning, and wrong with none.

python -m benchmarks.answers FOLDER ANSWERS.json [--part report] [--model local/3b] [--ask plain default]

FOLDER holds NAME.sqlite files and questions.csv, with the columns part, database, question and answer (rows, as JSON).
Answers that the file lacks are added to it, so a stopped run resumes. Code accepts an answer whose rows are the
expected ones, with any further columns. A judge who reads it can overrule that by setting its `verdict` in the file to
"right" or "wrong": another wording of a thing may be right, and a sentence may contradict its rows.
"""

from __future__ import annotations

import argparse
import csv
import json
import math
import re
import sqlite3
import statistics
import time
from contextlib import closing
from dataclasses import asdict, dataclass, field
from itertools import permutations
from pathlib import Path

import pandas as pd

from autoswarm_nb.core import Agent, AutoSwarmBuilder
from autoswarm_nb.core.analysis.sql.rows import QueryRows
from autoswarm_nb.core.record.steps import Step

CONTENDERS = ("plain", "default")
PLAIN_REQUEST = "Write one SQLite query that answers the question, in a code block."


@dataclass
class Answer:
    model: str
    contender: str
    question: str
    seconds: float = 0
    queries: list[str] = field(default_factory=list)
    rows: list | None = None
    first_rows: list | None = None
    """Of the first analyst in a CrossCheck."""
    text: str | None = None
    doubts: list[str] = field(default_factory=list)
    agreed: bool | None = None
    verdict: str | None = None


def frames_of(file: Path) -> dict[str, pd.DataFrame]:
    with closing(sqlite3.connect(file)) as database:
        names = [name for (name,) in database.execute("SELECT name FROM sqlite_master WHERE type = 'table'")]
        return {name: pd.read_sql(f'SELECT * FROM "{name}"', database) for name in names}


def ask_plainly(answer: Answer, file: Path) -> None:
    """The baseline: the file's own definitions, three common values of each text column, and one repair."""
    with closing(sqlite3.connect(f"file:{file}?mode=ro", uri=True)) as database:
        lines = [sql for (sql,) in database.execute("SELECT sql FROM sqlite_master WHERE type = 'table'")]
        for name, frame in frames_of(file).items():
            for column in frame.select_dtypes(exclude="number"):
                lines.append(f"-- {name}.{column}: {[str(v)[:40] for v in frame[column].value_counts().index[:3]]}")
        prompt = "\n".join([*lines, "", f"Question: {answer.question}", PLAIN_REQUEST])
        settings = {"temperature": 0, "max_tokens": 500, "llm_args": {"stop": ["\n```\n"]}}  # only the query is read
        agent = Agent("Plain", system_prompt="You write SQL.", model_name=answer.model, **settings)
        for _ in range(2):
            reply = str(agent.run(prompt))
            answer.queries.append(
                query := (re.findall(r"```\w*\n(.*?)(?:```|$)", reply, re.DOTALL) or [reply])[0].strip()
            )
            try:
                answer.rows = [list(row) for row in database.execute(query).fetchmany(200)]
                return
            except sqlite3.Error as error:
                prompt += f"\n\nThis query failed with {error}:\n{query}\n{PLAIN_REQUEST}"
        answer.doubts = ["The query failed."]


def ask_the_product(answer: Answer, file: Path, runs: Path) -> None:
    run = AutoSwarmBuilder(model_name=answer.model).design(answer.question, context=frames_of(file)).run()
    calls = [call for step in run.steps for call in step.tool_calls]
    answer.queries = [f"{json.dumps(call.arguments)} -> {(call.error or call.result)[:400]}" for call in calls]
    if (table := run.table) is not None:
        answer.rows = json.loads(table.to_json(orient="values", date_format="iso").replace("T00:00:00.000", ""))
    answer.first_rows = rows_of(run.steps[0])
    answer.text, answer.doubts, answer.agreed = run.answer, [doubt.text for doubt in run.doubts], run.agreed
    runs.mkdir(exist_ok=True)
    run.save(runs / f"{re.sub(r'[^a-z0-9]+', '-', answer.question.lower())[:120]}.json")


def rows_of(step: Step) -> list | None:
    results = [rows for call in step.tool_calls if call.name == "sql" and (rows := call.attachment(QueryRows))]
    return [list(row) for row in results[-1].seen.rows] if results else None


def is_right(answer: Answer, expected: list[list]) -> bool:
    if answer.verdict:
        return answer.verdict == "right"
    if answer.rows is None or len(answer.rows) != len(expected):
        return False
    picks = permutations(range(len(answer.rows[0])), len(expected[0])) if expected else [()]
    return any(_same_rows([[row[at] for at in pick] for row in answer.rows], expected) for pick in picks)


def _same_rows(rows: list[list], expected: list[list]) -> bool:
    for wanted in expected:
        if (twin := next((row for row in rows if all(map(_same_cell, row, wanted))), None)) is None:
            return False
        rows.remove(twin)
    return True


def _same_cell(cell: object, wanted: object) -> bool:
    try:
        return math.isclose(float(cell), float(wanted), rel_tol=1e-3, abs_tol=0.005)
    except (TypeError, ValueError):
        return str(cell).removesuffix(" 00:00:00").casefold() == str(wanted).removesuffix(" 00:00:00").casefold()


def summary(answers: list[Answer], expected: dict[str, list]) -> str:
    right = [answer for answer in answers if is_right(answer, expected[answer.question])]
    wrong = [answer for answer in answers if answer not in right]
    agreed = [answer for answer in answers if answer.agreed]
    parts = [
        f"right {len(right)} of {len(answers)}",
        f"wrong with a warning {sum(bool(answer.doubts) for answer in wrong)}",
        f"wrong with none {sum(not answer.doubts for answer in wrong)}",
        f"right with a needless warning {sum(bool(answer.doubts) for answer in right)}",
        f"median {statistics.median(answer.seconds for answer in answers):.0f} s",
        f"agreed {len(agreed)}, of which wrong {sum(answer in wrong for answer in agreed)}" if agreed else "",
    ]
    return "; ".join(filter(None, parts))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("folder", type=Path)
    parser.add_argument("file", type=Path)
    parser.add_argument("--part", default="report")
    parser.add_argument("--model", default="local/3b")
    parser.add_argument("--ask", nargs="+", choices=CONTENDERS, default=CONTENDERS)
    options = parser.parse_args()
    with (options.folder / "questions.csv").open(encoding="utf-8", newline="") as lines:
        questions = [row for row in csv.DictReader(lines) if row["part"] == options.part]
    expected = {row["question"]: json.loads(row["answer"]) for row in questions}
    kept = json.loads(options.file.read_text(encoding="utf-8")) if options.file.exists() else []
    answers = {(saved["model"], saved["contender"], saved["question"]): Answer(**saved) for saved in kept}
    for contender in options.ask:
        for row in questions:
            if (key := (options.model, contender, row["question"])) in answers:
                continue
            answer, file, began = Answer(*key), options.folder / f"{row['database']}.sqlite", time.perf_counter()
            if contender == "plain":
                ask_plainly(answer, file)
            else:
                ask_the_product(answer, file, options.file.with_suffix(""))
            answer.seconds, answers[key] = time.perf_counter() - began, answer
            options.file.write_text(json.dumps(list(map(asdict, answers.values())), indent=1), encoding="utf-8")
        print(f"{contender}: {summary([answers[options.model, contender, asked] for asked in expected], expected)}")


if __name__ == "__main__":
    main()
