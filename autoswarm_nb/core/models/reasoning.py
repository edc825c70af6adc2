"""Keeps a model's thinking apart from its answer."""

from __future__ import annotations

import re

_TAGS = ("think", "thinking")
_OPENING = re.compile(r"\s*<(think|thinking)>")
_CLOSING = re.compile(r"</(think|thinking)>")
_LONGEST_TAG = len("</thinking>")
_OPENED_BY_TEMPLATE = re.compile(r"deepseek-r1|qwq|thinking", re.I)


def split_reasoning(content: str) -> tuple[str, str]:
    """The reasoning that the content begins with, and the answer."""
    if opening := _OPENING.match(content):
        reasoning, _, answer = content[opening.end() :].partition(f"</{opening[1]}>")
        return reasoning.strip(), answer.lstrip()
    # Some chat templates write the opening tag themselves, so only the closing one comes back.
    closing = _CLOSING.search(content)
    if closing and not _is_quoted(content, closing):
        return content[: closing.start()].strip(), content[closing.end() :].lstrip()
    return "", content


def begins_in_reasoning(content: str) -> bool:
    return not _OPENING.match(content) and bool(split_reasoning(content)[0])


def may_begin_in_reasoning(model: str) -> bool:
    return bool(_OPENED_BY_TEMPLATE.search(model))


def _is_quoted(content: str, closing: re.Match[str]) -> bool:
    """Whether the answer merely speaks of the tag: after its opening tag, in code, or in a JSON string."""
    before = content[: closing.start()]
    in_json_string = before.lstrip().startswith(("{", "[")) and len(re.findall(r'(?<!\\)"', before)) % 2 == 1
    in_code = before.endswith("`") and before.count("`") % 2 == 1
    return f"<{closing[1]}>" in before or in_code or in_json_string


class AnswerFilter:
    """Lets through those parts of a stream that belong to the answer."""

    def __init__(self, *, in_reasoning: bool) -> None:
        self.in_reasoning = in_reasoning
        self._answering = False
        self._held = ""

    def feed(self, delta: str) -> str:
        if self._answering:
            return delta
        self._held = (self._held + delta).lstrip()
        if self.in_reasoning or _OPENING.match(self._held):
            closing = _CLOSING.search(self._held)
            self.in_reasoning = closing is None
            self._held = self._held[closing.end() :].lstrip() if closing else self._held[-_LONGEST_TAG:]
        if self.in_reasoning or any(f"<{tag}>".startswith(self._held) for tag in _TAGS):
            return ""
        self._answering = True
        return self._held
