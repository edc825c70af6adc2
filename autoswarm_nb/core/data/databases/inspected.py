"""The catalogue of a database whose system tables we do not know, such as a warehouse, from SQLAlchemy's inspector."""

from __future__ import annotations

from contextlib import suppress
from typing import Any

import sqlalchemy
from sqlalchemy.engine import ObjectKind
from sqlalchemy.exc import CompileError

from ..database import Entry
from .catalogue import entries_of


def inspected(connection: sqlalchemy.Connection) -> list[Entry]:
    """The tables of the default schema. Their sizes are unknown, so all of them count as large."""
    inspector, dialect = sqlalchemy.inspect(connection), connection.dialect

    def stored(name: str) -> str:
        """SQLAlchemy gives in lower case what Snowflake and Oracle store in upper case."""
        return str(dialect.denormalize_name(name)) if dialect.requires_name_normalize else name

    def spelt(kind: Any) -> str:
        with suppress(CompileError):
            return str(kind.compile(dialect))
        return ""

    described = {table: own for (_, table), own in inspector.get_multi_columns(kind=ObjectKind.ANY).items()}
    comments: dict[Any, Any] = {}
    with suppress(NotImplementedError):
        comments = {table: own["text"] for (_, table), own in inspector.get_multi_table_comment().items()}
    tables = [("", stored(table), False, True, None, comments.get(table)) for table in described]
    columns = [
        ("", stored(table), stored(column["name"]), spelt(column["type"]), column.get("comment"))
        for table, own in described.items()
        for column in own
    ]
    keys: list[tuple[Any, ...]] = []
    with suppress(NotImplementedError):
        for (_, table), primary in inspector.get_multi_pk_constraint().items():
            keys += [("", stored(table), None, stored(name), "", "", "") for name in primary["constrained_columns"]]
        for (_, table), foreign in inspector.get_multi_foreign_keys().items():
            for number, key in enumerate(foreign):
                other = key["referred_schema"], stored(key["referred_table"])
                pairs = zip(key["constrained_columns"], key["referred_columns"], strict=False)
                keys += [("", stored(table), number, stored(own), *other, stored(meant)) for own, meant in pairs]
    return entries_of(tables, columns, keys)
