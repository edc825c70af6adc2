"""Fits a request to what a model takes, learning from what it refuses."""

from __future__ import annotations

import json
from dataclasses import replace

from ...base.structured import JsonSchema
from ..endpoints import LearnedLimits, states
from ..protocol import ContextOverflow, Model, ModelFault, OnText, Reply, Request, Route, SchemaForm
from ..wire.strict_schema import NotStrict, wire_schema

_WEAKER: dict[SchemaForm, SchemaForm] = {"schema": "json", "json": "prompt"}
_FORM_NOTES = {
    "json": "refused a JSON schema, so it is asked in JSON mode with the schema in the prompt",
    "prompt": "refused JSON mode, so it gets the schema in the prompt alone",
}


class Adapting:
    def __init__(self, model: Model, route: Route) -> None:
        self._model = model
        self._route = route

    async def complete(self, request: Request, on_text: OnText | None = None) -> Reply:
        state = states[self._route.endpoint].models[self._route.name]
        learned = known = state.limits
        notes: list[str] = []
        overflowed = False
        while True:
            sent = self._fit(request, learned)
            try:
                reply = await self._model.complete(sent, on_text)
                break
            except ModelFault as fault:
                if (lesson := _learn(fault, sent, learned)) is None:
                    raise
                learned, note = lesson
                overflowed |= isinstance(fault, ContextOverflow)
                notes.append(f"{self._route.name} {note}.")
        if learned is known:
            return reply
        # Remembered only now that it has worked, so that one misread error cannot spoil later calls.
        # The room left in the window depends on the prompt, so it says nothing about the next call.
        state.limits = replace(learned, reply_limit=known.reply_limit) if overflowed else learned
        fresh = [note for note in notes if note not in state.noted]
        state.noted.update(fresh)
        return replace(reply, notes=(*reply.notes, *fresh))

    def _fit(self, request: Request, learned: LearnedLimits) -> Request:
        cap = min(filter(None, (request.max_tokens, learned.reply_limit, self._route.traits.max_output_tokens)))
        if learned.refused or cap != request.max_tokens:
            request = replace(request, refused=learned.refused, max_tokens=cap)
        if request.schema is None or (form := self._form(request.schema, learned.schema_form)) == "schema":
            return request
        demand = f"Reply with JSON alone. It must match this JSON Schema:\n{json.dumps(request.schema)}"
        first, *rest = request.messages
        if first["role"] == "system":
            messages = [{**first, "content": f"{first['content']}\n\n{demand}"}, *rest]
        else:
            messages = [{"role": "system", "content": demand}, first, *rest]
        return replace(request, messages=messages, schema_form=form)

    def _form(self, schema: JsonSchema, form: SchemaForm) -> SchemaForm:
        if form == "schema":
            try:
                wire_schema(schema, keep_bounds=self._route.traits.keeps_bounds)
            except NotStrict:
                form = "json"
        # JSON mode can only write objects.
        return "prompt" if form == "json" and schema.get("type", "object") != "object" else form


def _learn(fault: ModelFault, sent: Request, learned: LearnedLimits) -> tuple[LearnedLimits, str] | None:
    """What to change after this fault and how to tell the user, or None when no change would help."""
    if fault.reply_limit and fault.reply_limit < sent.max_tokens:
        return replace(learned, reply_limit=fault.reply_limit), "allows fewer tokens than max_tokens, so it was lowered"
    if fault.refused == "response_format":
        form = _WEAKER.get(sent.schema_form)
        return (replace(learned, schema_form=form), _FORM_NOTES[form]) if form else None
    if fault.refused is None or fault.refused in (*learned.refused, "max_completion_tokens"):
        return None
    remedy = "it is sent as max_completion_tokens" if fault.refused == "max_tokens" else "it is left out"
    return replace(learned, refused=learned.refused | {fault.refused}), f"refused {fault.refused}, so {remedy}"
