"""From the `%%autoswarm` line to options."""

import os
import re
import shlex
from collections.abc import Mapping
from itertools import takewhile
from typing import Any

from ...core.api.options.table import DASHES, Options, options_in, unknown_flag
from .interpolation import interpolate

LINE_FORMS = ("help", "architectures", "usage", "last", "review")
BY_FLAG = {flag: option for option in options_in("a cell") for flag in option.flags}


def parse(line: str, variables: Mapping[str, Any]) -> Options:
    """Raises ValueError, in one line that never repeats a key."""
    options, words, flag = Options(), _words(line), ""
    while words:
        word = words.pop(0)
        if word in LINE_FORMS:
            raise ValueError(f"For that, run %autoswarm {word}, with one %, in a cell of its own.")
        if word in ("-h", "--help"):
            raise ValueError("For the options, run %autoswarm help in a cell of its own.")
        if flag in ("--with", "--tool") and (word in variables or os.path.isfile(word)):  # noqa: PTH113
            raise ValueError(f"{flag} takes one name. Repeat it for each: {flag} {word}.")
        flag, equals, text = word.partition("=") if word.startswith(DASHES) else ("--model", "=", word)
        if (option := BY_FLAG.get(flag)) is None:
            raise unknown_flag(flag, "a cell")
        if equals and not option.placeholder:
            raise ValueError(f"{flag} takes no value.")
        if option.placeholder and not equals and words and not re.match(r"--?[^\W\d]", words[0]):
            text = words.pop(0)
        if flag == "--model" and options.model:
            raise ValueError("The line names more than one model. The task goes on the lines below %%autoswarm.")
        if option.placeholder and not option.repeats and getattr(options, option.attribute) is not None:
            raise ValueError(f"{flag} is given twice.")
        options.set(option, flag, _filled(text, variables))
    options.check_together()
    return options


def _words(line: str) -> list[str]:
    lexer = shlex.shlex(line, posix=True)
    lexer.whitespace_split, lexer.escape, lexer.commenters = True, "", ""  # a path may hold \ and #
    try:
        return list(takewhile(lambda word: not word.startswith("#"), lexer))
    except ValueError:
        raise ValueError("A quote on the %%autoswarm line is never closed.") from None


def _filled(text: str, variables: Mapping[str, Any]) -> str:
    """Fills in IPython's own spellings, `{name}` and `$name`, but evaluates no code."""
    filled = interpolate(f"{{{text[1:]}}}" if re.fullmatch(r"\$[^\W\d]\w*", text) else text, variables)
    if filled.unknown:
        raise ValueError(f"{filled.unknown[0]} on the %%autoswarm line names no variable.")
    return filled.text
