"""Fits a request to what a model takes, learning from what it refuses."""

from __future__ import annotations

import json
import re
from dataclasses import dataclass, field, replace

from ...base.characters import with_whole_characters
from ...base.structured import JsonSchema
from ..endpoints import ModelState, states
from ..protocol import (
    CHAT,
    DEFAULT_TEMPERATURE,
    EARLIER_THINKING,
    IMAGES,
    RESPONSES,
    SHORTEST_USEFUL_CAP,
    USER_AFTER_TOOL,
    ContextOverflow,
    Model,
    ModelFault,
    OnText,
    Reply,
    Request,
    Route,
    SchemaForm,
    images_in,
    text_of,
)
from ..wire.strict_schema import NotStrict, wire_schema
from .reshaping import can_go_without_images, reshaped

_WEAKER: dict[SchemaForm, SchemaForm] = {"schema": "json", "json": "prompt"}
_FORM_NOTES = {
    "json": "refused a JSON schema, so it is asked in JSON mode with the schema in the prompt",
    "prompt": "refused JSON mode, so it gets the schema in the prompt alone",
}
_REMEDIES = {
    "max_tokens": "it is sent as max_completion_tokens",
    CHAT: "it is asked through Responses",
    RESPONSES: "it is asked through Chat Completions after all",
    IMAGES: "it is asked in words alone",
    USER_AFTER_TOOL: "a line of its own goes between them",
}
_ALWAYS_ALIKE = {
    *("max_tokens", "stream_options", "reasoning_content", "cache_control", "prompt_cache_breakpoint"),
    *(IMAGES, USER_AFTER_TOOL),
}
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
            sent = reshaped(self._fit(request, state, learned), self._route)
            try:
                reply = await self._model.complete(sent, on_text)
                break
            except ModelFault as fault:
                learned = learned or _Adjustments()
                if (note := self._learn(fault, sent, learned)) is None:
                    raise
                learned.notes.append(f"{self._route.name} {note}.")
        if IMAGES in sent.refused and images_in(request.messages) and not images_in(sent.messages):
            reply = replace(reply, notes=(*reply.notes, f"{self._route.name} cannot see, so images were left out."))
        if learned is None:
            return reply
        # Refused thinking is a fault of one conversation, and not of the model.
        state.refused |= {kind: name for kind, name in learned.refused.items() if name != EARLIER_THINKING}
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
        if name == IMAGES and not can_go_without_images(sent):
            return None
        learned.refused[self._kinds(name, sent)[fault.outright]] = name
        return f"refused {name}, so {_REMEDIES.get(name, 'it is left out')}"
