"""What a failed request means, and what the user can do about it."""

from __future__ import annotations

import json
import re
from collections.abc import Collection, Iterable
from typing import Any

from ...base.remedies import Advice, Remedy
from ..connection import HEADER_VARIABLES, KEY_VARIABLES, environment_headers, scrub
from ..protocol import (
    CHAT,
    EARLIER_THINKING,
    IMAGES,
    RESPONSES,
    SHORTEST_USEFUL_CAP,
    USER_AFTER_TOOL,
    ContextOverflow,
    ModelFault,
)

DEFAULT_TIMEOUT = 300.0
"""Seconds of silence. A reasoning model sends nothing while it thinks."""
MAX_REPLY_BYTES = 16 * 2**20
USE_EMBEDDED_MODEL = Advice("use ", Remedy.MODEL, ", which needs no key.", model="local")

_QUOTA = re.compile(
    r"insufficient[_ ](quota|balance|credits)|credit balance|billing.hard.limit|budget.exceeded|quotaId\W+\w+PerDay"
    r"|API usage limits|spend(ing)?[_ ](limit|cap)",
    re.I,
)
_BAD_KEY = re.compile(r"api[_ ]key[_ ](not valid|invalid|expired)|(incorrect|pass a valid) api key", re.I)
_FLAGGED = re.compile(
    r"moderation|(input|prompt|content|request) (was|is|has been) flagged|guardrail"
    r"|content[_ ](filter|policy|violates)",
    re.I,
)
_FILTERED = re.compile(r"\"(content_filter|content_policy_violation|\w+_policy)\"|ResponsibleAIPolicy|usage policy")
_FILTER_CATEGORY = re.compile(r'"(\w+)":\s*\{[^{}]*"filtered":\s*true')
_BAD_GENERATION = re.compile(r"tool_use_failed|json_validate_failed|output_parse_failed")
_BEYOND_ALLOWANCE = re.compile(r"Request too large.{0,300}?Limit (\d+), Requested (\d+)", re.S)
_RETRY_DELAY = re.compile(r"(?:retryDelay\W+|try again in )(?:(\d+)h)?(?:(\d+)m(?!s))?(\d+(?:\.\d+)?)(m?s)")
_OVERFLOW = re.compile(
    r"context[_ ](length|window|size|limit)|(prompt|input) is too long|input token count|maximum model length",
    re.I,
)
_SCHEMA = re.compile(r"schema|response_?format|output_?(format|config)|json[_ ](mode|object)|mime|grammar|guided", re.I)
_REFUSAL = re.compile(
    r"unsupported|not support|n't support|unrecognized|unknown|unexpected|not permitted|not allowed|extra_forbidden"
    r"|deprecated|cannot both|may only|must be|range|less than or equal",
    re.I,
)
_OUTRIGHT = re.compile(
    r"unsupported parameter|unknown (parameter|field|name|variant)|unrecognized|extra.(forbidden|inputs)|is deprecated"
    r"|is unavailable|not supported (with|by|for|on) this model|model does not support|does not support parameters",
    re.I,
)
_OF_THE_SCHEMA = re.compile(r"invalid schema|schema[.:]", re.I)
_ALSO_CALLED = {
    "reasoning_effort": r"reasoning\.?effort|output_config\.effort|effort parameter|thinking",
    "stop": "stop_sequences",
    "seed": "random_seed",
    "include": "encrypted content",
}
_REPLY_LIMIT = re.compile(r"max_\w*tokens.{0,200}?(?:supports at most|less than or equal to|\d >|\[1,) `?(\d+)")
_WINDOW = re.compile(r"cannot be greater than max_model_len[=a-z_]*(\d+)")
_ROOM_IN_WINDOW = re.compile(
    r"context length is (\d+).*?(?:has (\d+) input tokens|\((\d+) in (?:the messages|your prompt))", re.S
)
_NO_IMAGES = re.compile(
    r"image_url is only supported|unknown variant `image_url|content must be a string|not a (multimodal|vision)"
    r"|(not|n't|no endpoints found that) support.{0,20}(image|vision|multimodal)"
    r"|(images?|vision)( input| content)?s? (is|are) not (supported|enabled)",
    re.I,
)
_ERROR_CHARS = 20_000
_NEEDED = (
    *("model", "messages", "input", "system", "stream", "tools", "response_format", "store"),
    *(CHAT, RESPONSES, IMAGES),
)


class ReplyTimeout(ModelFault):
    """No reply came in time."""


