"""How many wrong values `map(verify=True)` names, and how many right ones, beside a search for the value as it is.

    python -m benchmarks.extraction [--seed N] [--count N] [--keep FOLDER] [--sroie FOLDER]

It needs LibreOffice's `soffice`. The model is a script that gives the planted answer, also at its second try.
`--sroie` is the `data` folder of ICDAR 2019 SROIE, with `box` and `key`: receipts that people typed out and labelled.
"""

import argparse
import copy
import json
import re
import tempfile
from collections import Counter, defaultdict
from datetime import date, timedelta
from pathlib import Path
from random import Random

import pandas as pd
from pydantic import BaseModel

from autoswarm_nb.core import Agent, Team
from autoswarm_nb.core.data.files import read_as_text
from autoswarm_nb.testing import FakeModel
from benchmarks.extraction_documents import GOODS, NAMES, made

SWAPPED = "the buyer and the supplier swapped"


class Item(BaseModel):
    name: str
    quantity: int
    amount: float


class Invoice(BaseModel):
    supplier: str
    buyer: str
    address: str
    number: str
    issued: date
    due_date: date
    items: list[Item]
    subtotal: float
    total: float


def misread(text, random):
    at = random.choice([found.start() for found in re.finditer(r"\d", text)])
    return text[:at] + random.choice("0123456789".replace(text[at], "")) + text[at + 1 :]


def absent(right, random):
    """Mistakes whose value the document does not state, unless by chance: each one's field and wrong value."""
    total, issued, row = right["total"], right["issued"], random.randrange(len(right["items"]))
    unsold = [name for name in GOODS if name not in str(right)]
    return {
        "a misread digit": (f"items[{row}].amount", float(misread(f"{right['items'][row]['amount']:.2f}", random))),
        "a sum done in the head": ("total", round(total + random.choice([-10, -1, 0.1, 100]), 2)),
        "a lost decimal mark": ("total", round(total * random.choice([100, 0.001]), 5)),
        "a rounded amount": ("subtotal", round(right["subtotal"])),
        "day and month swapped": (
            "issued",
            issued.replace(month=issued.day, day=issued.month) if issued.day < 13 else issued,
        ),
        "a guessed date": ("due_date", right["due_date"] + timedelta(random.choice([-365, -1, 1, 30]))),
        "a garbled number": ("number", random.choice([misread(right["number"], random), right["number"][:-1]])),
        "an invented name": ("supplier", f"{random.choice([name for name in NAMES if name not in str(right)])} Ltd."),
        "a wrong house number or postcode": ("address", misread(right["address"], random)),
        "an invented item": (f"items[{row}].name", random.choice(unsold)),
    }


def elsewhere(right, random):
    """Mistakes whose value the document states, of something else."""
    items, row = right["items"], random.randrange(len(right["items"]))
    return {
        "the subtotal as the total": ("total", right["subtotal"]),
        "the tax as the subtotal": ("subtotal", round(right["total"] - right["subtotal"], 2)),
        "the invoice's date as the due date": ("due_date", right["issued"]),
        "the buyer as the supplier": ("supplier", right["buyer"]),
        SWAPPED: ("supplier", right["buyer"]),
        "a neighbouring item's amount": (f"items[{row}].amount", items[row - 1]["amount"]),
        "the unit price as the amount": (
            f"items[{row}].amount",
            round(items[row]["amount"] / items[row]["quantity"], 2),
        ),
    }


def values_of(answer):
    values = {name: value for name, value in answer.items() if name != "items"}
    items = enumerate(answer.get("items", ()))
    return values | {f"items[{row}].{name}": value for row, item in items for name, value in item.items()}


