"""From the text typed after a flag to its value. No error repeats text that may be a key."""

from __future__ import annotations

import json
import keyword
import math
from collections.abc import Callable
from typing import Any

from ...architectures import registry
from ...base.limits import check_count
from ...models.connection import api_base_in, is_secret, secrets_in

Reader = Callable[[str, str], Any]
"""It takes the flag and the text."""


def count(least: int, most: int | None = None) -> Reader:
    def read(flag: str, text: str) -> int:
        check_count(flag, int(text) if text.isdecimal() else text, least, most)
        return int(text)

    return read


def dollars(flag: str, text: str) -> float:
    try:
        amount = float(text.removeprefix("$"))
    except ValueError:
        amount = math.nan
    if not 0 <= amount < math.inf:
        raise ValueError(f"{flag} must be an amount of dollars, such as 0.50, not {text!r}.")
    return amount


def share(flag: str, text: str) -> float:
    try:
        amount = float(text.removesuffix("%")) / (100 if text.endswith("%") else 1)
    except ValueError:
        amount = math.nan
    if not 0 < amount <= 1:
        raise ValueError(f"{flag} must be above 0 and up to 1, such as 0.9 or 90%, not {text!r}.")
    return amount


def variable(flag: str, text: str) -> str:
    if not text.isidentifier() or keyword.iskeyword(text):
        raise ValueError(f"{flag} needs a variable name, such as run, and {text!r} cannot be one.")
    return text


def architecture(flag: str, text: str) -> str:
    return registry.find(text).name


def llm_arg(flag: str, typed: str) -> tuple[str, Any]:
    """NAME=VALUE, where the value is JSON, or else text."""
    name, equals, text = typed.partition("=")
    if not (equals and name.isidentifier() and text):
        raise ValueError(f"{flag} takes NAME=VALUE, as in {flag} timeout=600.")
    try:
        value = json.loads({"True": "true", "False": "false"}.get(text, text))
    except ValueError:
        value = text
    if is_secret(name) or secrets_in({name: value}):
        raise ValueError(f"{flag} takes no key. Put it in an environment variable, and add --api-key-name ENV_VAR.")
    if api_base_in({name: value}):
        raise ValueError("Give the server's address with --api-base URL.")
    return name, value