def from_response(
    status: int, body: str, *, sent: Collection[str], secrets: Iterable[str], retry_after: float | None = None
) -> ModelFault:
    """The fault for an HTTP error. `sent` names the parameters of the request."""
    body = scrub(body, secrets)[:_ERROR_CHARS]
    header_values = [value for provider in HEADER_VARIABLES for value in environment_headers(provider).values()]
    said = f"HTTP {status}: {gist(scrub(body, header_values))}"
    if status < 500 and "logprobs" in sent and "logprobs" in body.lower():  # OpenAI refuses them with a 403
        return ModelFault(f"the server gives no log-probabilities ({said}).", status=status, refused="logprobs")
    if status == 400 and _BAD_GENERATION.search(body):  # first, since Groq quotes whatever the model wrote
        message = f"the model wrote a broken tool call or JSON ({said}). Run again, or use a stronger model."
        return ModelFault(message, status=status, transient=True)
    if status in (400, 404, 422) and IMAGES in sent and _NO_IMAGES.search(body):
        message = f"the model cannot see images ({said}). Use one that can, or add text to the file with OCR."
        return ModelFault(message, status=status, refused=IMAGES)
    if form := _refused_form(status, body, sent):
        return ModelFault(f"the server refused {form} ({said}). Change the model.", status=status, refused=form)
    if (status == 403 and _FLAGGED.search(body)) or (status == 400 and _FILTERED.search(body)):
        kinds = "".join(f" for {kind}" for kind in _FILTER_CATEGORY.findall(body)[:1])
        advice = "Reword the task, or change the model."
        return ModelFault(f"the provider's content filter refused the input{kinds} ({said}). {advice}", status=status)
    if status in (413, 429) and (sizes := _BEYOND_ALLOWANCE.search(body)):
        advice = Advice("Shorten the input, raise the account's limit, or lower ", Remedy.CHANGE_MAX_TOKENS, to=1000)
        message = Advice(f"the request alone is more than the account may send in a minute ({said}). ", advice, ".")
        return ContextOverflow(message, status=status, excess=max(int(sizes[2]) - int(sizes[1]), 0))
    if status == 402 or (status < 500 and _QUOTA.search(body)):
        return ModelFault(f"the account has no quota left ({said}). Check its billing.", status=status, systemic=True)
    if status in (401, 403) or _BAD_KEY.search(body):
        advice = Advice(f"the server refused the key ({said}). ", Remedy.CHECK_KEY, ", or the provider's key variable.")
        return ModelFault(advice, status=status, systemic=True)
    if status == 429:
        advice = Advice(f"the rate limit was reached ({said}). ", Remedy.SLOW_DOWN, ".")
        return ModelFault(advice, status=status, transient=True, retry_after=retry_after or _retry_delay(body))
    if status in (408, 498) or status >= 500:
        message = f"the server failed ({said}). Run again later."
        return ModelFault(message, status=status, transient=True, retry_after=retry_after)
    if status < 400:
        message = Advice(f"the server redirects (HTTP {status}). Set ", Remedy.API_BASE, " to the final address.")
        return ModelFault(message, status=status, systemic=True)
    if status in (404, 405):
        advice = Advice("Check the model name, and the ", Remedy.API_BASE, ", which usually ends in /v1.")
        return ModelFault(Advice(f"the model was not found ({said}). ", advice), status=status, systemic=True)
    if status == 413 or _OVERFLOW.search(body):
        message = f"the request is too long for the model ({said}). Shorten the input, or choose a larger model."
        return ContextOverflow(message, status=status, reply_limit=_room_in_window(body))
    limit = _reply_limit(body)
    return ModelFault(
        Advice(f"the server refused the request ({said}). Check ", Remedy.LLM_ARGS, " against what this model takes."),
        status=status,
        refused=None if limit else _refused_parameter(body, sent),
        outright=bool(_OUTRIGHT.search(body) and not _OF_THE_SCHEMA.search(body)),
        reply_limit=limit,
    )


def silence(seconds: float, *, stalled_for: float | None = None) -> ModelFault:
    sent = f"only keep-alives for {stalled_for:g} s" if stalled_for else f"nothing for {seconds:g} s"
    message = Advice(f"the server sent {sent}. If the model needs longer, ", Remedy.RAISE_TIMEOUT, ".")
    # After minutes of waiting, another attempt would only double the wait, and perhaps the bill.
    return ReplyTimeout(message, transient=seconds < DEFAULT_TIMEOUT)


def ended_early() -> ModelFault:
    return ModelFault("the reply broke off before its end. Check the connection and run again.", transient=True)


