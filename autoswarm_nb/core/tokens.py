"""Token counts without a tokenizer, since each provider has its own and most are not published."""

from __future__ import annotations

import json
import string

from .models.protocol import Request

_MERGES_WELL = (string.ascii_lowercase + " ").encode()
_FRAMING_PER_MESSAGE = 8
# Providers add instructions of their own to a request that has tools or a schema.
_FRAMING_FOR_STRUCTURE = 400


def likely(text: str) -> int:
    """A little over the count for English prose. It sizes prompts and estimates."""
    return len(text.encode(errors="replace")) // 3 + 1


def at_most(text: str) -> int:
    """A ceiling for budgets: a token for three lower-case letters or spaces, and one for every other byte."""
    data = text.encode(errors="replace")
    others = len(data.translate(None, _MERGES_WELL))
    return others + (len(data) - others) // 3 + 1


def input_ceiling(request: Request) -> int:
    total = sum(
        at_most(f"{message.get('content') or ''}{message.get('tool_calls', '')}") + _FRAMING_PER_MESSAGE
        for message in request.messages
    )
    if request.schema or request.tools:
        tools = [(tool.name, tool.description, tool.parameters) for tool in request.tools]
        total += at_most(json.dumps(request.schema or tools)) + _FRAMING_FOR_STRUCTURE
    return total
