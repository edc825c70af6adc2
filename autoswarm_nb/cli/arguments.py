"""From the command's arguments to options, and to the files that those name."""

import argparse
import os
import sys
from collections.abc import Sequence
from pathlib import Path
from typing import Any

from ..core.api.options.jobs import Inputs
from ..core.api.options.table import DASHES, OptionError, Options, options_in, unknown_flag
from ..core.base.cautions import warn
from ..core.base.limits import nearest
from ..core.base.paths import expanded
from ..core.data.given import add_from_environment
from ..core.data.load import add_named
from ..core.data.readers.input_file import InputFile, UnreadableFile


def parse(argv: Sequence[str] | None) -> tuple[Options, Inputs]:
    about = "Design a team of agents for a task, and run it."
    parser = argparse.ArgumentParser(prog="autoswarm", description=about, allow_abbrev=False, exit_on_error=False)
    parser.add_argument("task", nargs="?", metavar="TASK", help="What to do. With -, it is read from standard input.")
    for option in options_in("the command"):
        kind: dict[str, Any] = {"action": "append", "metavar": option.placeholder}
        kind = kind if option.placeholder else {"action": "append_const", "const": ""}
        parser.add_argument(*option.flags, dest=option.attribute, default=[], help=option.help, **kind)
    try:
        typed, unknown = parser.parse_known_args(argv)  # argparse's own refusal would repeat a key
    except argparse.ArgumentError as error:
        name = str(error.argument_name).rpartition("/")[2]
        value = next((option.placeholder for option in options_in("the command") if name in option.flags), "")
        raise OptionError(f"{name} needs a value: {name} {value}." if value else f"{name} takes no value.") from None
    if flag := next((word for word in unknown if word.startswith(DASHES)), None):
        raise unknown_flag(flag.partition("=")[0], "the command")
    options = Options()
    for option in options_in("the command"):
        for text in getattr(typed, option.attribute):
            options.set(option, option.flags[-1], text)
    options.check_together()
    if options.data and unknown and os.path.isfile(unknown[0]):  # noqa: PTH113
        raise OptionError(f"--with takes one name. Repeat it for each: --with {unknown[0]}.")
    converts_a_run = options.refresh or (options.earlier and (options.save or options.json))
    needs_a_task = not options.match and (options.rows or not (options.team or converts_a_run))
    if unknown or (typed.task is None and needs_a_task):
        raise OptionError('Give one task, in quotes, as in: autoswarm "Name three ways to cut churn"')
    if options.earlier == "last":
        raise OptionError("The command keeps no runs. Add --save run.json to one, and then give --continue run.json.")
    context: dict[str, object] = {}
    for word in dict.fromkeys(options.data):
        if not add_from_environment(context, word) and Path(word) not in context.values():
            add_named(context, Path(word).stem, Path(word))
    team, earlier = _saved_file("--team", options.team), _saved_file("--continue", options.earlier)
    earlier = earlier or _saved_file("--refresh", options.refresh)
    rows = Path(options.rows) if options.rows else None
    task = typed.task and _task(typed.task)
    return options, Inputs(task, context, team, earlier, rows, match=Path(options.match) if options.match else None)


def _task(word: str) -> str:
    """The task as it was meant, whatever the locale. Piped text is read as a file would be."""
    if word != "-":
        return word.encode(errors="surrogateescape").decode(errors="replace")  # an ASCII locale leaves bytes undecoded
    if sys.stdin.isatty() or not hasattr(sys.stdin, "buffer"):
        return sys.stdin.read()
    try:
        text, encoding = InputFile("task.txt", sys.stdin.buffer.read()).text()
    except UnreadableFile as error:
        raise ValueError(f"The task on standard input cannot be read: {error}") from None
    if encoding.doubt:
        warn(f"The task was read as {encoding.name}, since {encoding.doubt}.")
    return text.replace("\r\n", "\n") if sys.platform == "win32" else text


def _saved_file(flag: str, name: str | None) -> Path | None:
    if name is None:
        return None
    if (path := expanded(name)).is_dir():
        raise ValueError(f"{flag} takes a file, and {name!r} is a folder.")
    if not path.exists():
        raise ValueError(f"{flag}: there is no file {name!r}. {nearest(name, map(str, path.parent.glob('*')))}")
    return path
