"""The core gives its advice in Python. Here it is reworded, so that it works as typed where it is shown."""

from __future__ import annotations

import re
from collections.abc import Callable

_Rule = tuple[str, str | Callable[[re.Match[str]], str]]

_NO_KEY = r'[Uu]se model_name="local"'
_PRICES = "--llm-arg input_cost_per_token=0.000001 --llm-arg output_cost_per_token=0.000004"


def _more_calls(found: re.Match[str]) -> str:
    return f"{found[1]}Raise --max-calls, as in --max-calls {max(2 * int(found[2].replace(',', '')), 10)},"


def _more_dollars(found: re.Match[str]) -> str:
    return f"{found[1]}Raise --max-usd, as in --max-usd {max(2 * float(found[2]), 0.1):.2f},"


def _more_tokens(found: re.Match[str]) -> str:
    return f"{found[1]}Raise it, as in --llm-arg max_tokens={2 * int(found[2])}."


_OPTIONS: list[_Rule] = [
    (r"(The budget of ([\d,]+) calls [^.]*\. )Raise Budget\(calls=\.\.\.\)", _more_calls),
    (r"(The budget of \$(\S+) [^.]*\. )Raise Budget\(usd=\.\.\.\)", _more_dollars),
    (r"Budget\((calls|usd)=\.\.\.\)", r"--max-\1"),
    (
        r"Cap calls or tokens instead, or give input_cost_per_token and output_cost_per_token among the LLM arguments",
        f"Cap the calls instead, as in --max-calls 20, or give its dollars for one token, as in {_PRICES}",
    ),
    (r"(max_tokens=(\d+) ran out [^.]*\. )Raise max_tokens\.", _more_tokens),
    (r"\bRaise max_tokens\b", r"\g<0>, as in --llm-arg max_tokens=16000"),
    (r"\b[Ll]ower max_tokens\b", r"\g<0>, as in --llm-arg max_tokens=1000"),
    (r'the LLM argument "supports_vision": True', "--llm-arg supports_vision=true"),
    (r'raise "timeout" in the LLM arguments', "give it more seconds, as in --llm-arg timeout=1800"),
    (r"as context_window among the LLM arguments", "as --llm-arg context_window=N"),
    (r'"custom_llm_provider": "(\w+)"( to llm_args)?', r"--llm-arg custom_llm_provider=\1"),
    (r'add "transport": "litellm"', "add --llm-arg transport=litellm"),
    (r"speaks to llm_args, such as", "speaks, as in"),
    (r"your llm_args are for", "your key is for"),
    (r"Check the api_key in the LLM arguments", "Check the variable that --api-key-name names"),
    (r"Give api_key in the LLM arguments", "Put its key in an environment variable, and add --api-key-name ENV_VAR"),
    (r"Check the LLM arguments against", "Check any --llm-arg against"),
    (r"\b(?:(?:the|an|your|its) )?api_base\b", "--api-base"),
    (r"Lower max_concurrency, or run", "Run"),
    (r"Pass tables as context", "Give tables with --with"),
    (r"\bmax_agents is\b", "--max-agents is"),
    (r"Use Run\.load\(path\)\.team, or --continue", "Give it to --continue"),
]
_CELL: list[_Rule] = [
    (_NO_KEY, "start the cell with %%autoswarm local"),
    (r"pass model_name='openai/<name>' with its api_base", "use %%autoswarm openai/NAME --api-base URL"),
    (r"Pass it as context=\{'([^']*)': \.\.\.\}", r"Add --with \1, or --with and its file"),
    (r"(?:Pass the function as|Load the run with) tools=\[(\w+)\]", r"Add --tool \1"),
    (r"set team\.cache = True", "run %config AutoSwarmMagics.cache = True"),
    (r"and pass the (frame|result)\b", r"and name the \1 in place of the file"),
    (r"Give a schema that", "Give a --schema that"),
    (r"Its finished steps are in this error's `run`", "Its finished steps are kept"),
]
_COMMAND: list[_Rule] = [
    (_NO_KEY, "use --model local"),
    (r"pass model_name='openai/<name>' with its api_base", "use --model openai/NAME --api-base URL"),
    (r"Pass it as context=\{.*?: \.\.\.\}", "Pass its file with --with"),
    (r"(?:Pass the function as|Load the run with) tools=\[\w+\]", "The command has no tools: run it from Python"),
    (r"set team\.cache = True", "add --cache DIR"),
    (r"Choose one with pandas\.read_excel\(.*\)", "Save the one that you mean as a file of its own"),
    (r"is this error's `results`", "has been written out"),
    (r"with a cache, the finished", "with --cache DIR, the finished"),
    (r"and pass the (frame|result)\b", r"and give the command a .parquet file of the \1"),
]
_FIXED_MODEL: list[_Rule] = [(rf", or {_NO_KEY}, which needs no key", "")]
_EDITOR: list[_Rule] = [
    (_NO_KEY, "type local as the Model"),
    (r"Duplicate agent_name", "Duplicate name"),
    (r"^temperature of", "The temperature of"),
    (r"Raise (Budget\(\w+=\.\.\.\))", r"Set the team's budget to a larger \1 in a cell,"),
]


def in_a_cell(text: str) -> str:
    return _reworded(text, _CELL + _OPTIONS)


def on_the_command_line(text: str, *, takes_a_model: bool = True) -> str:
    """The command takes no model beside a team's or a run's file."""
    return _reworded(text, ([] if takes_a_model else _FIXED_MODEL) + _COMMAND + _OPTIONS)


def in_the_editor(text: str) -> str:
    return _reworded(text, _EDITOR)


def _reworded(text: str, rules: list[_Rule]) -> str:
    for pattern, replacement in rules:
        text = re.sub(pattern, replacement, text)
    return text
