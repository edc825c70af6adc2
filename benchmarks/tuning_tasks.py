"""Three kinds of labelled task for the tuning benchmarks. The orders and the sums are generated from a seed."""

import random
from dataclasses import dataclass
from typing import Any, Literal

import pandas as pd
from pydantic import BaseModel, create_model


@dataclass(frozen=True)
class Task:
    brief: str
    """What the boss is asked to design for."""
    rows: pd.DataFrame
    template: str
    expected: Any
    schema: Any


def tickets(path):
    rows = pd.read_csv(path)
    categories = sorted(rows.category.unique())
    listed = ", ".join(categories)
    return Task(
        f"Label a bank customer's support message with one category: {listed}.",
        rows,
        f"Which category fits this bank customer's message? Categories: {listed}.\nMessage: {{text}}",
        "category",
        create_model("Label", category=Literal[tuple(categories)]),
    )


class Order(BaseModel):
    city: str
    quantity: int


_CITIES = ["Leeds", "Lyon", "Porto", "Graz", "Ghent", "Turin", "Malmo", "Krakow", "Bilbao", "Cork", "Basel", "Split"]
_GOODS = ["chairs", "lamps", "kettles", "helmets", "notebooks", "cables", "mugs", "tents"]
_PLAIN_ORDERS = [
    "Please send {n} {goods} to {city}.",
    "We need {n} {goods} at our shop in {city} next week.",
    "Order for the {city} office: {n} {goods}.",
    "Could you deliver {n} {goods} to us in {city}? Thanks.",
    "{city} branch here. We would like {n} {goods}.",
    "New order: {goods}, {n} pieces, going to {city}.",
]
_TANGLED_ORDERS = [
    "We have left {other}. Please send the {n} {goods} to {city}.",
    "I asked for {m} {goods} for {city}, but make it {n}.",
    "Invoice {m} goes to {other}, but deliver the {n} {goods} to {city}.",
    "Last time {other} took {m} {goods}. This time send {n} to {city}.",
]


def orders(count, seed):
    """About a third of the mails also hold a city or a number that is not the order's."""
    chance, rows = random.Random(seed), []
    for _ in range(count):
        (city, other), (n, m) = chance.sample(_CITIES, 2), chance.sample(range(2, 90), 2)
        form = chance.choice(_TANGLED_ORDERS if chance.random() < 0.35 else _PLAIN_ORDERS)
        text = form.format(city=city, other=other, n=n, m=m, goods=chance.choice(_GOODS))
        rows.append({"text": text, "city": city, "quantity": n})
    template = "Give the delivery city and the quantity ordered.\nMail: {text}"
    brief = "Extract the delivery city and the quantity ordered from a customer's mail."
    return Task(brief, pd.DataFrame(rows), template, ["city", "quantity"], Order)


_SUMS = [
    ("A shop has {a} {goods} and gets {b} more. How many has it now?", lambda a, b, c: a + b),
    ("A depot holds {a} {goods} and ships {b}. How many are left?", lambda a, b, c: a - b),
    ("Each box holds {b} {goods}. How many are in {c} boxes?", lambda a, b, c: b * c),
    ("A shop has {a} {goods}, sells {b} and then gets {c} back. How many has it now?", lambda a, b, c: a - b + c),
    ("We have {a} {goods} and buy {c} packs of {b}. How many do we have now?", lambda a, b, c: a + b * c),
]


def sums(count, seed):
    chance, rows = random.Random(seed), []
    for _ in range(count):
        (form, solve), a, b, c = (
            chance.choice(_SUMS),
            chance.randint(20, 60),
            chance.randint(3, 15),
            chance.randint(2, 9),
        )
        rows.append({"text": form.format(a=a, b=b, c=c, goods=chance.choice(_GOODS)), "result": solve(a, b, c)})
    return Task("Solve a short word problem in arithmetic.", pd.DataFrame(rows), "Solve: {text}", "result", int)
