"""Prices, limits and features from the file that ships with litellm, read without the seconds that its import takes."""

from __future__ import annotations

import json
import mmap
import re
from collections.abc import Mapping
from dataclasses import dataclass, replace
from functools import lru_cache
from importlib.util import find_spec
from pathlib import Path
from typing import Any

from .protocol import Price, PromptCache, Traits

_INPUT, _OUTPUT = "input_cost_per_token", "output_cost_per_token"
_READ, _WRITE = "cache_read_input_token_cost", "cache_creation_input_token_cost"
_LONG_PROMPT = re.compile(rf"{_INPUT}_above_(\d+)k_tokens")
_TIERS = {"priority": "_priority", "fast": "_priority", "flex": "_flex", "ultrafast": "_ultrafast"}
_LONGEST_ENTRY = 2**15
_SHORTEST_CACHED_PROMPT = 1024
_DROP_IMAGES_SILENTLY = ("sambanova", "heroku")
"""litellm sends these providers a message's text alone, so no refusal would tell that a model cannot see."""


@dataclass(slots=True)
class Counts:
    """What a server says that a call used. `read` includes the cache's tokens, and `written` the reasoning."""

    read: int
    written: int
    cache_read: int = 0
    cache_written: int = 0
    reasoning: int = 0
    tier: str | None = None
    surcharges: tuple[str, ...] = ()
    """The names of whatever multiplies the price, such as the region, or Anthropic's fast mode."""
    cost: float | None = None
    """The cost in dollars, if the provider reported it."""


def listing(model_name: str, provider: str) -> Mapping[str, Any]:
    """The model's entry, which is empty if there is none."""
    short_name = model_name.removeprefix(f"{provider}/")
    entries = map(_look_up, (f"{provider}/{short_name}", short_name))
    return next((entry for entry in entries if entry and _owner(entry) == provider), {})


def provider(model_name: str) -> str:
    return _owner(entry) if (entry := _look_up(model_name)) else ""


def traits(model_name: str, provider: str, llm_args: Mapping[str, Any] | None = None) -> Traits:
    if not (entry := listing(model_name, provider)):
        return Traits(price=Price(0, 0)) if provider in ("ollama", "ollama_chat") else Traits()
    reasons = entry.get("supports_reasoning") and not reasoning_is_off(entry, llm_args or {})
    sees_images = entry.get("supports_vision", False if provider in _DROP_IMAGES_SILENTLY else None)
    return Traits(
        entry.get("max_input_tokens"),
        entry.get("max_output_tokens"),
        _price(entry),
        gives_logprobs=provider == "openai" and entry["mode"] == "chat" and not reasons,
        sees_images=None if provider == "ollama" else sees_images,
        binds_thinking="claude" in model_name and bool(entry.get("thinking_always_on")),
    )


def reasoning_is_off(entry: Mapping[str, Any], llm_args: Mapping[str, Any]) -> bool:
    return (llm_args.get("reasoning_effort") or entry.get("default_reasoning_effort")) == "none"


def prompt_cache(model_name: str, provider: str) -> PromptCache | None:
    entry = listing(model_name, provider)
    least = int(entry.get("prompt_cache_min_tokens") or _SHORTEST_CACHED_PROMPT)
    if "claude" in model_name and (provider in ("anthropic", "openrouter") or _WRITE in entry):
        return PromptCache(least, "cache_control")
    if provider == "openai" and entry.get("supports_prompt_cache_breakpoint"):
        return PromptCache(least, "prompt_cache_breakpoint")
    return PromptCache(least) if _READ in entry else None


def as_given(listed: Price | None, input_price: float, output_price: float) -> Price:
    """The user's own prices. The cache costs the same share of the input's price as it does in the list."""
    scale = input_price / listed.input if listed and listed.input else 0
    cache = {name: scale * listed.sheet[name] for name in (_READ, _WRITE) if listed and name in listed.sheet}
    return Price(input_price, output_price, {_INPUT: input_price, _OUTPUT: output_price, **cache}, is_given=True)


def at_tier(price: Price, tier: str) -> Price:
    rates = (_rate(price, name, 0, tier) for name in (_INPUT, _OUTPUT))
    return replace(price, input=next(rates), output=next(rates), tier=tier)


def ceiling(price: Price, input_tokens: int) -> Price:
    """The most that a token of such a request can cost: all of it may be written to the prompt cache."""
    if not price.sheet:
        return price
    read, write, output = (_rate(price, name, input_tokens, price.tier) for name in (_INPUT, _WRITE, _OUTPUT))
    return Price(max(read, write), output)


def bill(price: Price | None, counts: Counts) -> float | None:
    if counts.cost is not None and not (price and price.is_given):
        return counts.cost
    if price is None or not price.sheet:
        return price.of(counts.read, counts.written) if price else None
    is_plain = not (counts.cache_read or counts.cache_written or counts.surcharges or price.tier)
    if is_plain and counts.tier not in _TIERS and not 0 < price.long_prompt < counts.read:
        return price.of(counts.read, counts.written)
    tokens = {
        _INPUT: max(counts.read - counts.cache_read - counts.cache_written, 0),
        _READ: counts.cache_read,
        _WRITE: counts.cache_written,
        _OUTPUT: counts.written,
    }
    tier = counts.tier or price.tier
    cost = sum(count * _rate(price, name, counts.read, tier) for name, count in tokens.items() if count)
    for surcharge in counts.surcharges:
        cost *= price.sheet.get("provider_specific_entry", {}).get(surcharge, 1)
    return float(cost)


def _rate(price: Price, name: str, input_tokens: int, tier: str) -> float:
    sheet = price.sheet
    name = name if name in sheet else _INPUT
    if (
        0 < price.long_prompt < input_tokens
        and (dearer := f"{name}_above_{price.long_prompt // 1000}k_tokens") in sheet
    ):
        name = dearer
    if not (suffix := _TIERS.get(tier)) or not sheet[_INPUT]:
        return float(sheet[name])
    return float(sheet.get(name + suffix) or sheet[name] * sheet.get(_INPUT + suffix, sheet[_INPUT]) / sheet[_INPUT])


def _price(entry: Mapping[str, Any]) -> Price | None:
    if entry.get(_INPUT) is None or entry.get(_OUTPUT) is None:
        return None
    thresholds = [int(found[1]) * 1000 for found in map(_LONG_PROMPT.fullmatch, entry) if found]
    return Price(entry[_INPUT], entry[_OUTPUT], entry, min(thresholds, default=0))


def _owner(entry: Mapping[str, Any]) -> str:
    """The entry's provider, without the product in names such as "vertex_ai-language-models", "bedrock_converse"."""
    return str(entry["litellm_provider"]).partition("-")[0].removesuffix("_converse")


@lru_cache(maxsize=256)
def _look_up(name: str) -> Mapping[str, Any]:
    """Parses one model's entry. The whole table has thousands, and would delay the first reply."""
    spec = find_spec("litellm")
    if spec is None or spec.origin is None:
        return {}
    path = Path(spec.origin).with_name("model_prices_and_context_window_backup.json")
    with path.open("rb") as file, mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_READ) as table:
        found = re.search(re.escape(json.dumps(name).encode()) + rb"\s*:\s*(?=\{)", table)
        text = table[found.end() : found.end() + _LONGEST_ENTRY].decode(errors="replace") if found else "{}"
        del found  # it holds the file open
    entry = json.JSONDecoder().raw_decode(text)[0]
    is_chat = entry.get("mode") in ("chat", "responses")
    return {name: value for name, value in entry.items() if value is not None} if is_chat else {}
