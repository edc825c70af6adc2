"""How a saved notebook reaches its data: a database where it is, and a frame through a copy beside the notebook."""

from __future__ import annotations

import re
from collections.abc import Callable, Mapping
from functools import partial
from itertools import count
from pathlib import Path
from urllib.parse import quote

from ...analysis.outlines import named_in, types_of
from ...analysis.python.source import variable_for
from ...analysis.sql.names import in_sql, table_in_sql
from ...analysis.sql.routes import route_of
from ...analysis.sql.rows import QueryRows
from ...data.database import Database
from ...data.load import notes_in, tables_in
from ...data.scans.table import ScannedTable
from ...data.tables import Table, sealed
from ...record.log import RunLog
from ...teams.freshness import changed_since
from .copies import copy_database, copy_table
from .literals import literal, sql_literal

_NO_DATA = (
    "A notebook needs the data that the run had, and a saved run holds none. "
    "Give it to Run.load(path, context=...), or to the command with --with."
)
_OPEN_DUCKDB = 'duck = duckdb.connect(config={"threads": 1})  # one thread gives the same last digits each time'
_RUN_SQL = """
def run_sql(sql):
    return duck.sql(sql).df().convert_dtypes()
"""
_FOR_NUMPY = '''
def for_numpy(frame):
    """The frame with floats for whole numbers that have gaps, as statsmodels needs them."""
    gappy = [name for name, kind in frame.dtypes.items() if kind.kind in "iu" and hasattr(kind, "na_value")]
    return frame.astype(dict.fromkeys(gappy, float))
'''


