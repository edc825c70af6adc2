"""A made-up labelling job, and models of known ability that work on it."""

import random
import re
from typing import Literal

import pandas as pd
from pydantic import BaseModel

from autoswarm_nb.testing import FakeModel
from tests.core.bulk.helpers import task_of
from tests.support.scripts import design, example, is_boss

TEMPLATE = "Ticket {text}"
WORDS = {
    "billing": ["invoice", "charged", "refund", "receipt"],
    "delivery": ["parcel", "courier", "tracking", "late"],
    "account": ["password", "login", "profile", "locked"],
}
TOPICS = list(WORDS)
CHEAP = {"input_cost_per_token": 1e-7, "output_cost_per_token": 1e-7}


class Label(BaseModel):
    topic: Literal["billing", "delivery", "account"]


def tickets(count, *, opaque=lambda number: False):
    """Row n is about topic n % 3. The words of an `opaque` row do not tell which."""
    rows = []
    for number in range(count):
        words = random.Random(number).sample(WORDS[TOPICS[number % 3]], 2)
        rows.append(
            {"text": f"n{number} " + ("help" if opaque(number) else " ".join(words)), "topic": TOPICS[number % 3]}
        )
    return pd.DataFrame(rows, index=range(1000, 1000 + count))


def opaque_tickets(count):
    return tickets(count, opaque=lambda number: True)


def number_of(request):
    return int(re.search(r"\bn(\d+)", task_of(request))[1])


def is_rewrite(request):
    return "studying its mistakes" in request.system


def has_examples(request):
    return "Right answer:" in request.prompt


def labeller(knows):
    """`knows(request)` says whether the model gets this row right."""

    def reply(request):
        if is_boss(request):
            return design("Reader", "Sorter")
        if request.schema_name == "Answers":
            return "I can only do one row at a time."
        if is_rewrite(request):
            return "Count in threes."
        if request.schema_name == "TieBreak":
            return example(request.schema)
        topic = TOPICS[(number_of(request) + (not knows(request))) % 3]
        return {"topic": topic} if request.schema else topic

    return reply


def answering(answer):
    """A fake model, faster than a server, that gives `answer(n)` for row n in any design."""

    def reply(request):
        fields = request.schema["properties"] if request.schema else {}
        prompt = str(request.messages[-1]["content"])
        if "agents" in fields:
            return design("Reader", "Sorter")
        if not (number := re.search(r"\bn(\d+)", prompt.rpartition("Task: ")[2])) or "answer" not in fields:
            return "Noted."
        return {"answer": answer(int(number[1]))}

    return FakeModel(reply)
