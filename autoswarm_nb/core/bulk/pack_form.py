"""How several rows are written into one request, and how their answers are read out of its reply."""

from __future__ import annotations

import json
import random
import re
from collections import Counter
from collections.abc import Iterator, Sequence
from contextlib import suppress
from typing import Any

from ..base.mending import with_backslashes
from ..base.prompts import prompt_text
from ..base.structured import JsonSchema, OutputSchema, UnusableReply
from .file_task import RowTask

_IDS = range(100, 1_000)
_OPENING = re.compile(r'\{\s*"rows"\s*:\s*\[|[{\[]')
_BETWEEN = re.compile(r"[\s,:]*")
_ENDED = re.compile(r"\s*[,}\]]")
_OTHER_LINE_BREAKS = {code: f"\\u{code:04x}" for code in (0x85, 0x2028, 0x2029)}


class PackForm:
    def __init__(self, output: OutputSchema | None, *, keyed: bool) -> None:
        """A `keyed` reply is an object with a key for each id. It is the shorter, and a small model keeps its place
        better in it. But its schema grows with the rows, so it suits only a server that does not bill for a schema.
        """
        self._output = output
        self._keyed = keyed
        self._answer: JsonSchema = dict(output.schema) if output else {"type": "string"}
        self._definitions = self._answer.pop("$defs", {})
        self.field: str | None = None
        """The schema's only field. Its value is asked for bare, which spares its name in every answer."""
        if output and len(self._answer.get("properties", ())) == 1 and "description" not in self._answer:
            ((self.field, only),) = self._answer["properties"].items()
            about = f"{self.field}. {only.get('description', '')}".rstrip(". ")
            self._answer = only if output.boxed else {**only, "description": about}

    @property
    def in_words(self) -> str:
        """The schema of one answer, for a model whose server does not show it. Empty if any text will do."""
        if self._output is None:
            return ""
        schema = {**self._answer, "$defs": self._definitions} if self._definitions else self._answer
        return prompt_text("bulk/pack_schema").format(schema=_compact(_without_titles(schema)))

    def schema(self, ids: Sequence[str]) -> JsonSchema:
        answer = {"$ref": "#/$defs/RowAnswer"}
        rows = {"type": "array", "items": _object({"id": {"type": "integer"}, "answer": answer})}
        whole = _object(dict.fromkeys(ids, answer) if self._keyed else {"rows": rows})
        return {"title": "Answers", **whole, "$defs": {**self._definitions, "RowAnswer": self._answer}}

    def value_of(self, answer: Any) -> Any:
        """One row's answer as its schema's type, or UnusableReply."""
        if self._output is not None:
            return self._output.read(json.dumps({self.field: answer} if self.field else answer))
        if not (isinstance(answer, str) and answer.strip()):
            raise UnusableReply("The answer is no text.")
        return answer


def template_and_line(task: str) -> tuple[str, str]:
    """What a row shares with the others, and its own cells. Those are JSON, so that no cell can begin another row."""
    if not (isinstance(task, RowTask) and task.template):
        return "{text}", _compact(task)
    cells = task.cells[0] if len(task.cells) == 1 else dict(zip(task.names, task.cells, strict=True))
    return task.template, _compact(cells)


def ids_for(lines: Sequence[str]) -> list[str]:
    """Ids that follow from the rows. No row can name another's, and a model must find each instead of counting."""
    chance = random.Random("\n".join(lines).encode(errors="replace"))
    return [str(number) for number in chance.sample(_IDS, len(lines))]


def task_for(template: str, ids: Sequence[str], lines: Sequence[str]) -> str:
    rows = "\n".join(f"{id_} {line}" for id_, line in zip(ids, lines, strict=True))
    return prompt_text("bulk/pack").format(template=template, rows=rows)


def answers_in(reply: str, ids: Sequence[str], *, is_cut: bool = False) -> dict[str, Any]:
    """The answers that are whole and in their place, by their ids. `is_cut` says that the reply ran out of tokens."""
    entries: list[tuple[str, Any]] = []
    with suppress(ValueError, RecursionError):  # it was cut off, or went wrong, after these
        for id_, answer in _entries(reply):
            entries.append((str(id_), with_backslashes(answer, reply)))
    sure = _in_their_place([id_ for id_, _ in entries], list(ids), is_cut=is_cut)
    return {id_: answer for id_, answer in entries if id_ in sure}


def _in_their_place(said: list[str], asked: list[str], *, is_cut: bool) -> set[str]:
    """The ids that come once, between the same neighbours as in the request.

    Beside a lost or misplaced id, an answer may be for two rows or for the wrong one. And a model that merges or splits
    a row often goes on with the ids in order, so that all later answers shift. Only the reply's end shows that, and not
    where it began, so then no id is sure.
    """
    if said in (asked[::-1], sorted(asked)):
        return set(said)
    once = {id_ for id_, count in Counter(said).items() if count == 1}.intersection(asked)
    if not said or said[-1] not in once:
        return set()
    if is_cut:
        asked = asked[: asked.index(said[-1]) + 1]
    if said[-1] != asked[-1]:
        return set()
    return once & {id_ for _, id_, _ in _with_neighbours(said) & _with_neighbours(asked)}


def _with_neighbours(ids: list[str]) -> set[tuple[str, str, str]]:
    return set(zip(["", *ids[:-1]], ids, [*ids[1:], ""], strict=True))


def _entries(reply: str) -> Iterator[tuple[Any, Any]]:
    """Each id with its answer, in either form of reply. A draft's are among them, and so come twice."""
    decoder, end = json.JSONDecoder(strict=False), 0
    while opening := _OPENING.search(reply, end):
        end = opening.end()
        while not reply.startswith(("}", "]"), start := _next_value(reply, end)):
            entry, end = decoder.raw_decode(reply, start)
            if not isinstance(entry, dict):
                answer, end = decoder.raw_decode(reply, _next_value(reply, end))
                entry = {"id": entry, "answer": answer}
                if not _ENDED.match(reply, end):  # 12 may be what is left of 125
                    return
            if "answer" in entry:
                yield entry.get("id"), entry["answer"]


def _next_value(reply: str, position: int) -> int:
    gap = _BETWEEN.match(reply, position)
    return gap.end() if gap else position


def _object(properties: JsonSchema) -> JsonSchema:
    return {"type": "object", "properties": properties, "required": list(properties), "additionalProperties": False}


def _compact(data: Any) -> str:
    return json.dumps(data, ensure_ascii=False, separators=(",", ":")).translate(_OTHER_LINE_BREAKS)


def _without_titles(schema: Any) -> Any:
    """Pydantic's titles only repeat the names. A field that is named title has a dict, and stays."""
    if not isinstance(schema, dict):
        return schema
    return {key: _without_titles(part) for key, part in schema.items() if key != "title" or isinstance(part, dict)}