class Sources:
    """Writes the lines that run a query, and gathers what the first cell must open for them."""

    def __init__(self, folder: Path, latest: RunLog) -> None:
        self.folder = folder
        self.copies: dict[Path, Callable[[Path], None]] = {}
        """The files to be made, each with what writes it."""
        self._latest = latest
        self._imports: set[str] = set()
        self._opening: list[str] = []
        self._helpers: dict[str, None] = {}
        self._views: dict[str, Table] = {}
        self._connections: dict[Database, str] = {}

    def query(self, rows: QueryRows, variable: str, turn: RunLog) -> str:
        tables = rows.tables or self._tables_of(turn)
        named = {name: text for name, text in rows.fetched if name not in tables}
        return self._assignment(variable, rows.query, tables, named, "run_sql({})")

    def frame(self, name: str, variable: str, turn: RunLog) -> str:
        """A line that loads a whole table or named result, for Python code."""
        tables = self._tables_of(turn)
        every = (event.call.attachment(QueryRows) for asked in turn.conversation for event in asked.tool_runs)
        named = {rows.name: rows.query for rows in every if rows and rows.name}
        query = f"SELECT * FROM {table_in_sql(tables[name], name) if name in tables else in_sql(name)}"
        return self._assignment(variable, query, tables, named, "for_numpy(duck.sql({}).df())")

    def setup(self, drawing: str | None) -> str:
        """The first cell. `drawing` is the function for charts, if there are any."""
        imports = self._imports | ({"json", "vl_convert"} if drawing else set())
        standard = sorted(imports & {"json", "os", "sqlite3"})
        blocks = [[f"import {name}" for name in names] for names in (standard, sorted(imports - {*standard}))]
        blocks[1] += ["from IPython.display import Image"] if drawing else []
        opening = "\n\n".join("\n".join(block) for block in (*blocks, self._opening) if block)
        return "\n\n\n".join(part.strip() for part in (opening, *self._helpers, drawing) if part)

    def _assignment(
        self, variable: str, query: str, tables: Mapping[str, Table], named: Mapping[str, str], in_duckdb: str
    ) -> str:
        route = route_of(query, tables, named)
        if route.database:
            return f"{variable} = {self._in_database(route.database, route.query, tables)}"
        self._open_duckdb(tables)
        self._helpers[_RUN_SQL if in_duckdb.startswith("run_sql") else _FOR_NUMPY] = None
        lines = [self._view(name, tables[name]) for name in _local_tables_in(route.query, tables)]
        for name, fetching in route.fetched:
            home = route_of(fetching, tables, {}).database
            assert home is not None
            lines.append(f"duck.register({literal(name)}, {self._in_database(home, fetching, tables)})")
        return "\n".join([*filter(None, lines), f"{variable} = {in_duckdb.format(_spelt(route.query))}"])

    def _tables_of(self, turn: RunLog) -> Mapping[str, Table]:
        given = (tables_in(other.data_for_follow_ups) for other in self._latest.conversation)
        unchanged = next((tables for tables in given if tables and not changed_since(turn, tables)), {})
        if not (tables := {**unchanged, **tables_in(turn.data)}) or any(
            item is None and name not in tables for name, item in turn.data.items()
        ):
            raise ValueError(_NO_DATA)
        return tables

    def _open_duckdb(self, tables: Mapping[str, Table]) -> None:
        if _OPEN_DUCKDB not in self._opening:
            with sealed({name: table for name, table in tables.items() if table.database is None}) as connection:
                [(zone,)] = connection.sql("SELECT current_setting('TimeZone')").fetchall()
            self._imports.add("duckdb")
            self._opening += [_OPEN_DUCKDB, f"duck.sql({literal(f'SET TimeZone = {zone!r}')})"]

    def _view(self, name: str, table: Table) -> str:
        """Make the table known to DuckDB. Returns a line for the cell itself if this replaces an earlier table."""
        if (known := self._views.get(name)) is table:
            return ""
        self._views[name] = table
        if isinstance(table, ScannedTable) and table.files and table.scratch is None:
            select = f"SELECT {', '.join(map(in_sql, table.columns))} FROM ({table.scan})"
        else:
            path = self._new_file(name, ".parquet", partial(copy_table, table)).replace("'", "''")
            select = f"SELECT *{_enums_of(table)} FROM '{path}'"
        line = f"duck.sql({literal(select)}).create_view({literal(name)})"
        if known is None:
            self._opening.append(line)
        return "" if known is None else f"# From here on, the analysis used other rows.\n{line}"

    def _in_database(self, database: Database, query: str, tables: Mapping[str, Table]) -> str:
        from ...analysis.sql.guard import as_sent
        from ...analysis.sql.remote import tables_in_database

        own = tables_in_database(database, tables)
        if database not in self._connections:
            name = f"{variable_for(database.name)}_db{len(self._connections) or ''}"
            self._connections[database] = name
            self._opening += self._connecting(database, name, own)
        sent, name = _spelt(as_sent(query, own, database)), self._connections[database]
        if database.dialect == "duckdb" and not database.url:
            return f"{name}.sql({sent}).df()"
        self._imports.add("pandas as pd")
        return f"pd.read_sql({sent}, {name})"

    def _connecting(self, database: Database, name: str, tables: Mapping[str, Table]) -> list[str]:
        if database.url and database.path is None:
            self._imports |= {"os", "sqlalchemy"}
            variable = database.variable or f"{variable_for(database.name).upper()}_URL"
            engine = f"sqlalchemy.create_engine(os.environ[{literal(variable)}])"
            return [
                f"# Set {variable} to the URL, with your password: {' '.join(database.url.split())}",
                f"{name} = {engine}.execution_options(no_parameters=True)  # so that % stays as it is",
            ]
        copy = partial(copy_database, database, tables)
        path = (
            database.path.as_posix() if database.path else self._new_file(database.name, f".{database.dialect}", copy)
        )
        if database.dialect == "duckdb":
            self._imports.add("duckdb")
            return [f"{name} = duckdb.connect({literal(path)}, read_only=True)"]
        self._imports.add("sqlite3")
        return [f"{name} = sqlite3.connect({literal(f'file:{quote(path)}?mode=ro')}, uri=True)"]

    def _new_file(self, name: str, suffix: str, write: Callable[[Path], None]) -> str:
        """The path, as the notebook spells it, of a file that is to be written."""
        stem = re.sub(r"\W", "_", name)
        names = (f"{stem}{f'-{number}' if number > 1 else ''}{suffix}" for number in count(1))
        read = (notes.on_disk for turn in self._latest.conversation for notes in notes_in(turn.data))
        taken = {*self.copies, *(path.resolve() for files in read for path in files)}
        path = next(self.folder / own for own in names if self.folder / own not in taken)
        self.copies[path] = write
        return f"{self.folder.name}/{path.name}"


def _spelt(query: str) -> str:
    return literal(query) if re.fullmatch(r"SELECT \* FROM \S+", query) else sql_literal(query)


def _local_tables_in(query: str, tables: Mapping[str, Table]) -> list[str]:
    return [name for name in named_in([query], tables) if tables[name].database is None]


def _enums_of(table: Table) -> str:
    """Parquet does not keep the order of a frame's categories, by which a query may sort."""
    kinds = types_of(table).items()
    casts = [f"{in_sql(column)}::{kind} AS {in_sql(column)}" for column, kind in kinds if kind.startswith("ENUM")]
    return f" REPLACE ({', '.join(casts)})" if casts else ""
