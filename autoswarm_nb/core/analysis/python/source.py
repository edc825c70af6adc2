"""What can be told of a piece of code without running it."""

from __future__ import annotations

import ast
import keyword
import re
import warnings
from collections.abc import Iterable, Iterator

from .printout import NUMBER

_IMPORTS = {
    "np": "import numpy as np",
    "pd": "import pandas as pd",
    "plt": "import matplotlib.pyplot as plt",
    "sm": "import statsmodels.api as sm",
    "smf": "import statsmodels.formula.api as smf",
    "stats": "from scipy import stats",
}
_LARGEST_SETTING = 10
"""A whole number up to this is taken for a position or a setting, as in `ddof=1`, unless it is printed as it is."""


def variable_for(table: str) -> str:
    """The name that a table has in the code: its own, where Python allows that."""
    name = re.sub(r"\W", "_", table)
    return name if name.isidentifier() and not keyword.iskeyword(name) else f"_{name}"


def tables_read(code: str, tables: Iterable[str]) -> list[str]:
    """The tables that the code uses. One whose name it first gives to something else is not among them."""
    used = _free_names(code)
    return [table for table in tables if variable_for(table) in used]


def imports_for(code: str, tables: Iterable[str] = ()) -> str:
    """The usual imports that the code relies on and does not make."""
    missing = _free_names(code) - set(map(variable_for, tables))
    return "\n".join(line for name, line in _IMPORTS.items() if name in missing)


def as_cell(code: str, tables: Iterable[str] = ()) -> str:
    """The code as it would run in a notebook that has the tables."""
    return f"{imports_for(code, tables)}\n\n{code}".strip()


def without_reloading(code: str, tables: Iterable[str]) -> str:
    """The code without any line that would read a table from a file, when it is there already."""
    openings = tuple(f"{variable_for(table)} = pd.read_" for table in tables)
    return "\n".join(line for line in code.splitlines() if not line.startswith(openings))


def typed_numbers(code: str) -> set[float]:
    """The numbers that the code's author wrote, which prove nothing when they are printed."""
    nodes = list(ast.walk(_parsed(code)))
    formats = [node.format_spec for node in nodes if isinstance(node, ast.FormattedValue) and node.format_spec]
    in_a_format = {part for spec in formats for part in ast.walk(spec)}
    prints = [node for node in nodes if isinstance(node, ast.Call) and getattr(node.func, "id", "") == "print"]
    as_they_are = {argument for call in prints for argument in call.args}
    as_they_are |= {node.value for node in nodes if isinstance(node, ast.Assign | ast.Expr | ast.FormattedValue)}
    found: set[float] = set()
    for node in nodes:
        if not isinstance(node, ast.Constant) or node in in_a_format:
            continue
        if isinstance(node.value, str):
            found.update(float(number.replace(",", "")) for number in NUMBER.findall(node.value))
        elif isinstance(node.value, int | float):
            is_a_setting = isinstance(node.value, int) and node.value <= _LARGEST_SETTING and node not in as_they_are
            if not (is_a_setting or isinstance(node.value, bool)):
                found.add(node.value)
    return found


def _free_names(code: str) -> set[str]:
    """The names that are used before the code has given them a value."""
    bound: set[str] = set()
    free: set[str] = set()
    for node in _in_running_order(_parsed(code)):
        if isinstance(node, ast.alias):
            bound.add(node.asname or node.name)
        elif isinstance(node, ast.Name) and isinstance(node.ctx, ast.Store):
            bound.add(node.id)
        elif isinstance(node, ast.Name) and node.id not in bound:
            free.add(node.id)
    return free


def _in_running_order(tree: ast.AST) -> Iterator[ast.AST]:
    """The nodes, with each value ahead of the name that it is given to."""
    waiting = [tree]
    while waiting:
        yield (node := waiting.pop())
        children = list(ast.iter_child_nodes(node))
        if isinstance(node, ast.Assign | ast.AnnAssign | ast.NamedExpr):
            children.reverse()
        waiting += reversed(children)


def _parsed(code: str) -> ast.Module:
    """The code's tree. It is empty for code that does not parse, whose error comes when it is run."""
    try:
        with warnings.catch_warnings(action="ignore"):
            return ast.parse(code)
    except (SyntaxError, ValueError, RecursionError, MemoryError):
        return ast.Module([], [])
