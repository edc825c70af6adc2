"""Fits a request to what a model takes, learning from what it refuses."""

from __future__ import annotations

import json
import re
from dataclasses import dataclass, field, replace

from ...base.characters import with_whole_characters
from ...base.structured import JsonSchema
from ..endpoints import ModelState, states
from ..protocol import (
    DEFAULT_TEMPERATURE,
    SHORTEST_USEFUL_CAP,
    ContextOverflow,
    Model,
    ModelFault,
    OnText,
    Reply,
    Request,
    Route,
    SchemaForm,
    text_of,
)
from ..wire.strict_schema import NotStrict, wire_schema

_WEAKER: dict[SchemaForm, SchemaForm] = {"schema": "json", "json": "prompt"}
_FORM_NOTES = {
    "json": "refused a JSON schema, so it is asked in JSON mode with the schema in the prompt",
    "prompt": "refused JSON mode, so it gets the schema in the prompt alone",
}
_ALWAYS_ALIKE = {"max_tokens", "stream_options", "reasoning_content", "cache_control", "prompt_cache_breakpoint"}
"""The parameters that we send in one way only, so that a refusal holds for every request."""
_WANTS_ITS_OWN_TEMPERATURE = re.compile(r"gemini-([3-9]|\d\d+\b|(flash|flash-lite|pro)-latest)")
"""Models left at their own temperature. Google warns that from Gemini 3 on, a lower one makes a model loop."""


@dataclass(slots=True)
class _Adjustments:
    """What one call has learned. It is remembered only once it has worked, so that a misread error spoils nothing."""

    refused: dict[object, str] = field(default_factory=dict)
    schema_forms: dict[str | None, SchemaForm] = field(default_factory=dict)
    reply_limit: int | None = None
    room: int | None = None
    """A limit on the reply that depends on the prompt, and so says nothing about the next call."""
    notes: list[str] = field(default_factory=list)


class Adapting:
    def __init__(self, model: Model, route: Route) -> None:
        self._model = model
        self._route = route

    async def complete(self, request: Request, on_text: OnText | None = None) -> Reply:
        state = states[self._route.endpoint].models[self._route.name]
        if request.temperature == DEFAULT_TEMPERATURE and _WANTS_ITS_OWN_TEMPERATURE.search(self._route.name):
            request = replace(request, temperature=None)
        if (messages := with_whole_characters(list(request.messages))) != request.messages:
            request = replace(request, messages=messages)
        learned = None
        while True:
            sent = self._fit(request, state, learned)
            try:
                reply = await self._model.complete(sent, on_text)
                break
            except ModelFault as fault:
                learned = learned or _Adjustments()
                if (note := self._learn(fault, sent, learned)) is None:
                    raise
                learned.notes.append(f"{self._route.name} {note}.")
        if learned is None:
            return reply
        state.refused |= learned.refused
        state.schema_forms |= learned.schema_forms
        state.reply_limit = learned.reply_limit or state.reply_limit
        fresh = [note for note in dict.fromkeys(learned.notes) if note not in state.noted]
        state.noted.update(fresh)
        return replace(reply, notes=(*reply.notes, *fresh))

    def _fit(self, request: Request, state: ModelState, learned: _Adjustments | None) -> Request:
        caps = [request.max_tokens, state.reply_limit, self._route.traits.max_output_tokens]
        refusals, forms = state.refused, state.schema_forms
        if learned:
            caps += [learned.reply_limit, learned.room]
            refusals, forms = refusals | learned.refused, forms | learned.schema_forms
        cap = min(filter(None, caps))
        if refusals or cap != request.max_tokens:
            refused = {name for kind, name in refusals.items() if kind in self._kinds(name, request)}
            request = replace(request, refused=frozenset(refused), max_tokens=cap)
        if request.schema is None or (form := self._form(request.schema, forms)) == "schema":
            return request
        if json.dumps(request.schema, ensure_ascii=False) in text_of(request.messages[0]):  # it is spelt out already
            return replace(request, schema_form=form)
        demand = f"Reply with JSON alone. It must match this JSON Schema:\n{json.dumps(request.schema)}"
        first, *rest = request.messages
        if first["role"] == "system":
            messages = [{**first, "content": f"{first['content']}\n\n{demand}"}, *rest]
        else:
            messages = [{"role": "system", "content": demand}, first, *rest]
        return replace(request, messages=messages, schema_form=form)

    def _form(self, schema: JsonSchema, forms: dict[str | None, SchemaForm]) -> SchemaForm:
        known = (forms.get(None), forms.get(json.dumps(schema))) if forms else ()
        form: SchemaForm = "prompt" if "prompt" in known else "json" if "json" in known else "schema"
        if form == "schema":
            try:
                wire_schema(schema, keep_bounds=self._route.traits.keeps_bounds)
            except NotStrict:
                form = "json"
        # JSON mode can only write objects.
        return "prompt" if form == "json" and schema.get("type", "object") != "object" else form

    def _kinds(self, name: str, request: Request) -> tuple[object, object]:
        """Two keys for the requests that a refusal covers: one if the value of `name` was refused, one if `name` was.

        What a model takes depends on the other arguments: some take a temperature only while they do not reason.
        """
        if name in _ALWAYS_ALIKE:
            return name, name
        with_these_arguments = name, repr(self._route.settings)
        circumstance = request.temperature if name == "temperature" else bool(request.tools)
        return (*with_these_arguments, circumstance), with_these_arguments

    def _learn(self, fault: ModelFault, sent: Request, learned: _Adjustments) -> str | None:
        """Note what to change, and return how to tell the user. None when no change would help."""
        limit = fault.reply_limit
        if fault.excess and learned.room is None and sent.max_tokens - fault.excess >= SHORTEST_USEFUL_CAP:
            limit = sent.max_tokens - fault.excess
        if limit and limit < sent.max_tokens:
            if isinstance(fault, ContextOverflow):
                learned.room = limit
            else:
                learned.reply_limit = limit
            return "allows fewer tokens than max_tokens, so it was lowered"
        name = fault.refused
        if name == "response_format":
            if (form := _WEAKER.get(sent.schema_form)) is None or sent.schema is None:
                return None
            learned.schema_forms[None if fault.outright else json.dumps(sent.schema)] = form
            return _FORM_NOTES[form]
        if name is None or name in (*sent.refused, "max_completion_tokens"):
            return None
        learned.refused[self._kinds(name, sent)[fault.outright]] = name
        return (
            f"refused {name}, so {'it is sent as max_completion_tokens' if name == 'max_tokens' else 'it is left out'}"
        )
