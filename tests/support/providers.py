"""Loopback servers with the protocols and demands of particular providers. They are used as `MockServer` is."""

import itertools
import json

from .conversation import UNBOUND, has_unbound_thinking
from .server import KEY, MockServer, Received, strict_flaw, subschemas, text_of

_BOUNDS = {"minimum", "maximum", "exclusiveMinimum", "exclusiveMaximum", "minLength", "maxLength", "maxItems"}
SIGNATURE = "c2lnbmVkIHRob3VnaHQ="


class AnthropicRequest(Received):
    @property
    def system(self):
        return text_of(self.body.get("system"))

    @property
    def schema(self):
        wanted = self.body.get("output_format") or self.body.get("output_config", {}).get("format") or {}
        return wanted.get("schema")

    @property
    def tools(self):
        return [{**tool, "parameters": tool["input_schema"]} for tool in self.body.get("tools", [])]


class AnthropicServer(MockServer):
    model = "claude-sonnet-4-6"
    received = AnthropicRequest
    base_path = ""
    paths = r"/v1/messages"
    is_official = True
    thinks_between_calls = False

    def __init__(self, *args, **options):
        super().__init__(*args, **options)
        self._replies = {}

    def objection(self, request):
        body = request.body
        if has_unbound_thinking(request, self._asked, self._replies):
            # The client recovers from this refusal, which must not hide that it was earned.
            self._errors.append(AssertionError(UNBOUND))
            return UNBOUND
        if "max_tokens" not in body:
            return "max_tokens: Field required"
        if not 0 <= body.get("temperature", 0) <= 1:
            return "temperature: range: 0..1"
        if "temperature" in body and "top_p" in body:
            return "`temperature` and `top_p` cannot both be specified for this model. Please use only one."
        if not request.messages or request.messages[-1]["role"] != "user":
            return "The conversation must end with a user message."
        thinking = body.get("thinking", {})
        if thinking.get("type") in ("enabled", "adaptive") and body.get("temperature", 1) != 1:
            return "`temperature` may only be set to 1 when thinking is enabled or in adaptive mode."
        if thinking.get("budget_tokens", 0) >= body["max_tokens"]:
            return "`max_tokens` must be greater than `thinking.budget_tokens`."
        for turn in request.messages if body.get("thinking", {}).get("type") == "enabled" else ():
            blocks = turn["content"] if isinstance(turn["content"], list) else []
            if any(block["type"] == "tool_use" for block in blocks) and blocks[0].get("signature") != SIGNATURE:
                return "A final `assistant` message must start with a signed thinking block."
        results = [block["content"] for turn in request.messages for block in turn["content"] if "tool_use_id" in block]
        if any(isinstance(result, list) and "cache_control" in result[-1] for result in results):
            return "cache_control may not be specified within `tool_result.content`."
        nodes = list(subschemas(request.schema)) if request.schema else []
        for node in nodes:
            if bounds := node.keys() & _BOUNDS:
                return f"output_format.schema: property '{min(bounds)}' is not supported"
            if node.get("type") == "object" and node.get("additionalProperties") is not False:
                return "output_format.schema: 'additionalProperties' must be explicitly set to false"
        if sum("anyOf" in node or isinstance(node.get("type"), list) for node in nodes) > 16:
            return "Schemas contains too many parameters with union types (limit: 16)."
        return None

    def error(self, status, message):
        kind = {400: "invalid_request_error", 401: "authentication_error", 429: "rate_limit_error"}.get(status)
        return {"type": "error", "error": {"type": kind or "api_error", "message": message or f"Mock error {status}"}}

    def whole(self, request, say, usage):
        blocks = [{"type": "thinking", "thinking": say.reasoning, "signature": SIGNATURE}] if say.reasoning else []
        blocks += [{"type": "text", "text": say.content}] if say.content else []
        for index, (name, given) in enumerate(say.calls):
            if index and self.thinks_between_calls:
                blocks.append(
                    {"type": "thinking", "thinking": f"Now call {index}.", "signature": f"{index}{SIGNATURE}"}
                )
            call_id = f"toolu_{request.number}_{index}"
            blocks.append({"type": "tool_use", "id": call_id, "name": name, "input": json.loads(given or "{}")})
        if request.number in self._asked:
            self._replies[request.number] = blocks
        stop = {"length": "max_tokens", "content_filter": "refusal"}.get(say.finish_reason, say.finish_reason)
        return {
            "id": f"msg_{request.number}",
            "type": "message",
            "role": "assistant",
            "model": request.body["model"],
            "content": blocks,
            "stop_reason": "refusal" if say.refusal else stop or ("tool_use" if say.calls else "end_turn"),
            "stop_sequence": None,
            "usage": {"input_tokens": usage[0], "output_tokens": usage[1], **say.details},
        }

    def events(self, request, say, usage):
        def event(kind, **fields):
            return f"event: {kind}\ndata: {json.dumps({'type': kind, **fields})}\n\n"

        message = self.whole(request, say, usage)
        so_far = {**message["usage"], "output_tokens": 1}
        yield event("message_start", message={**message, "content": [], "stop_reason": None, "usage": so_far})
        for index, block in enumerate(message["content"]):
            if block["type"] == "tool_use":
                opening, kind, name, text = (
                    {"input": {}},
                    "input_json_delta",
                    "partial_json",
                    json.dumps(block["input"]),
                )
            else:
                name = block["type"]
                opening, kind, text = dict.fromkeys(block.keys() - {"type"}, ""), f"{name}_delta", block[name]
            yield event("content_block_start", index=index, content_block={**block, **opening})
            for piece in say.pieces(text):
                yield event("content_block_delta", index=index, delta={"type": kind, name: piece})
            if "signature" in block:
                signed = {"type": "signature_delta", "signature": block["signature"]}
                yield event("content_block_delta", index=index, delta=signed)
            yield event("content_block_stop", index=index)
        yield event("message_delta", delta={"stop_reason": message["stop_reason"]}, usage={"output_tokens": usage[1]})
        yield event("message_stop")


