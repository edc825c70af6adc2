"""How a small model uses a tool that takes code: it writes the code in a block, mends it, and words the result.

Inside a JSON string it writes worse code, and given the choice it runs the same code again.
"""

from __future__ import annotations

import csv
import json
from collections.abc import Iterator
from dataclasses import dataclass, field, replace
from typing import Any

from ...base.prompts import prompt_text
from ...base.usage import Usage
from ..protocol import ASKED_FOR, Message, Model, OnText, Reply, Request, ToolRequest, ToolSchema
from .tool_choice import ToolsBySchema, choices, menu, new_call, object_of
from .transcript import Call, calls_in, ending_with, with_calls_as_text

_TRIES = 3
_HEAT_FOR_A_NEW_TRY = 0.8
_MOST_CODE_TOKENS = 400
_MOST_LINES_TO_WORD = 14
"""A longer result stands alone. The model would copy it slowly, or misread it."""
_NO_LISTS = r"""root ::= line ("\n\n" line)*
line ::= [^-*#|`\n0-9 ] [^\n]* [^:\n] | [0-9]+ ([^.\n] | "." [0-9]) [^\n]*"""
_ANY_SQL = r'root ::= "```sql\n" [^`]+ "```"'
_ONE_TEST = r"""root ::= "```python\n" (import "\n"){1,4} "\n"? step{0,4} "print(" result "```"
result ::= ("stats." | "smf.") rest | [a-z_]{1,20} ".summary().tables[1])\n"
import ::= "from scipy import stats" | "import " ("pandas as pd" | "numpy as np" | "statsmodels.formula.api as smf")
step ::= ([a-eghj-z] | "f" [a-qs-z] | "i" [a-ln-z]) [a-z0-9_]{0,30} " = " rest
rest ::= [^\n#`]+ "\n"
"""
"""Imports, a few steps, and then a test or a model. No name begins as `from` or `import`, or it would write more."""


@dataclass(frozen=True, slots=True)
class CodeFirst:
    model: Model

    async def complete(self, request: Request, on_text: OnText | None = None) -> Reply:
        alone = [tool for tool in request.tools if tool.language and len(tool.parameters["properties"]) == 1]
        if not alone:
            return await ToolsBySchema(self.model).complete(request, on_text)
        work = _Round(self.model, request, alone[0], list(calls_in(request.messages)))
        if alone[1:]:
            await work.choose(alone[1])
        call = None if request.must_answer else await work.next_call()
        reply = Reply("", tool_calls=(call,)) if call else await work.answer(on_text)
        return replace(reply, usage=replace(work.usage, calls=1))


