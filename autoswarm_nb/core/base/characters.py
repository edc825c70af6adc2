"""Text that can be written as UTF-8."""


def whole_characters(text: str) -> str:
    """Half of an emoji, as is left when a program cuts a text, becomes U+FFFD."""
    return text if text.isascii() else text.encode("utf-16-le", "surrogatepass").decode("utf-16-le", "replace")