class GeminiRequest(Received):
    @property
    def messages(self):
        return [{"role": turn.get("role", "user"), "content": turn["parts"]} for turn in self.body["contents"]]

    @property
    def system(self):
        return text_of((self.body.get("system_instruction") or self.body.get("systemInstruction") or {}).get("parts"))

    @property
    def config(self):
        return {name.replace("_", "").lower(): value for name, value in self.body.get("generationConfig", {}).items()}

    @property
    def schema(self):
        return self.config.get("responsejsonschema") or self.config.get("responseschema")

    @property
    def tools(self):
        groups = self.body.get("tools", [])
        return [tool for group in groups for declarations in group.values() for tool in declarations]

    @property
    def stream(self):
        return ":streamGenerateContent" in self.path


class GeminiServer(MockServer):
    model = "gemini/gemini-2.5-flash"
    received = GeminiRequest
    base_path = "/v1beta"
    paths = r"/v1beta/models/[\w.-]+:(generateContent|streamGenerateContent)"

    def objection(self, request):
        if KEY not in (request.headers.get("x-goog-api-key", "") + request.path):
            return "API key not valid. Please pass a valid API key."
        if request.tools and request.config.get("responsemimetype") == "application/json":
            return "Function calling with a response mime type: 'application/json' is unsupported"
        for turn in request.body["contents"]:
            calls = [part for part in turn["parts"] if part.keys() & {"functionCall", "function_call"}]
            if calls and calls[0].get("thoughtSignature") != SIGNATURE:
                return "Function call is missing a thought_signature in functionCall parts."
        for node in subschemas(request.schema or {}):
            # The older field takes an OpenAPI subset, which lacks the keyword altogether.
            if "additionalProperties" in node and (node["additionalProperties"] or "responseschema" in request.config):
                return "Unknown name \"additionalProperties\" at 'generation_config.response_schema'"
        return None

    def error(self, status, message):
        kind = {400: "INVALID_ARGUMENT", 429: "RESOURCE_EXHAUSTED"}.get(status, "UNKNOWN")
        return {"error": {"code": status, "message": message or f"Mock error {status}", "status": kind}}

    def whole(self, request, say, usage):
        parts = [{"text": say.reasoning, "thought": True}] if say.reasoning else []
        parts += [{"text": say.content}] if say.content else []
        return self._ending(say, usage, parts)

    def events(self, request, say, usage):
        parts = [{"text": piece, "thought": True} for piece in say.pieces(say.reasoning)]
        parts += [{"text": piece} for piece in say.pieces(say.content)]
        chunks = [{"candidates": [{"content": {"role": "model", "parts": [part]}, "index": 0}]} for part in parts[:-1]]
        for chunk in (*chunks, self._ending(say, usage, parts[-1:])):
            yield f"data: {json.dumps(chunk)}\r\n\r\n"

    def _ending(self, say, usage, parts):
        calls = [{"functionCall": {"name": name, "args": json.loads(given or "{}")}} for name, given in say.calls]
        parts = parts + [{**call, "thoughtSignature": SIGNATURE} for call in calls[:1]] + calls[1:]
        finish = {"length": "MAX_TOKENS", "content_filter": "SAFETY"}.get(
            say.finish_reason, say.finish_reason or "STOP"
        )
        candidate = {"content": {"role": "model", "parts": parts}, "finishReason": "SAFETY" if say.refusal else finish}
        counts = {"promptTokenCount": usage[0], "candidatesTokenCount": usage[1], "totalTokenCount": sum(usage)}
        return {"candidates": [{**candidate, "index": 0}], "usageMetadata": counts}


