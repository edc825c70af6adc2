"""What may be sent to a database: one SELECT of the given tables, in which a hidden column does not exist.

The text is sent as it was written, less its comments. Only a table's name, or a column's quotes, is ever replaced.
"""

from __future__ import annotations

import re
from collections.abc import Iterator, Mapping

import sqlglot
from sqlglot import exp
from sqlglot.errors import ParseError, SqlglotError
from sqlglot.tokens import Token, TokenType  # type: ignore[attr-defined]

from ...base.figures import first_few
from ...base.limits import nearest
from ...data.database import Database
from ...data.databases.table import DatabaseTable
from .old_sqlglot import parse_with_places
from .query import ONE_SELECT, QueryError
from .references import as_stored, name_among, references
from .translation import stands_for_a_column

_MOST_NAMES = 30
_NOT_FOR_READING = (
    exp.DML,
    exp.DDL,
    exp.Command,
    exp.Into,
    exp.Lock,
    exp.Hint,
    exp.NextValueFor,
    exp.Describe,
    exp.Summarize,
)
_OF_THE_SESSION = (exp.Parameter, exp.SessionParameter)
_TABLE_FUNCTIONS = re.compile(
    r"generate_series|range|unnest|flatten|explode|split_to_table|string_(split|to_table)|regexp_(matches|split_to_table)"
    r"|json_(tree|table)|jsonb?_(each|array_elements)(_text)?|jsonb?_(object_keys|to_record|to_recordset)"
)
# These stand in a SELECT, yet change something, read files or settings, or run SQL that is given as text.
_OUT_OF_BOUNDS = re.compile(
    r"pg_.*|lo_.*|lo(read|write)|dblink.*|.*_to_xml.*|ts_(stat|rewrite)|crosstab\d?|connectby|set_config|current_setting"
    r"|(next|set)val|txid_.*|(brin|gin)_.*|load_(file|extension)|(read|write)file|sleep|benchmark|(get|release)_.*locks?"
    r"|sys_(exec|eval)|master_.*_wait|getenv|getvariable|json_(de)?serialize_.*|json_execute_.*|write_log|sqlite_.*"
    r"|fts3_tokenizer|system\$.*|identifier|get_ddl|open(query|rowset|datasource)|external_query|(xp|sp|dbms|utl)_.*"
    r"|http(_.*)?|reflect|java_method|file|dictget.*|joinget.*"
)


def as_sent(query: str, tables: Mapping[str, DatabaseTable], database: Database) -> str:
    """The SQL for the database. Raises QueryError for a query that it must not get."""
    dialect = database.dialect
    tokens, tree = _parsed(query, dialect)
    if not isinstance(tree, exp.Query) or tree.find(*_NOT_FOR_READING):
        raise QueryError(ONE_SELECT)
    for name in (*_forbidden_words(tokens, tables, database), *_forbidden_parts(tree, query, dialect)):
        raise QueryError(f"{name} is not available. Select from the tables that you were given.")
    masked = {name.lower() for name, table in tables.items() if table.has_hidden_columns}
    for cte in tree.find_all(exp.CTE):
        if cte.alias.lower() in masked:
            raise QueryError(f"{cte.alias} is the name of a table. Give the result of WITH another name.")
    changes = [change for node in references(tree, dialect) if (change := _change(node, tables, query, dialect))]
    return _joined(query, tokens, [*changes, *_strict_names(tree, query, tables, dialect)])


def _parsed(query: str, dialect: str) -> tuple[list[Token], exp.Expr | None]:
    try:
        trees = [tree for tree in parse_with_places(query, dialect) if tree and not isinstance(tree, exp.Semicolon)]
        tokens = [token for token in sqlglot.tokenize(query, read=dialect) if token.token_type != TokenType.SEMICOLON]
    except ParseError as error:
        first = error.errors[0] if error.errors else {}
        near = f" near {first['highlight']!r}" if first.get("highlight") else ""
        raise QueryError(f"Syntax error{near}: {first.get('description', 'it cannot be parsed')}.") from None
    except (SqlglotError, RecursionError):
        raise QueryError("Syntax error: a quote or a comment is not closed, or it is nested too deeply.") from None
    return tokens, trees[0] if len(trees) == 1 else None


