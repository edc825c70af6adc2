"""Values as Python source. Whatever a name or a query holds, it stays inside its quotes."""

from __future__ import annotations

import json
import textwrap

from ..tool_calls import in_lines


def literal(value: object) -> str:
    if isinstance(value, dict):
        return f"{{{', '.join(f'{literal(key)}: {literal(item)}' for key, item in value.items())}}}"
    if isinstance(value, list):
        return f"[{', '.join(map(literal, value))}]"
    if isinstance(value, str) and value.isprintable() and '"' not in value:
        return json.dumps(value, ensure_ascii=False)
    return repr(value)


def sql_literal(query: str) -> str:
    """The query as a block, a clause on each line."""
    if '"""' in query or not query.replace("\n", " ").replace("\t", " ").isprintable():
        return repr(query)
    text = in_lines(query)
    has_a_long_string = any(line.count("'") % 2 or line.count('"') % 2 for line in text.splitlines())
    block = text if has_a_long_string else textwrap.indent(text, "    ")
    return ("r" if "\\" in text else "") + f'"""\n{block}\n"""'