class ResponsesRequest(Received):
    @property
    def messages(self):
        return [item for item in self.body["input"] if "role" in item]

    @property
    def system(self):
        return self.body.get("instructions") or super().system

    @property
    def schema(self):
        return self.body.get("text", {}).get("format", {}).get("schema")

    @property
    def tools(self):
        return self.body.get("tools", [])


class ResponsesServer(MockServer):
    """The protocol of some of OpenAI's models, and of the newer ones when they reason and have tools."""

    model = "gpt-5-codex"
    received = ResponsesRequest
    paths = r"/v1/responses"
    is_official = True

    def objection(self, request):
        reasoning = [item for item in request.body["input"] if item.get("type") == "reasoning"]
        if request.body.get("store") is False and not all(item.get("encrypted_content") for item in reasoning):
            return "Item not found. Items are not persisted when `store` is set to false."
        flaw = request.schema and strict_flaw(request.schema)
        return flaw and f"Invalid schema for response_format: {flaw}."

    def whole(self, request, say, usage):
        thought = {"type": "reasoning", "summary": [{"type": "summary_text", "text": say.reasoning}]}
        thought["encrypted_content"] = SIGNATURE
        phase = "commentary" if say.calls else "final_answer"
        text = {"type": "output_text", "text": say.content, "annotations": []}
        items = [thought] if say.reasoning else []
        items += [{"type": "message", "role": "assistant", "content": [text], "phase": phase}] if say.content else []
        items += [
            {"type": "function_call", "call_id": f"call_{request.number}_{index}", "name": name, "arguments": given}
            for index, (name, given) in enumerate(say.calls)
        ]
        reason = {"length": "max_output_tokens", "content_filter": "content_filter"}.get(
            say.finish_reason, say.finish_reason
        )
        return {
            "id": f"resp_{request.number}",
            "object": "response",
            "created_at": 1,
            "model": request.body["model"],
            "status": "incomplete" if reason else "completed",
            "incomplete_details": reason and {"reason": reason},
            "output": [{"id": f"item_{index}", "status": "completed", **item} for index, item in enumerate(items)],
            "parallel_tool_calls": True,
            "tool_choice": "auto",
            "tools": [],
            "service_tier": say.tier,
            "usage": {
                "input_tokens": usage[0],
                "output_tokens": usage[1],
                "total_tokens": sum(usage),
                "input_tokens_details": {"cached_tokens": 0, "cache_write_tokens": 0},
                "output_tokens_details": {"reasoning_tokens": 0},
                **say.details,
            },
        }

    def events(self, request, say, usage):
        numbers = itertools.count()

        def event(kind, **fields):
            fields["sequence_number"] = next(numbers)
            return f"event: response.{kind}\ndata: {json.dumps({'type': f'response.{kind}', **fields})}\n\n"

        response = self.whole(request, say, usage)
        yield event("created", response={**response, "status": "in_progress", "output": [], "usage": None})
        for index, item in enumerate(response["output"]):
            kind, text, empty = {
                "reasoning": ("reasoning_summary_text", say.reasoning, {"summary": []}),
                "message": ("output_text", say.content, {"content": []}),
                "function_call": ("function_call_arguments", item.get("arguments"), {"arguments": ""}),
            }[item["type"]]
            place = {"item_id": item["id"], "output_index": index, "content_index": 0, "summary_index": 0}
            yield event("output_item.added", output_index=index, item={**item, **empty})
            if item["type"] == "message":
                yield event("content_part.added", part={**item["content"][0], "text": ""}, **place)
                place["logprobs"] = []
            yield from (event(f"{kind}.delta", delta=piece, **place) for piece in say.pieces(text))
            yield event("output_item.done", output_index=index, item=item)
        yield event(response["status"], response=response)


