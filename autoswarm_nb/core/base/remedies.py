"""What a message tells its reader to do, as data, so that Python, a cell and the command can each spell it."""

from collections.abc import Mapping
from enum import Enum, unique
from typing import Self


@unique
class Remedy(Enum):
    """Each value is the spelling for Python. The other front ends have theirs in `autoswarm_nb.advice`."""

    MODEL = 'model_name="{model}"'
    API_BASE = "api_base"
    MAX_AGENTS = "max_agents"
    AGENT_NAME = "agent_name"
    TEMPERATURE = "temperature"
    LLM_ARGS = "the LLM arguments"
    KEY_IS = "llm_args are"
    SET_LLM_ARG = "add {name}={value!r} to the LLM arguments"
    RAISE_CALLS = "Raise Budget(calls=...)"
    RAISE_USD = "Raise Budget(usd=...)"
    RAISE_BUDGET = "Raise Budget({limit}=...)"
    CAP_OR_PRICE = (
        "Cap calls or tokens instead, or give input_cost_per_token and output_cost_per_token among the LLM arguments"
    )
    CHANGE_MAX_TOKENS = "max_tokens"
    RAISE_TIMEOUT = 'raise "timeout" in the LLM arguments'
    GIVE_WINDOW = "context_window among the LLM arguments"
    SLOW_DOWN = "Lower max_concurrency, or run again later"
    GIVE_KEY = "Give api_key in the LLM arguments"
    CHECK_KEY = "Check the api_key in the LLM arguments"
    GIVE_DATA = "Pass it as context={{{name!r}: ...}}"
    GIVE_TABLES = "Pass tables as context"
    GIVE_TOOL = "Load it with the function or its server, as in tools=[{name}]"
    GIVE_PYTHON = "Load it with tools=[Python()], which lets it run code"
    CHOOSE_SHEET = "Choose one with pandas.read_excel(path, sheet_name={sheet!r}, engine='calamine')"
    LOAD_AS_TEAM = "Use Team.load"
    LOAD_AS_RUN = "Use Run.load(path).team"
    NAME_COLUMN = "review(frame, {column!r})"
    WITH_CACHE = "with a cache"
    SET_CACHE = "set team.cache = True"
    FIND_STEPS = "are in this error's `run`"
    FIND_RESULTS = "this error's `results`"


class Advice(str):
    """A message in Python's spelling that remembers which of its parts are remedies. `values` fill those in.

    It is a `str` so that exceptions, their notes, warnings and events carry it as they are. An f-string keeps only
    the text, so wrap one message in another with `Advice("Cannot load it: ", error)`.
    """

    parts: list[str | tuple[Remedy, Mapping[str, object]]]

    def __new__(cls, *pieces: object, **values: object) -> Self:
        parts: list[str | tuple[Remedy, Mapping[str, object]]] = []
        for piece in pieces:
            if isinstance(piece, Remedy):
                parts.append((piece, values))
            else:
                parts += text.parts if isinstance(text := str(piece), Advice) else [text]
        advice = super().__new__(cls, _joined(parts, {}))
        advice.parts = parts
        return advice

    def __str__(self) -> str:
        return self  # so that str(error) keeps the remedies


def spell(spellings: Mapping[Remedy, str], message: object) -> str:
    """The message as plain text, with its remedies in these spellings. No other word of it changes."""
    return _joined(Advice(message).parts, spellings)


def _joined(parts: list[str | tuple[Remedy, Mapping[str, object]]], spellings: Mapping[Remedy, str]) -> str:
    return "".join(
        part if isinstance(part, str) else spellings.get(part[0], part[0].value).format_map(part[1]) for part in parts
    )
