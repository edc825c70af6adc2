"""Prompt text, kept as data. An architecture's own instructions stand in its file."""

from functools import cache
from pathlib import Path


@cache
def prompt_text(name: str) -> str:
    return Path(__file__).with_name(f"{name}.txt").read_text(encoding="utf-8").strip()
