import copy
import pickle
import warnings
from string import Formatter

import pytest

from autoswarm_nb import Agent, Budget, BudgetExceeded, ModelError, Team
from autoswarm_nb.advice import in_a_cell, in_the_editor, on_the_command_line
from autoswarm_nb.core.base.remedies import Advice, Remedy
from tests.support.scripts import agents
from tests.support.server import Say

FRONT_ENDS = pytest.mark.parametrize("spell", [str, in_a_cell, on_the_command_line, in_the_editor])
VALUES = {"name": "orders", "value": 1, "to": 10, "limit": "tokens", "sheet": "Q1", "model": "local", "column": "a"}


@FRONT_ENDS
@pytest.mark.parametrize("remedy", Remedy)
def test_words_that_only_look_like_a_remedy_stay_as_they_are(spell, remedy):
    words = f"{remedy.value} {Advice(remedy, **VALUES)} {{name}}"
    assert spell(words) == words
    spelled = spell(Advice(words, remedy, words, **VALUES))
    assert spelled == words + spell(Advice(remedy, **VALUES)) + words
    assert not {field for _, field, _, _ in Formatter().parse(spell(Advice(remedy, **VALUES)))} & VALUES.keys()


@pytest.mark.parametrize("carried", [copy.copy, copy.deepcopy, lambda error: pickle.loads(pickle.dumps(error))])
def test_a_remedy_survives_wrapping_and_copying(carried):
    error = ValueError(Advice("Cannot go on: ", BudgetExceeded(Advice(Remedy.RAISE_CALLS, " and retry.", to=10))))
    error.add_note(Advice("Or ", Remedy.SET_CACHE))
    error = carried(error)
    assert str(error) == "Cannot go on: Raise Budget(calls=...) and retry."
    assert in_a_cell(error) == "Cannot go on: Raise --max-calls, as in --max-calls 10, and retry."
    assert on_the_command_line(error.__notes__[0]) == "Or add --cache DIR"


def test_a_models_fault_keeps_its_remedy_through_retries_steps_and_pickling(server):
    server.reply = lambda request: Say("Lower max_concurrency, or check the api_base", status=429)
    team = Team(agents(server, "A", kind=Agent, llm_args={**server.args, "max_retries": 0}))
    with pytest.raises(ModelError) as failure:
        team.run("Hi")
    cause = "A (openai/mock): the rate limit was reached (HTTP 429: Lower max_concurrency, or check the api_base)."
    assert str(failure.value) == f"{cause} Lower max_concurrency, or run again later."
    run = pickle.loads(pickle.dumps(failure.value.run))
    assert in_a_cell(run.error) == in_a_cell(run.steps[0].error) == f"{cause} Run again later."


def test_a_maps_warning_keeps_its_remedy_and_its_frame_holds_plain_text(server):
    server.reply = lambda request: Say("no", status=400)
    with warnings.catch_warnings(record=True) as caught:
        warnings.simplefilter("always")
        frame = Team(agents(server, "A", kind=Agent), budget=Budget(calls=1), max_concurrency=1).map([1, 2], "{n}")
    stopped, failed = (on_the_command_line(warning.message) for warning in caught[-2:])
    assert "Raise --max-calls, as in --max-calls 10," in stopped
    assert "Check any --llm-arg" in failed
    assert "Check the LLM arguments" in frame.error[0]
    assert {type(error) for error in frame.error} == {str}
