"""Every option, one row each. Both parsers, their help and Tab completion are made from these rows."""

import re
from dataclasses import dataclass, field, fields
from typing import Any, Literal

from ...base.limits import MAX_AGENTS, MAX_LOOPS, MAX_PACK, suggestion
from ...models.connection import PORTABLE_ARGS
from ...models.wrappers.cache import Cache
from .values import Reader, architecture, count, dollars, llm_arg, share, variable

Where = Literal["a cell", "the command"]

DASHES = ("-", "\N{EN DASH}", "\N{EM DASH}")
"""How a flag may begin, since word processors and chat programs turn two hyphens into a dash."""
NO_KEYS = "A key is never typed as an option. Put it in an environment variable, and name that with --api-key-name."
_LOOKS_LIKE_A_KEY = re.compile(r"(?:sk-|gsk_|xai-|AIza)[\w-]{16,}")


class OptionError(ValueError):
    """An option is unknown, is missing, or cannot go with another."""


@dataclass(frozen=True)
class Option:
    attribute: str
    flags: list[str]
    placeholder: str  # empty for a switch
    meaning: str
    reader: Reader | None
    only: Where | None
    repeats: bool

    @property
    def help(self) -> str:
        return f"{self.meaning} Repeatable." if self.repeats else self.meaning

    def read(self, flag: str, text: str) -> Any:
        if not text.strip():
            raise ValueError(f"{flag} needs a value: {flag} {self.placeholder}.")
        if _LOOKS_LIKE_A_KEY.fullmatch(text):
            raise ValueError(NO_KEYS)
        return self.reader(flag, text) if self.reader else text


def _row(usage: str, meaning: str, reader: Reader | None = None, only: Where | None = None) -> Any:
    """`usage` is the flags and then, unless it is a switch, a placeholder, which ends in `...` if it may repeat."""
    flags, placeholder = re.findall(r"-\S+", usage), re.sub(r"-\S+ ?|\.\.\.", "", usage)
    repeats = usage.endswith("...")
    default = () if repeats else None if placeholder else False
    return field(default=default, metadata={"row": (flags, placeholder, meaning, reader, only, repeats)})


