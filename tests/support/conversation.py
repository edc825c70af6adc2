"""What the mocks demand of a step's later rounds: that they only add to what was sent before."""

import json
import re

_CALL_ID = re.compile(r'"(?:call|toolu)_(\d+)_0')
_MARKS = ("cache_control", "prompt_cache_breakpoint")
_THINKING = ("thinking", "redacted_thinking")
UNBOUND = (
    "messages.1.content.0: Invalid `signature` in `thinking` block. The block is bound to a different conversation."
)


def change_in(request, asked):
    """What differs from the round before, if anything. `asked` has each request that got a tool call, by number."""
    turns = _turns(request)
    if not (earlier := asked.get(_number_of(turns))):
        return None
    before = _turns(earlier)
    if _without_thinking(turns[: len(before)]) != _without_thinking(before):
        return "an earlier message changed"
    if _plain(request.body.get("system")) != _plain(earlier.body.get("system")):
        return "the system prompt changed"
    if request.tools[: len(earlier.tools)] != earlier.tools:
        return "a tool changed"
    return None


def has_unbound_thinking(request, asked, replies):
    """Anthropic's prefix check: all that comes before a thinking block is as it was when the block was written."""
    turns = _turns(request)
    for index, turn in enumerate(turns):
        thoughts = [at for at, block in enumerate(turn["content"]) if block["type"] in _THINKING]
        number = _number_of(turn)
        if not thoughts or number not in asked:
            continue
        end = thoughts[-1] + 1
        then = asked[number].tools, _turns(asked[number]), replies[number][:end]
        if (request.tools, turns[:index], turn["content"][:end]) != then:
            return True
    return False


def _number_of(turns):
    """The number of the request that got the last tool call in these turns."""
    numbers = _CALL_ID.findall(json.dumps(turns))
    return int(numbers[-1]) if numbers else None


def _turns(request):
    return _plain(request.body.get("messages") or request.body.get("input") or [])


def _plain(value, name=""):
    """Without the marks for a prompt cache, which may move, and with a string as the one block that it stands for."""
    if isinstance(value, str) and name == "content":
        return [{"type": "text", "text": value}]
    if isinstance(value, dict):
        return {name: _plain(inner, name) for name, inner in value.items() if name not in _MARKS}
    return list(map(_plain, value)) if isinstance(value, list) else value


def _without_thinking(turns):
    return [
        {
            **turn,
            "reasoning_details": None,
            "content": [block for block in turn.get("content") or () if block["type"] not in _THINKING],
        }
        for turn in turns
    ]
