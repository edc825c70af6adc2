"""Ask word problems of the team that the boss designs, and of one plain call to the same model.

python -m benchmarks.word_problems TEST.jsonl ANSWERS.json [--skip 24] [--count 12] [--model local/3b]

TEST.jsonl is GSM8K's (Cobbe and others, 2021; MIT). The problems are drawn with a fixed seed. An answer is right when
the expected number is in its last line that has one. A stopped run resumes from ANSWERS.json.
"""

from __future__ import annotations

import argparse
import json
import random
import re
from pathlib import Path

from .embedded_quality import CONTENDERS, answer


def is_right(text: str, expected: float) -> bool:
    ending = [line for line in text.splitlines() if re.search(r"\d", line)][-1:]
    return any(float(number) == expected for number in re.findall(r"\d+(?:\.\d+)?", "".join(ending).replace(",", "")))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("problems", type=Path)
    parser.add_argument("file", type=Path)
    parser.add_argument("--skip", type=int, default=24, help="the first 24 were used to develop the prompt")
    parser.add_argument("--count", type=int, default=12)
    parser.add_argument("--model", default="local/3b")
    options = parser.parse_args()
    problems = [json.loads(line) for line in options.problems.read_text(encoding="utf-8").splitlines()]
    random.Random(0).shuffle(problems)
    kept = json.loads(options.file.read_text(encoding="utf-8")) if options.file.exists() else {}
    right = dict.fromkeys(CONTENDERS, 0)
    for problem in problems[options.skip : options.skip + options.count]:
        expected = float(problem["answer"].rpartition("####")[2].replace(",", ""))
        for contender in CONTENDERS:
            if (key := f"{options.model}, {contender}: {problem['question']}") not in kept:
                kept[key] = answer(options.model, contender, problem["question"]).text
                options.file.write_text(json.dumps(kept, indent=1), encoding="utf-8")
            right[contender] += is_right(kept[key], expected)
    print("; ".join(f"{contender}: {count} of {options.count}" for contender, count in right.items()))


if __name__ == "__main__":
    main()
