"""An LLM argument as it is typed after an option: NAME=VALUE."""

from __future__ import annotations

import json
from typing import Any

from .connection import api_base_in, is_secret, secrets_in


def read_llm_arg(typed: str) -> tuple[str, Any]:
    """The value is JSON, or else text. An error never repeats it, since it may be a key."""
    name, equals, text = typed.partition("=")
    if not (equals and name.isidentifier() and text):
        raise ValueError("--llm-arg takes NAME=VALUE, as in --llm-arg timeout=600.")
    try:
        value = json.loads({"True": "true", "False": "false"}.get(text, text))
    except ValueError:
        value = text
    if is_secret(name) or secrets_in({name: value}):
        raise ValueError("--llm-arg takes no key. Put it in an environment variable, and add --api-key-name ENV_VAR.")
    if api_base_in({name: value}):
        raise ValueError("Give the server's address with --api-base URL.")
    return name, value
