"""A labelled table as `--map --expected` returns it, and a person who knows the truth."""

import numpy as np
import pandas as pd

from autoswarm_nb.core.checking.sitting import Sitting
from autoswarm_nb.core.checking.table import ReviewTable

TOPICS = ["account", "billing", "delivery"]


def truth_of(text):
    return TOPICS[int(text.split()[-1]) % 3]


def labelled(rows=200, given=0):
    """Every fifth answer is "billing" whatever the truth, with a low confidence."""
    numbers = np.arange(rows)
    texts = [f"Ticket {number}" for number in numbers]
    is_given, is_unsure = numbers < given, (numbers % 5 == 0) & (numbers >= given)
    columns = {
        "text": texts,
        "topic": np.where(is_unsure, "billing", [truth_of(text) for text in texts]),
        "answered_by": np.where(is_given, "given", "Sorter"),
        "confidence": np.where(is_given, np.nan, np.where(is_unsure, 0.3 + numbers / (10 * rows), 0.95)),
        "error": pd.array([None] * rows, dtype="string"),
    }
    return pd.DataFrame(columns, index=numbers + 1000)


def sitting_on(frame, column=None):
    return Sitting(ReviewTable(frame, column))


def check(sitting, queue, count):
    sitting.turn_to(queue)
    for _ in range(count):
        sitting.answer({"topic": truth_of(sitting.table.text(sitting.position))})
    return sitting


def texts_of(frame, reviewed_as):
    return set(frame.text[frame.reviewed_as == reviewed_as])
