"""How a cell, the command and the editor spell each remedy. One that is not listed keeps its Python spelling."""

from functools import partial

from .core.base.remedies import Remedy, spell

_OPTIONS = {
    Remedy.API_BASE: "--api-base",
    Remedy.MAX_AGENTS: "--max-agents",
    Remedy.LLM_ARGS: "any --llm-arg",
    Remedy.KEY_IS: "key is",
    Remedy.SET_LLM_ARG: "add --llm-arg {name}={value}",
    Remedy.RAISE_CALLS: "Raise --max-calls, as in --max-calls {to},",
    Remedy.RAISE_USD: "Raise --max-usd, as in --max-usd {to:.2f},",
    Remedy.CAP_OR_PRICE: "Cap the calls instead, as in --max-calls 20, or give its dollars for one token, as in "
    "--llm-arg input_cost_per_token=0.000001 --llm-arg output_cost_per_token=0.000004",
    Remedy.CHANGE_MAX_TOKENS: "max_tokens, as in --llm-arg max_tokens={to}",
    Remedy.RAISE_TIMEOUT: "give it more seconds, as in --llm-arg timeout=1800",
    Remedy.GIVE_WINDOW: "--llm-arg context_window=N",
    Remedy.SLOW_DOWN: "Run again later",
    Remedy.GIVE_KEY: "Put its key in an environment variable, and add --api-key-name ENV_VAR",
    Remedy.CHECK_KEY: "Check the variable that --api-key-name names",
    Remedy.GIVE_TABLES: "Give tables with --with",
    Remedy.GIVE_PYTHON: "Add --python, which lets it run code",
    Remedy.LOAD_AS_TEAM: "Give it to --team",
    Remedy.LOAD_AS_RUN: "Give it to --continue",
    Remedy.FIND_STEPS: "are kept",
}
_CELL = _OPTIONS | {
    Remedy.MODEL: "%%autoswarm {model}",
    Remedy.GIVE_DATA: "Add --with {name}, or --with and its file",
    Remedy.GIVE_TOOL: "Add --tool {name}",
    Remedy.NAME_COLUMN: "%autoswarm review NAME {column}",
    Remedy.SET_CACHE: "run %config AutoSwarmMagics.cache = True",
}
_COMMAND = _OPTIONS | {
    Remedy.MODEL: "--model {model}",
    Remedy.GIVE_DATA: "Pass its file with --with",
    Remedy.GIVE_TOOL: "The command has no tools: run it from Python",
    Remedy.SET_CACHE: "add --cache DIR",
    Remedy.WITH_CACHE: "with --cache DIR",
    Remedy.CHOOSE_SHEET: "Save the one that you mean as a file of its own",
    Remedy.FIND_RESULTS: "written out",
}
_EDITOR = {
    Remedy.MODEL: "{model} as the Model",
    Remedy.AGENT_NAME: "name",
    Remedy.TEMPERATURE: "The temperature",
    Remedy.RAISE_CALLS: "Set the team's budget to a larger Budget(calls=...) in a cell,",
    Remedy.RAISE_USD: "Set the team's budget to a larger Budget(usd=...) in a cell,",
    Remedy.RAISE_BUDGET: "Set the team's budget to a larger Budget({limit}=...) in a cell,",
}

in_a_cell = partial(spell, _CELL)
on_the_command_line = partial(spell, _COMMAND)
in_the_editor = partial(spell, _EDITOR)