def too_large() -> ModelFault:
    cause = f"the reply is larger than {MAX_REPLY_BYTES // 2**20} MiB."
    return ModelFault(Advice(cause, " Lower ", Remedy.CHANGE_MAX_TOKENS, ".", to=1000))


def unreachable(endpoint: str, reason: str) -> ModelFault:
    advice = Advice("Check that the server is running, the ", Remedy.API_BASE, ", and any proxy variables.")
    return ModelFault(Advice(f"could not connect to {endpoint} ({reason}). ", advice), transient=True, systemic=True)


def missing_key(variable: str, model_name: str = "") -> ModelFault:
    advice = Advice(f"{variable} is not set. Set it, or ", USE_EMBEDDED_MODEL)
    if model_name.startswith("openai/"):  # a saved team keeps such a name, but not its server's address
        advice = Advice("if it runs on your own server, give its ", Remedy.API_BASE, ". For OpenAI, ", advice)
    return ModelFault(advice, systemic=True)


def key_not_sent(endpoint: str, provider: str) -> ModelFault:
    other = (
        "; OPENAI_API_KEY is not sent to other servers"
        if provider == "openai"
        else f", or set {KEY_VARIABLES[provider][0]}"
    )
    advice = Advice(f"{endpoint} wants a key (HTTP 401). ", Remedy.GIVE_KEY, f"{other}.")
    return ModelFault(advice, status=401, systemic=True)


def gist(body: str) -> str:
    """The server's own message, taken out of the JSON or HTML that it came in."""
    found: Any
    try:
        found = json.loads(body)
    except (ValueError, RecursionError):
        found = re.sub(r"<[^<>]*>", " ", body[:4000])
    if isinstance(found, list) and len(found) == 1:  # Gemini's form
        (found,) = found
    while isinstance(found, dict) and (inner := found.get("error") or found.get("message") or found.get("detail")):
        # OpenRouter says only "Provider returned error", and keeps the provider's own reply aside.
        if isinstance(aside := found.get("metadata"), dict) and (raw := aside.get("raw")):
            return f"{gist(str(found.get('message')))}: {gist(raw if isinstance(raw, str) else json.dumps(raw))}"
        found = found["message"] if found.get("message") else inner
    text = "".join(letter for letter in " ".join(str(found)[:4000].split()) if letter.isprintable()).rstrip(".")
    return (text[:300] + "…" if len(text) > 300 else text) or "no reason given"


def _refused_form(status: int, body: str, sent: Collection[str]) -> str | None:
    """What the server objects to in the request's protocol or its order of messages."""
    if status in (404, 405) and RESPONSES in sent:
        return RESPONSES
    if status in (400, 404) and CHAT in sent and "v1/responses" in gist(body):
        return CHAT
    if status == 400 and "bound to a different conversation" in body:
        return EARLIER_THINKING
    if status == 400 and "role 'user' after role 'tool'" in gist(body):
        return USER_AFTER_TOOL
    return None


def _refused_parameter(body: str, sent: Collection[str]) -> str | None:
    said = gist(body)
    mentions = [
        (mention.start(), name)
        for name in sent
        if name not in _NEEDED and (mention := re.search(rf"(?<!\w)({_spellings(name)})(?!\w)", said, re.I))
    ]
    if "response_format" in sent and _SCHEMA.search(body):
        return "response_format"
    return min(mentions)[1] if mentions and _REFUSAL.search(body) else None


def _spellings(name: str) -> str:
    return "|".join(filter(None, (re.escape(name), _ALSO_CALLED.get(name))))


def _reply_limit(body: str) -> int | None:
    if window := _WINDOW.search(body):
        return int(window[1]) // 2
    limit = _REPLY_LIMIT.search(body)
    return int(limit[1]) if limit else None


def _room_in_window(body: str) -> int | None:
    """The tokens left for a reply, by the error's figures. vLLM and others count max_tokens against the window."""
    numbers = _ROOM_IN_WINDOW.search(body)
    room = int(numbers[1]) - int(numbers[2] or numbers[3]) if numbers else 0
    return room if room >= SHORTEST_USEFUL_CAP else None


def _retry_delay(body: str) -> float | None:
    """The seconds to wait, if the body names them. Gemini says so only there, and OpenAI and Groq also there."""
    if (delay := _RETRY_DELAY.search(body)) is None:
        return None
    hours, minutes, rest, unit = delay.groups("0")
    return 3600 * int(hours) + 60 * int(minutes) + float(rest) / (1000 if unit == "ms" else 1)
