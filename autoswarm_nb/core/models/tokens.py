"""Token counts without a tokenizer, since each provider has its own and most are not published."""

from __future__ import annotations

import json
import re

from .protocol import Request

_PLAIN_WORD = re.compile(rb" [A-Za-z][a-z]*\b")
_FRAMING_PER_REQUEST = 64
_FRAMING_PER_MESSAGE = 8
# Providers add instructions of their own to a request that has tools or a schema.
_FRAMING_FOR_STRUCTURE = 400


def likely(text: str) -> int:
    """A little over the count for English prose. It sizes prompts and estimates."""
    return len(text.encode(errors="replace")) // 3 + 1


def at_least(text: str) -> int:
    """A floor for estimates: every word is a token or more."""
    return min(len(text.split()), len(text) // 6)


def at_most(text: str) -> int:
    """A ceiling for budgets: a token for every two characters of a plain word, and one for every other byte."""
    data = text.encode(errors="replace")
    others = len(_PLAIN_WORD.sub(b"", data))
    return others + (len(data) - others) // 2 + 1


def input_ceiling(request: Request) -> int:
    total = _FRAMING_PER_REQUEST + sum(
        at_most(f"{message.get('content') or ''}{message.get('tool_calls', '')}") + _FRAMING_PER_MESSAGE
        for message in request.messages
    )
    if request.schema or request.tools:
        tools = [(tool.name, tool.description, tool.parameters) for tool in request.tools]
        total += at_most(json.dumps(request.schema or tools)) + _FRAMING_FOR_STRUCTURE
    return total
