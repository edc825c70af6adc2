"""A mock's side of a pack."""

import json
import re

from tests.core.bulk.helpers import task_of


def rows_of(request):
    """The rows of a pack by their ids. Empty for a row that is asked alone."""
    text = request.messages[-1]["content"]
    return {id_: json.loads(line) for id_, line in re.findall(r'^(\d{3}) (["{].*)$', text, re.MULTILINE)}


def answering(answer, spoil=lambda answers, rows: answers):
    """A model that gives `answer(text)` for each row, in the form that is asked for. `spoil` changes a pack's reply."""

    def reply(request):
        if not (rows := rows_of(request)):
            said = answer(task_of(request))
            return {next(iter(request.schema["properties"])): said} if request.schema else said
        answers = {id_: answer(row) for id_, row in rows.items()}
        if "rows" in request.schema["properties"]:
            answers = {"rows": [{"id": int(id_), "answer": said} for id_, said in answers.items()]}
        return spoil(answers, rows)

    return reply


def sizes(model):
    """How many rows each request held, with 0 for a row alone."""
    return sorted((len(rows_of(request)) for request in model.requests), reverse=True)
