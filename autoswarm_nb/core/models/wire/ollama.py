"""Guards against Ollama's silent cut of a prompt that is longer than its window, 4,096 tokens on most machines."""

from __future__ import annotations

from contextlib import suppress

from ...base.cautions import warn
from .. import tokens
from ..endpoints import ModelState
from ..protocol import Request, text_of

PROVIDERS = ("ollama", "ollama_chat")
FINGERPRINT = "fp_ollama"
"""Ollama's `system_fingerprint` in OpenAI's protocol."""

_SMALLEST_DEFAULT = 4096
_ROOM_FOR_A_REPLY = 1024
_MOST_CHARS_PER_TOKEN = 6
_NEAR = 8


def window_for(request: Request, state: ModelState) -> int | None:
    """The `num_ctx` to ask for, if the default may be too small. It only grows, since a change reloads the model."""
    prompt = tokens.in_messages(request.messages) + tokens.likely(repr(request.tools))
    if prompt + min(request.max_tokens, _ROOM_FOR_A_REPLY) > (state.window or _SMALLEST_DEFAULT):
        state.window = 1 << (prompt + request.max_tokens - 1).bit_length()
    return state.window or None


def notes_on_a_cut(request: Request, read: int) -> tuple[str, ...]:
    """A note if the prompt seems cut. Ollama keeps a window, or half, of a long message, and drops older ones."""
    sent = sum(len(text_of(message)) for message in request.messages)
    at_a_limit = any(abs(read - _SMALLEST_DEFAULT * 2**doublings) <= _NEAR for doublings in range(-1, 7))
    if not ((at_a_limit and sent // 4 > read) or sent // _MOST_CHARS_PER_TOKEN > max(read, _SMALLEST_DEFAULT // 2)):
        return ()
    note = (
        f"Ollama read only {read:,} tokens of about {sent // 4:,} sent, so it probably cut the prompt. Raise its "
        'window with OLLAMA_CONTEXT_LENGTH, or name the model "ollama_chat/...", for which num_ctx is set to fit.'
    )
    with suppress(UserWarning):  # Even where warnings are errors, the reply must get through.
        warn(note)
    return (note,)
