"""Counts, money and time, in words."""

import math
from collections.abc import Iterable

from .usage import Usage


def counted(number: int, noun: str) -> str:
    return f"{number:,} {noun}{'' if number == 1 else 's'}"


def listed(parts: Iterable[str]) -> str:
    *earlier, last = parts
    return f"{', '.join(earlier)} and {last}" if earlier else last


def first_few(parts: Iterable[str], most: int, separator: str = ", ") -> str:
    """The first `most` parts and a count of the others, such as "a, b and 3 more"."""
    every = list(parts)
    return separator.join(every[:most]) + (f" and {len(every) - most:,} more" if every[most:] else "")


def money(usd: float | None) -> str:
    """Dollars as text. Small amounts keep two significant digits, so that nothing paid for reads as zero."""
    if usd is None:
        return "cost unknown"
    if usd <= 0:
        return "free"
    return f"${usd:,.{max(2, 1 - math.floor(math.log10(usd)))}f}"


def between(least: str, most: str) -> str:
    """A range of counts or of `money`."""
    return most if least == most else f"{'$0' if least == 'free' else least} to {most}"


def calls_a_row(calls: int, rows: int) -> str:
    """Packs and cascades make far fewer calls than rows, which must not read as none."""
    share = calls / rows
    return f"{share:.1g}" if 0 < share < 0.1 else f"{share:.1f}"


def duration(seconds: float) -> str:
    return f"{seconds:,.{2 if seconds < 0.1 else 1 if seconds < 100 else 0}f} s"


def limits(calls: int | None, tokens: int | None, usd: float | None, seconds: float | None) -> str:
    """A budget's limits as text, which is empty if it has none."""
    parts = [
        calls is not None and counted(calls, "call"),
        tokens is not None and counted(tokens, "token"),
        usd is not None and f"${usd:g}",
        seconds is not None and f"{seconds:g} seconds",
    ]
    return ", ".join(part for part in parts if part)


def tokens_in_and_out(usage: Usage) -> list[str]:
    cached = f" ({usage.cached_tokens:,} cached)" if usage.cached_tokens else ""
    reasoning = f" ({usage.reasoning_tokens:,} reasoning)" if usage.reasoning_tokens else ""
    return [f"{usage.input_tokens:,} tokens in{cached}", f"{usage.output_tokens:,} out{reasoning}"]


def spend(usage: Usage) -> str:
    """The usage in one line, such as "3 calls · 1,204 tokens · $0.0041"."""
    return " · ".join(spend_parts(usage))


def spend_parts(usage: Usage) -> list[str]:
    parts = [counted(usage.calls, "call"), counted(usage.tokens, "token")]
    # A call that has not been billed yet, or was refused, says nothing about the price.
    return [*parts, money(usage.cost)] if usage.tokens or usage.cost != 0 else parts