@dataclass
class Options:
    """What was typed, or what `%config` says. None means that it was not given."""

    model: str | None = _row("--model NAME", "The model. By default AUTOSWARM_MODEL, or one whose key is set.")
    out: str | None = _row("-o --out NAME", "Keep the Run, the Team or the rows in a variable.", variable, "a cell")
    no_execute: bool = _row("-N --no-execute", "Design the team, and do not run it.")
    architecture: str | None = _row("-a --architecture NAME", "Use this architecture.", architecture)
    max_agents: int | None = _row("--max-agents N", "Design at most this many agents.", count(1, MAX_AGENTS))
    max_loops: int | None = _row("--max-loops N", "The most rounds that the team works.", count(1, MAX_LOOPS))
    team: str | None = _row("--team TEAM", "Run an existing team: a saved .json or, in a cell, a variable.")
    data: tuple[str, ...] = _row(
        "--with DATA...", "Give a file, a folder, a database as env:NAME or, in a cell, a variable."
    )
    tools: tuple[str, ...] = _row("--tool FUNCTION...", "Let agents call a function or an MCPServer.", only="a cell")
    python: bool = _row("--python", "Let agents run Python on the tables, for tests, models and figures.")
    schema: str | None = _row("--schema CLASS", "Make the answer an instance of this class.", only="a cell")
    earlier: str | None = _row("-c --continue RUN", "Follow up a saved .json run or, in a cell, a variable or last.")
    refresh: str | None = _row("--refresh RUN", "Run its queries again on the data of --with. There is no task.")
    rows: str | None = _row("--map ROWS", "Run the task for each row, with its {columns} filled in.")
    expected: str | None = _row("--expected COLUMN", "With --map: tune on the labelled rows, and fill in the rest.")
    target: float | None = _row("--target X", "With --expected: use the cheapest team that is this accurate.", share)
    themes: bool = _row("--themes", "With --map: find the themes of the rows, then tag every row.")
    pack: int | None = _row("--pack N", "With --map: send up to this many rows in one request.", count(1, MAX_PACK))
    match: str | None = _row("--match ROWS", "With --map: match its rows to these. The same table finds duplicates.")
    verify: bool = _row("--verify", "Send back, once, numbers or a map's values that have no source.")
    save: str | None = _row("--save PATH", "Save the run (.html, .ipynb, .json) or a map (.csv, .xlsx, .parquet).")
    title: str | None = _row("--title TEXT", "The title of a saved report or notebook.")
    json: bool = _row("--json", "Print the whole run as JSON or, with -N, a file for --team.", only="the command")
    max_calls: int | None = _row("--max-calls N", "Pay for at most this many calls.", count(0))
    max_usd: float | None = _row("--max-usd X", "Spend at most this many dollars.", dollars)
    cache: Cache = _row("--cache DIR", "Keep replies here, to replay them.", only="the command")  # noqa: RUF009
    fresh: bool = _row("--fresh", "Ask again, instead of replaying cached replies.")
    raw: bool = _row("--raw", "Send the cell as typed, with no {variables} filled in.", only="a cell")
    background: bool = _row("--background", "Return at once. The live view has a Stop button.", only="a cell")
    api_base: str | None = _row("--api-base URL", "The address of the model's server, with a model openai/NAME.")
    api_key_name: str | None = _row("--api-key-name ENV_VAR", "The environment variable that holds the key.")
    llm_args: tuple[tuple[str, Any], ...] = _row("--llm-arg NAME=VALUE...", "An LLM argument, as timeout=60.", llm_arg)

    def set(self, option: Option, flag: str, text: str) -> None:
        value = option.read(flag, text) if option.placeholder else True
        setattr(self, option.attribute, (*getattr(self, option.attribute), value) if option.repeats else value)

    def check_together(self) -> None:
        if self.expected and not self.rows:
            raise OptionError("--expected names a column of the rows that --map runs on. Add --map ROWS.")
        if self.themes and not self.rows:
            raise OptionError("--themes finds the themes of the rows that --map runs on. Add --map ROWS.")
        if self.themes and (self.expected or self.schema or self.verify):
            raise OptionError("--themes makes its own labels, so it takes no --expected, --schema or --verify.")
        if self.pack and not self.rows:
            raise OptionError("--pack is the most rows of a map in one request. Add --map ROWS.")
        if (self.pack or 1) > 1 and not self.team and (self.architecture or self.max_agents or self.max_loops):
            raise OptionError(
                "--pack designs one agent that answers once, so it takes no -a, --max-agents or --max-loops."
            )
        if self.match and not self.rows:
            raise OptionError("--match names the table to match the rows of --map to. Add --map ROWS.")
        if self.match and any((self.expected, self.schema, self.verify, self.themes, self.pack, self.architecture)):
            raise OptionError("--match takes no --expected, --schema, --verify, --themes, --pack or -a.")
        if self.target and not self.expected:
            raise OptionError("--target is an accuracy on the labelled rows. Add --expected COLUMN.")
        if self.rows and (self.no_execute or self.background or self.earlier):
            raise OptionError("--map waits for all its rows, so it takes no -N, --background or --continue.")
        if self.earlier and (self.team or self.no_execute or self.max_agents):
            raise OptionError("--continue keeps the run's team, so it takes no --team, -N or --max-agents.")
        if self.refresh and (self.earlier or self.team or self.rows or self.no_execute or self.schema or self.verify):
            raise OptionError(
                "--refresh repeats a run, so it takes no --continue, --team, --map, -N, --schema or --verify."
            )
        if self.refresh and not self.data:
            raise OptionError("--refresh needs the new data. Add --with DATA.")
        if self.title and not (self.save or "").lower().endswith((".html", ".htm", ".ipynb")):
            raise OptionError("--title names a saved report or notebook. Add --save report.html, or analysis.ipynb.")
        if self.team and self.max_agents:
            raise OptionError("--max-agents is about designing a team, and --team runs one that exists. Drop one.")
        if self.no_execute and (self.save or self.verify):
            keep = "To keep the team, add -o team in a cell, or --json to the command."
            raise OptionError(f"-N gives no answer to save or verify. {keep}")
        if self.no_execute and self.schema and not self.team:
            raise OptionError("--schema shapes the answer, and -N gives none. Pass it later: team.run(schema=...).")


OPTIONS = {row.name: Option(row.name, *row.metadata["row"]) for row in fields(Options)}


def options_in(where: Where) -> list[Option]:
    return [option for option in OPTIONS.values() if option.only in (None, where)]


def unknown_flag(flag: str, where: Where) -> OptionError:
    name = flag.lstrip("-").replace("-", "_")
    if name in ("api_key", "apikey", "key"):
        return OptionError(NO_KEYS)
    if name in PORTABLE_ARGS:
        return OptionError(f"There is no option {flag}. Use --llm-arg {name}=VALUE.")
    if elsewhere := next((option.only for option in OPTIONS.values() if flag in option.flags), None):
        return OptionError(f"Only {elsewhere} takes {flag}.")
    flags = [known for option in options_in(where) for known in option.flags]
    return OptionError(f"There is no option {flag}. {suggestion(flag, flags)}")