@dataclass
class _Round:
    """The requests that make up one reply. All begin alike, so that the server reads the data and the task once."""

    model: Model
    request: Request
    tool: ToolSchema
    calls: list[Call]
    usage: Usage = field(default_factory=Usage)

    async def choose(self, python: ToolSchema) -> None:
        """Work in Python, and not in SQL, if the step has begun in it or the task needs it."""
        if begun := [call.name for call in self.calls if call.name in (self.tool.name, python.name)]:
            is_needed = begun[0] == python.name
        else:
            is_needed = python.description.endswith(ASKED_FOR) or await self._needs_statistics()
        if is_needed:
            self.tool = python

    async def _needs_statistics(self) -> bool:
        asking = self._with_results(prompt_text("models/query_or_test"))
        grammar = 'root ::= "The task needs a " ("query" | "statistical test" | "fitted model")'
        return not (await self._ask(asking, temperature=0, grammar=grammar)).text.endswith("query")

    async def next_call(self) -> ToolRequest | None:
        others = [tool for tool in self.request.tools if not tool.language]
        last = self.calls[-1] if self.calls else None
        is_to_mend = last is not None and last.name == self.tool.name and last.fault and len(self._tries) < _TRIES
        if (is_to_mend or not (self.calls or others)) and (call := await self._write()):
            return call
        for tool in self.request.tools if self.request.wants_words else ():
            if tool.language == self.tool.language and tool is not self.tool and (call := await self._follow(tool)):
                return call
        if not others:
            return None
        # Among other tools the code is one choice of several, and is written once it has been chosen.
        offered = [*([] if self._tries else [replace(self.tool, parameters=object_of())]), *others]
        choice = await self._ask(self._with_results(menu(offered, self.calls)), schema=choices(offered))
        call = new_call(choice, self.calls)
        return await self._write() if call and call.name == self.tool.name else call

    async def _follow(self, tool: ToolSchema) -> ToolRequest | None:
        """A call of a tool that takes the same code, as a chart does. Its other texts name columns of the result."""
        if (result := self._result) is None or len(result.lines) < 3 or self.calls[-1].name != self.tool.name:
            return None
        if not (tool.description.endswith(ASKED_FOR) or await self._is_wanted(tool.name)):
            return None
        columns, required = next(csv.reader(result.lines)), tool.parameters.get("required", ())
        fields = {
            name: {"enum": form.get("enum") or (columns if name in required else ["", *columns])}
            for name, form in tool.parameters["properties"].items()
            if name != self._parameter
        }
        fields = dict(list(fields.items())[: len(columns) + 1])  # a kind, and a part to play for each column
        asking = self._with_results(f"Give the {', '.join(fields)} of the {tool.name}. Reply in JSON.")
        chosen = json.loads((await self._ask(asking, temperature=0, schema=object_of(**fields))).text)
        return self._call(tool, self._code(result), **chosen)

    async def _is_wanted(self, name: str) -> bool:
        """Asked for yes or no, the model always says no. Given a menu, it always draws."""
        asking = self._with_results(f"What does the task ask for: a table or a {name}?")
        reply = await self._ask(asking, temperature=0, grammar=f'root ::= "The task asks for a " ("table" | "{name}")')
        return reply.text.endswith(name)

    async def answer(self, on_text: OnText | None) -> Reply:
        result = self._result
        if self._other_calls or not self.calls:
            return await self._ask(self._with_results(prompt_text("models/use_results") if self.calls else ""), on_text)
        if result is None or len(result.lines) > _MOST_LINES_TO_WORD or not self.request.wants_words:
            return Reply("Here is the result." if result else "There is no result.")
        messages = self._with_results(
            prompt_text("models/word_the_result" if self._is_sql else "models/word_the_output")
        )
        return await self._ask(messages, on_text, temperature=0, grammar=_NO_LISTS)

    async def _write(self) -> ToolRequest | None:
        """Code that has not been tried. It is asked for afresh, since the model copies any code that it is shown."""
        faults = " ".join(dict.fromkeys(call.fault for call in self._tries if call.fault))
        messages = self._task(prompt_text("models/mend_code").format(faults=faults) if faults else "")
        grammar = _ANY_SQL if self._is_sql else _ONE_TEST
        tried = {_gist(self._code(call)) for call in self._tries}
        for heat in (0, _HEAT_FOR_A_NEW_TRY):
            reply = await self._ask(messages, temperature=heat, grammar=grammar, max_tokens=_MOST_CODE_TOKENS)
            code = reply.text.partition("\n")[2].removesuffix("```").strip()
            if reply.finish == "stop" and _gist(code) not in tried:
                return self._call(self.tool, code)
        return None

    async def _ask(self, messages: list[Message], on_text: OnText | None = None, **settings: Any) -> Reply:
        request = replace(self.request, messages=messages, tools=(), must_answer=False, **settings)
        reply = await self.model.complete(request, on_text)
        self.usage += reply.usage
        return reply

    def _task(self, note: str = "") -> list[Message]:
        messages = with_calls_as_text(self.request.messages, [])
        if not self._is_sql:
            *earlier, last = ending_with(messages, self.tool.description.removesuffix(ASKED_FOR).strip())
            messages = [*earlier, *_python_examples(), last]
        language = "SQL" if self._is_sql else "Python"
        return ending_with(ending_with(messages, note), prompt_text("models/write_code").format(language=language))

    def _with_results(self, closing: str) -> list[Message]:
        """The task, the last code that ran with its result, and the calls of the tools that take no code."""
        others = self._other_calls
        if self._result is None:
            return ending_with(with_calls_as_text(self.request.messages, others or self.calls), closing)
        code = {"role": "assistant", "content": f"```{self.tool.language}\n{self._code(self._result)}\n```"}
        result = {"role": "user", "content": f"Result:\n{self._result.result}"}
        return ending_with(with_calls_as_text([*self._task(), code, result], others), closing)

    def _call(self, tool: ToolSchema, code: str, **others: str) -> ToolRequest:
        return ToolRequest(f"call_{len(self.calls) + 1}", tool.name, json.dumps({self._parameter: code, **others}))

    @property
    def _is_sql(self) -> bool:
        return self.tool.language == "sql"

    @property
    def _parameter(self) -> str:
        return str(next(iter(self.tool.parameters["properties"])))

    @property
    def _tries(self) -> list[Call]:
        return [call for call in self.calls if call.name == self.tool.name]

    @property
    def _other_calls(self) -> list[Call]:
        coded = {tool.name for tool in self.request.tools if tool.language}
        return [call for call in self.calls if call.name not in coded]

    @property
    def _result(self) -> Call | None:
        return next((call for call in reversed(self._tries) if not call.failed), None)

    def _code(self, call: Call) -> str:
        return str(json.loads(call.arguments)[self._parameter])


def _python_examples() -> Iterator[Message]:
    """Examples as turns of the model's own. It passes over any in a prompt, and writes a script that reads a file."""
    for example in prompt_text("models/python_examples").split("\n\n"):
        question, _, code = example.partition("\n")
        yield {"role": "user", "content": question}
        yield {"role": "assistant", "content": f"```python\n{code}\n```"}


def _gist(code: str) -> str:
    return "".join(code.split()).removesuffix(";")