class GatewayServer(ResponsesServer):
    """Both of OpenAI's protocols, at an address that is not OpenAI's."""

    model = "gpt-5.6"
    paths = r".*/(chat/completions|responses)"
    is_official = False

    def received(self, body, *rest):
        return (ResponsesRequest if "input" in body else Received)(body, *rest)

    def objection(self, request):
        return self._protocol(request).objection(self, request)

    def whole(self, request, say, usage):
        return self._protocol(request).whole(self, request, say, usage)

    def events(self, request, say, usage):
        return self._protocol(request).events(self, request, say, usage)

    def _protocol(self, request):
        return ResponsesServer if "input" in request.body else MockServer


class OpenAIServer(MockServer):
    """OpenAI's own Chat Completions, which is stricter with its newer models."""

    model = "gpt-5.4"
    is_official = True

    def objection(self, request):
        body = request.body
        if body["model"].startswith(("gpt-5", "o3")) and "max_tokens" in body:
            return "Unsupported parameter: 'max_tokens' is not supported with this model."
        if body.get("reasoning_effort", "none") != "none" and body.get("temperature", 1) != 1:
            return "Unsupported value: 'temperature' does not support that value with this model."
        return super().objection(request)


class DeepSeekServer(MockServer):
    model = "deepseek/deepseek-reasoner"

    def objection(self, request):
        if any("reasoning_content" not in message for message in _tool_turns(request)):
            return "The `reasoning_content` in the thinking mode must be passed back to the API."
        return super().objection(request)


class GroqServer(MockServer):
    model = "groq/openai/gpt-oss-120b"

    def objection(self, request):
        if any("reasoning_content" in message for message in request.messages):
            return "'messages.1' : property 'reasoning_content' is unsupported"
        return super().objection(request)

    def dialect(self, part):
        return {name.removesuffix("_content"): value for name, value in part.items()}


class OpenRouterServer(MockServer):
    """As it is with a model of Anthropic's behind it."""

    model = "openrouter/anthropic/claude-sonnet-4.6"

    def objection(self, request):
        for message in _tool_turns(request):
            if [block.get("signature") for block in message.get("reasoning_details", ())] != [SIGNATURE]:
                return "A final `assistant` message must start with a signed thinking block."
        return super().objection(request)

    def dialect(self, part):
        block = {"type": "reasoning.text", "index": 0}
        if thought := part.pop("reasoning_content", None):
            part["reasoning"] = block["text"] = thought
        if _first_call(part):
            block["signature"] = SIGNATURE
        return {**part, "reasoning_details": [block]} if block.keys() & {"text", "signature"} else part


class GeminiChatServer(MockServer):
    """Gemini's endpoint for OpenAI's protocol."""

    model = "gemini/gemini-3.5-flash"
    base_path = "/v1beta/openai"
    paths = r"/v1beta/openai/chat/completions"

    def objection(self, request):
        if not all("extra_content" in message["tool_calls"][0] for message in _tool_turns(request)):
            return "Function call is missing a thought_signature in functionCall parts."
        return super().objection(request)

    def dialect(self, part):
        part.pop("reasoning_content", None)
        if call := _first_call(part):
            call["extra_content"] = {"google": {"thought_signature": SIGNATURE}}
        return part


class OllamaServer(MockServer):
    """Its own protocol, without streams."""

    model = "ollama_chat/qwen3"
    base_path = ""
    paths = r"/api/chat"

    def whole(self, request, say, usage):
        message = {"role": "assistant", "content": say.content}
        return {
            "message": message,
            "done": True,
            "done_reason": "stop",
            "prompt_eval_count": usage[0],
            "eval_count": usage[1],
        }


def _tool_turns(request):
    return [message for message in request.messages if message.get("tool_calls")]


def _first_call(part):
    return next((call for call in part.get("tool_calls", ()) if call.get("id", "").endswith("_0")), None)
