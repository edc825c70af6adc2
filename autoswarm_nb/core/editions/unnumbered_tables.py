"""How 14fac83 and 0423f8d described a table and answered a query. The checks still run, for the reader alone."""

from __future__ import annotations

from dataclasses import fields, replace
from typing import TYPE_CHECKING, Literal
from weakref import WeakKeyDictionary

from ..analysis.prepared import PreparedContext
from ..base.figures import counted
from ..data.load import tables_in
from ..data.tables import Table
from ..engine.source import Tools
from ..models.profile import Profile, TableDetail
from ..tools.declared import tool
from ..tools.protocol import Function
from ..tools.toolbox import toolbox
from .unnumbered_files import with_old_truths

if TYPE_CHECKING:
    from ..analysis.sql.facts import ColumnFacts
    from ..analysis.sql.tool import TableAccess

_SMALL_MODELS = {
    12: TableDetail(columns=12, values=6, rows=2, whole_rows=5, cell_chars=40, part_chars=700),
    30: TableDetail(columns=30, values=12, rows=3, whole_rows=12, cell_chars=60, part_chars=1_500),
}
"""By their count of columns. Their replies need not replay, but the records of their effects must be found."""
_WHEN_TO_DRAW = " Use it when a chart is asked for, or shows a trend or comparison better than words."
_described: WeakKeyDictionary[Table, dict[tuple[str, TableDetail], str]] = WeakKeyDictionary()


class OldContext(PreparedContext):
    @classmethod
    def of(cls, latest: PreparedContext) -> OldContext:
        old = cls(**{field.name: getattr(latest, field.name) for field in fields(latest)})
        as_read = {name: with_old_truths(table) for name, table in tables_in(old.data).items()}
        old = replace(old, data={**old.data, **as_read})
        tables = {name: old.described(table, name, old.profile) for name, table in tables_in(old.data).items()}
        return replace(old, parts={**old.parts, **tables}, pointers=(), setting=())

    def described(self, table: Table, name: str, profile: Profile) -> str:
        bounds = _SMALL_MODELS.get(profile.table_detail.columns, profile.table_detail)
        known = _described.setdefault(table, {})
        if (name, bounds) not in known:
            known[name, bounds] = _description(table, name, bounds)
        return known[name, bounds]

    def access(self, tables: dict[str, Table], profile: Profile) -> TableAccess:
        advice = "Returns CSV, at most {rows} rows, so aggregate. Take every number you report from here."
        return replace(super().access(tables, profile), advice=advice, assists=False)

    def old_tools(self, latest: Tools) -> Tools:
        if not (tables := tables_in(self.data)):
            return latest
        from ..analysis.toolkit import FOR_THE_ANSWER, FOR_THE_READER

        makers, access = FOR_THE_ANSWER | FOR_THE_READER, self.access(tables, self.profile)
        ours = [name for name, given in latest.items() if given.is_built_in and name in makers]
        functions = [makers[name](access) for name in ours]
        kept = {name: given for name, given in latest.items() if not (given.is_built_in and name == "find_tables")}
        return {**kept, **toolbox((), list(map(_as_released, functions)))}


def _as_released(function: Function) -> Function:
    """The chart tool had four kinds, and less advice."""
    from ..analysis.charts.tool import MORE_KINDS

    known = tool(function, description=(function.__doc__ or "").replace(_WHEN_TO_DRAW, "").replace(MORE_KINDS, ""))
    if known.name == "chart":
        known.function.__annotations__["kind"] = Literal["bar", "line", "scatter", "histogram"]
    return known


def _description(table: Table, name: str, bounds: TableDetail) -> str:
    from ..analysis.excerpt import cut
    from ..analysis.sql.describe import lines_that_fit, sample
    from ..analysis.sql.facts import column_facts, measured_facts
    from ..analysis.sql.names import in_sql

    def line(column: ColumnFacts) -> str:
        facts = [f"{column.nulls:,} null"] if column.nulls else []
        facts += [" to ".join(column.ends)] if column.ends else []
        facts += ["numbers or dates held as text, so convert before comparing"] if column.looks_numeric else []
        facts += [f"one of {', '.join(map(repr, column.values))}"] if column.has_few else []
        return f"- {cut(in_sql(column.name), 200)} {column.kind}" + (f": {'; '.join(facts)}" if facts else "")

    facts = measured_facts(table, bounds) if table.is_large else column_facts(table, bounds)  # it was read whole
    names, columns = table.columns, lines_that_fit(map(line, facts), bounds.part_chars)
    lines = [f"Table {in_sql(name)}: {counted(table.length, 'row')}, {counted(len(names), 'column')}.", *columns]
    if rest := names[len(columns) :]:
        lines.append(cut(f"- and {len(rest):,} more: {', '.join(map(in_sql, rest))}", bounds.part_chars // 4))
    if table.reading.hints:
        lines.append(cut(" ".join(table.reading.hints), bounds.part_chars // 4))
    return "\n".join([*lines, *sample(table, names[: len(columns)], bounds)])