def _forbidden_words(tokens: list[Token], tables: Mapping[str, DatabaseTable], database: Database) -> Iterator[str]:
    """They are found among the words, because the parser gives many functions other names."""
    routines = database.routines if database.is_restricted else frozenset()
    names = {name.lower() for own, table in tables.items() for name in (own, *table.columns)}
    padded = [tokens[0], *tokens, tokens[-1]]
    for before, token, following in zip(padded, tokens, padded[2:], strict=False):
        word, kind = token.text.lower(), token.token_type
        # PostgreSQL also calls a function that is written like a column, as in ('x').function.
        is_dotted = database.dialect == "postgres" and before.token_type == TokenType.DOT and word not in names
        is_called = kind != TokenType.STRING and (is_dotted or following.token_type == TokenType.L_PAREN)
        if kind == TokenType.TABLE or (is_called and (word in routines or _OUT_OF_BOUNDS.fullmatch(word))):
            yield token.text
        if (before.text.lower(), kind, following.token_type) == ("u", TokenType.AMP, TokenType.IDENTIFIER):
            yield "U&"  # it spells a name in escapes


def _forbidden_parts(tree: exp.Expr, query: str, dialect: str) -> Iterator[str]:
    for node in tree.walk():
        if isinstance(node, _OF_THE_SESSION):
            yield node.sql(dialect)
        elif isinstance(node, exp.In) and node.args.get("field") and dialect not in ("duckdb", "postgres"):
            yield "IN without brackets"  # SQLite would read it as a whole table
        elif isinstance(node, exp.Table | exp.Lateral) and not isinstance(node.this, exp.Identifier | exp.Query):
            name = (node.this.sql(dialect) if node.this else "").partition("(")[0].lower()
            if not _TABLE_FUNCTIONS.fullmatch(name):
                yield name or "That function"


_Change = tuple[int, int, str]
"""The first and the last position of a part of the query, and what takes its place."""


def _change(node: exp.Table, tables: Mapping[str, DatabaseTable], query: str, dialect: str) -> _Change | None:
    name = name_among(node, tables)
    if name is None:
        written = ".".join(part.name for part in node.parts)
        offer = nearest(written, tables) or f"The tables are: {first_few(tables, _MOST_NAMES)}."
        raise QueryError(f"There is no table {written}. {offer}")
    table, first, last = tables[name], node.parts[0].meta, node.parts[-1].meta
    stored = [as_stored(exp.to_identifier(part, quoted=True), dialect) for part in table.entry.name]
    if stored == [as_stored(part, dialect) for part in node.parts] and not table.has_hidden_columns:
        return None
    if "start" not in first or "end" not in last:
        raise QueryError(f"Write the table's name as {name}.")
    source = f"({table.select()})" if table.has_hidden_columns else table.in_sql()
    alias = "" if node.alias else f" {query[last['start'] : last['end'] + 1]}"
    return first["start"], last["end"], source + alias


def _strict_names(tree: exp.Expr, query: str, tables: Mapping[str, DatabaseTable], dialect: str) -> Iterator[_Change]:
    """SQLite takes an unknown "name" for a text, and would answer with it. An unknown `name` is an error."""
    if dialect != "sqlite":
        return
    hidden = {column.name.lower() for table in tables.values() for column in {*table.entry.columns} - {*table.visible}}
    for column in tree.find_all(exp.Column):
        place = column.this.meta
        is_in_quotes = "start" in place and query[place["start"]] == '"'
        if is_in_quotes and (column.name.lower() in hidden or stands_for_a_column(column)):
            yield place["start"], place["end"], "`" + column.name.replace("`", "``") + "`"


def _joined(query: str, tokens: list[Token], changes: list[_Change]) -> str:
    """The tokens with the changes. What the parser took for a comment goes, since MySQL runs some comments."""
    starting = {start: (end, text) for start, end, text in changes}
    pieces, done = [], tokens[0].start
    for token in tokens:
        if token.start < done:
            continue
        end, text = starting.get(token.start, (token.end, query[token.start : token.end + 1]))
        gap = query[done : token.start]
        pieces += [" " if gap.strip() else gap, text]
        done = end + 1
    return "".join(pieces)
