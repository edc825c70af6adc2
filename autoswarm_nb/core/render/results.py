"""A query's result as a table that a person can read, with the cells that an answer cites lit."""

from __future__ import annotations

from collections.abc import Callable, Collection
from decimal import Decimal, InvalidOperation

from ..analysis.evidence.origins import Cell
from ..analysis.excerpt import NUMBER_TYPES, Excerpt
from ..base.figures import counted
from . import markup

_MOST_COLUMNS = 30
_MOST_PLACES = 4
_SIGNIFICANT = 12
_YEARS = range(1900, 2101)
_CITED = "padding:1px 4px;margin:0 -4px;border-radius:3px;background:rgba(108,127,224,.22)"


def result_html(result: Excerpt, cited: Collection[Cell], most_rows: int, most: int, anchor: str = "") -> str:
    """The first rows, and any later ones that a number comes from. With an `anchor`, each cited cell has an id."""
    columns = sorted({*range(min(len(result.columns), _MOST_COLUMNS)), *(column for _, column in cited)})
    first = min(len(result.rows), most_rows, max(most // (12 * max(len(columns), 1)), 3))
    shown = sorted({*range(first), *(row for row, _ in cited)})
    cell_chars = max(most // max(len(columns) * len(shown), 1), 40)
    spellers = {column: speller(result, column) for column in columns}

    def cell(row: int, column: int) -> str:
        text = result.rows[row][column]
        html = markup.quiet("NULL") if text is None else markup.line(spellers[column](text), cell_chars)
        if (row, column) not in cited:
            return html
        target = f' id="{cell_id(anchor, (row, column))}"' if anchor else ""
        return f'<b class="asw-cited"{target} style="{_CITED}">{html}</b>'

    body = []
    for earlier, row in zip([-1, *shown], shown, strict=False):
        if row > earlier + 1:
            body.append(["⋮"] * len(columns))
        body.append([cell(row, column) for column in columns])
    numeric = [place for place, column in enumerate(columns) if result.types[column] in NUMBER_TYPES]
    table = markup.grid([markup.line(result.columns[column], 80) for column in columns], body, numeric=numeric)
    notes = [
        "" if result.rows or result.has_more else "No rows.",
        f"{len(shown)} of the {len(result.rows)} rows that the agent saw." if len(shown) < len(result.rows) else "",
        "The query has more rows than the agent was shown." if result.has_more else "",
        f"{counted(len(result.columns) - len(columns), 'more column')}." if result.columns[len(columns) :] else "",
    ]
    return table + markup.block("more", markup.quiet(" ".join(filter(None, notes))))


def cell_id(anchor: str, cell: Cell) -> str:
    return f"{anchor}-{cell[0]}-{cell[1]}"


def speller(result: Excerpt, column: int) -> Callable[[str], str]:
    """How a column's cells are written: amounts with separators and like decimals, and days with no midnight."""
    cells = [cell for row in result.rows if (cell := row[column]) is not None]
    if not result.holds_amounts(column):
        is_of_days = all(cell.endswith(" 00:00:00") for cell in cells)
        return (lambda cell: cell.removesuffix(" 00:00:00")) if is_of_days else str
    amounts = [amount for cell in cells if (amount := _amount(cell)) is not None]
    if all(cell.isdecimal() and len(cell) == 4 and int(cell) in _YEARS for cell in cells):
        return str
    places = min(max((_places(amount) for amount in amounts), default=0), _MOST_PLACES)
    if places > 2 and all(abs(amount) >= 100 for amount in amounts if amount):
        places = 2
    return lambda cell: spelt(cell, places)


def spelt(cell: str, places: int) -> str:
    if (amount := _amount(cell)) is None or abs(amount) >= 10**30:
        return cell
    return f"{float(amount):.4g}" if 0 < abs(amount) < Decimal("0.01") else f"{amount:,.{places}f}"


def _amount(cell: str) -> Decimal | None:
    try:
        return amount if (amount := Decimal(cell)).is_finite() else None
    except InvalidOperation:
        return None


def _places(amount: Decimal) -> int:
    """Its decimal places, not counting the noise that adding floats leaves."""
    return max(-int(Decimal(f"{amount:.{_SIGNIFICANT}g}").normalize().as_tuple().exponent), 0)