def planted(right, mistakes, done):
    """The answer with one mistake, of the kind that has been planted least and is one here."""
    real = {kind: (path, value) for kind, (path, value) in mistakes.items() if values_of(right)[path] != value}
    done[kind := min(real, key=done.__getitem__)] += 1
    path, value = real[kind]
    answer = copy.deepcopy(right)
    if found := re.fullmatch(r"items\[(\d)]\.(\w+)", path):
        answer["items"][int(found[1])][found[2]] = value
    else:
        answer[path] = value
    if kind == SWAPPED:
        answer["buyer"] = right["supplier"]
    return kind, path, answer


def verified(documents, answers, schema):
    def reply(request):
        return json.dumps(answers[int(re.search(r"Row (\d+):", str(request.messages))[1])], default=str)

    rows = pd.DataFrame({"row": range(len(answers)), "text": documents})
    with FakeModel(reply):
        frame = Team([Agent("Clerk")]).map(rows, "Row {row}: {text}", schema=schema, verify=True)
    assert frame["error"].isna().all(), frame["error"].dropna()
    return list(frame["unverified"])


def is_absent_as_typed(value, text):
    """The baseline."""
    return " ".join(str(value).casefold().split()) not in " ".join(text.casefold().split())


def report(what, outcomes):
    ours, baseline = (sum(column) for column in zip(*outcomes, strict=True))
    count = len(outcomes)
    print(f"| {what} | {count:,} | {ours / count:.1%} | {baseline / count:.1%} |", flush=True)


def right_values(what, documents, texts, rights, schema):
    outcomes = []
    for document, text, right, named in zip(documents, texts, rights, verified(documents, rights, schema), strict=True):
        outcomes += [(path in named, is_absent_as_typed(value, text)) for path, value in values_of(right).items()]
        for path in named if arguments.show else ():
            print("  named:", getattr(document, "name", ""), path, values_of(right)[path])
    report(what, outcomes)


def wrong_values(what, documents, texts, rights, mistakes, random):
    done = Counter()
    kinds, paths, answers = zip(*(planted(right, mistakes(right, random), done) for right in rights), strict=True)
    outcomes = [
        (path in named, is_absent_as_typed(values_of(answer)[path], text))
        for path, answer, text, named in zip(paths, answers, texts, verified(documents, answers, Invoice), strict=True)
    ]
    report(what, outcomes)
    for kind in done:
        report(f"- {kind}", [outcome for outcome, its in zip(outcomes, kinds, strict=True) if its == kind])


def receipts(folder):
    keys = sorted((folder / "key").glob("*.json"))
    boxes = ((folder / "box" / f"{key.stem}.csv").read_text("utf-8", "replace").splitlines() for key in keys)
    texts = ["\n".join(line.split(",", 8)[-1] for line in lines) for lines in boxes]
    rights = [defaultdict(str, json.loads(key.read_text("utf-8"))) for key in keys]
    for fields in (["date", "total"], ["company", "address"]):
        chosen = [{name: right[name] for name in fields if right[name]} for right in rights]
        right_values(f"SROIE's {' and '.join(fields)}", texts, texts, chosen, dict[str, str])


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--seed", type=int, default=1)
    parser.add_argument("--count", type=int, default=200)
    parser.add_argument("--keep", type=Path, help="a folder for this seed's documents, which a second run reuses")
    parser.add_argument("--sroie", type=Path)
    parser.add_argument("--show", action="store_true", help="list the right values that are named")
    arguments = parser.parse_args()
    print("| Values | Count | Named by verify | Not in the text as typed |\n|---|---|---|---|")
    with tempfile.TemporaryDirectory() as scratch:
        random = Random(arguments.seed)
        documents, rights = zip(*made(arguments.keep or Path(scratch), arguments.count, random).items(), strict=True)
        texts = list(map(read_as_text, documents))
        right_values("Right", documents, texts, rights, Invoice)
        wrong_values("Wrong, and not in the document", documents, texts, rights, absent, random)
        wrong_values("Wrong, and elsewhere in the document", documents, texts, rights, elsewhere, random)
    if arguments.sroie:
        receipts(arguments.sroie)
