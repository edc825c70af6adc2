"""What Tab offers on a `%%autoswarm` line."""

import re
import typing
from collections.abc import Callable, Iterable, Mapping
from pathlib import PurePath
from types import ModuleType
from typing import Any

from ...core import Run, Team
from ...core import __all__ as _OURS
from ...core.architectures import registry
from ...core.data.frames import is_frame
from ...core.models import routes
from ...core.models.local.catalog import published_names
from ..host.history import history
from .line import BY_FLAG, LINE_FORMS

_FITS: dict[str, Callable[[Any], bool]] = {
    "team": lambda value: isinstance(value, Team | PurePath),
    "earlier": lambda value: isinstance(value, Run | PurePath),
    "rows": lambda value: is_frame(value) or isinstance(value, list | tuple | PurePath),
    "match": lambda value: is_frame(value) or isinstance(value, list | tuple | PurePath),
    "data": lambda value: not (callable(value) or isinstance(value, ModuleType | Team | Run)),
    "tools": lambda value: callable(value) and not isinstance(value, type),
    "schema": lambda value: isinstance(value, type) or typing.get_origin(value) is not None,
}


class Matcher:
    """Offers IPython the words that `complete` gives for a line. The attributes are how IPython 8 knows a matcher."""

    matcher_api_version, matcher_priority = 2, 1

    def __init__(self, complete: Callable[[str], list[str]], completer: Any) -> None:
        self._complete, self._completer = complete, completer
        self.__qualname__ = "autoswarm"

    def __call__(self, context: Any) -> Any:
        if isinstance(context, str):  # IPython 7 takes a list
            line = self._completer.text_until_cursor
            return self._endings(line, self._completer.splitter.split_line(line))
        from IPython.core.completer import SimpleCompletion

        found = self._endings(context.text_until_cursor, context.token)
        # Files stay on offer beside variables.
        takes_a_file = re.search(r"(--(map|with|team|continue|save)|-c) +\S*$", context.text_until_cursor)
        return {
            "completions": [SimpleCompletion(ending, type="param") for ending in found],
            "suppress": bool(found),
            "ordered": True,
            "do_not_suppress": {"IPCompleter.file_matcher"} if takes_a_file else set(),
        }

    def _endings(self, line: str, token: str) -> list[str]:
        """IPython replaces only the token, which is what follows the last hyphen or slash."""
        kept = len(re.split(r"\s+", line)[-1]) - len(token)
        return [word[kept:] for word in self._complete(line)]


def words(line: str, variables: Mapping[str, Any], configured: str | None) -> list[str]:
    """What the last word of the line may become."""
    *earlier, word = re.split(r"\s+", line.lstrip())
    choices: Iterable[str] = ()
    if earlier[:1] == ["%%autoswarm"]:
        choices = _choices(earlier[1:], variables, configured)
    elif earlier == ["%autoswarm"]:
        choices = LINE_FORMS
    elif earlier == ["%autoswarm", "review"]:
        choices = [name for name, value in variables.items() if name[0] != "_" and is_frame(value)]
    return [choice for choice in dict.fromkeys(choices) if choice.lower().startswith(word.lower())]


def _choices(words: list[str], variables: Mapping[str, Any], configured: str | None) -> Iterable[str]:
    option = BY_FLAG.get(words[-1]) if words else None
    if option is None or not option.placeholder:
        flags = [flag for flag in BY_FLAG if flag.startswith("--")]
        return flags if words else [*_models(configured), *flags]
    if fits := _FITS.get(option.attribute):
        # What `from autoswarm_nb import *` brought in is no data, tool or schema.
        names = [
            name for name, value in variables.items() if name[0] != "_" and not _is_ours(name, value) and fits(value)
        ]
        return [*names, "last"] if option.attribute == "earlier" else names
    if option.attribute == "expected" and "--map" in words[:-1]:
        table = variables.get(words[words.index("--map") + 1])
        return [str(column) for column in getattr(table, "columns", ()) if " " not in str(column)]
    if option.attribute == "architecture":
        return registry.names()
    return _models(configured) if option.attribute == "model" else ()


def _is_ours(name: str, value: Any) -> bool:
    return name in (*_OURS, "review") and not is_frame(value)


def _models(configured: str | None) -> list[str]:
    used = [name for names in history.usage_by_model() for name in names.split(" + ")]
    return [*filter(None, [configured]), *used, routes.default_model(), *published_names()]
