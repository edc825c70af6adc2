"""Text that is safe to print."""

import re
import sys

# A model must not be able to move the cursor, retitle the window or write to the clipboard.
_CONTROL_CHARACTERS = re.compile(r"[\x00-\x08\x0b-\x1f\x7f-\x9f]")


def harmless(text: str) -> str:
    return _CONTROL_CHARACTERS.sub("", text)


def for_stdout(text: str) -> str:
    """The text with an escape for each character that stdout's encoding lacks. Only stderr does that by itself."""
    encoding = getattr(sys.stdout, "encoding", None) or "utf-8"
    return text.encode(encoding, "backslashreplace").decode(encoding)
