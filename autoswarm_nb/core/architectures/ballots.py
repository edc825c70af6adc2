"""When two short answers count as the same vote."""

from __future__ import annotations

import json
import re
import unicodedata
from decimal import Decimal
from typing import Any

from pydantic_core import to_jsonable_python

_ANSWER_LINE = re.compile(r"\b(?:final )?answer(?: is\b[*_ ]*:?|[*_ ]*:)[*_\s]*(\S.*)", re.IGNORECASE)
_NUMBER = re.compile(r"[-+]?(?:\d{1,3}(?:,\d{3})+|\d*)(?:\.\d+)?(?<=\d)")
_ARTICLE = re.compile(r"^(?:the|an?) (?=\w{3})")
_WRAPPING = " \t*_`\"'“”‘’()[]"  # noqa: RUF001


def short_answer(reply: str) -> str:
    """What follows the last "Answer:", or else the last line."""
    marked = _ANSWER_LINE.findall(reply)
    lines = [line for line in reply.splitlines() if line.strip(_WRAPPING)] or [reply]
    return str(marked[-1] if marked else lines[-1]).strip(" \t\r*_`") or reply


def normalised(answer: str) -> str:
    """Without case, spacing, quotes, a closing stop or a leading article, and with numbers spelt one way."""
    text = " ".join(unicodedata.normalize("NFKC", answer).casefold().split())
    text = _ARTICLE.sub("", text.rstrip(_WRAPPING + ".!。").lstrip(_WRAPPING)) or text
    if not _NUMBER.fullmatch(text):
        return text
    number = f"{Decimal(text.replace(',', '')):f}"
    return number.rstrip("0").rstrip(".") if "." in number else number


def typed_key(value: Any) -> str:
    return json.dumps(_with_text_normalised(to_jsonable_python(value, fallback=str)), sort_keys=True)


def _with_text_normalised(data: Any) -> Any:
    if isinstance(data, dict):
        return {key: _with_text_normalised(value) for key, value in data.items()}
    if isinstance(data, list):
        return [_with_text_normalised(value) for value in data]
    return " ".join(data.casefold().split()).rstrip(".") if isinstance(data, str) else data
