"""What differs between database servers: their system tables, and how to limit and cancel a statement."""

from __future__ import annotations

from dataclasses import dataclass

from ..database import LARGE_ROWS

_LARGE_BYTES = 200_000_000
"""For a table whose count of rows is unknown or out of date."""


@dataclass(frozen=True)
class Product:
    name: str
    dialect: str
    opening: tuple[str, ...] = ()
    """The statements before each query. They may use {seconds}, {milliseconds} and {rows}."""
    own_id: str = ""
    cancel: str = ""
    """Stops the statement of the connection with this {id}."""
    limited: str = "{query}"
    """The {query}, made to give no more than {rows}."""
    catalogue: tuple[str, ...] = ()
    """The three queries that `entries_of` needs. Without them, SQLAlchemy's inspector is asked."""
    routines: str = ""

    @property
    def is_known(self) -> bool:
        """Whether EXPLAIN and LIMIT are known to be cheap there."""
        return bool(self.catalogue)


def _postgres_schema(table: str) -> str:
    name = f"(SELECT nspname FROM pg_namespace WHERE oid = {table}.relnamespace)"
    return f"CASE WHEN pg_table_is_visible({table}.oid) THEN '' ELSE {name} END"


_POSTGRES_OWN = "(SELECT oid FROM pg_namespace WHERE nspname !~ '^(pg_|information_schema$)')"
# Counts are taken from the statistics, since to ask a table's size would wait for any lock on it.
_POSTGRES_TABLES = f"""
    WITH sizes AS (
        SELECT CASE WHEN relispartition THEN pg_partition_root(oid)::oid ELSE oid END AS root,
            sum(greatest(reltuples::float8, pg_stat_get_live_tuples(oid))) AS rows
        FROM pg_class WHERE relkind IN ('r', 'm') GROUP BY 1
    )
    SELECT {_postgres_schema("c")}, c.relname, c.relkind = 'v', c.relkind = 'f' OR sizes.rows > {LARGE_ROWS},
        sizes.rows, obj_description(c.oid, 'pg_class')
    FROM pg_class c LEFT JOIN sizes ON sizes.root = c.oid
    WHERE c.relkind IN ('r', 'p', 'v', 'm', 'f') AND NOT c.relispartition AND c.relnamespace IN {_POSTGRES_OWN}
        AND has_schema_privilege(c.relnamespace, 'USAGE')
        AND c.oid NOT IN (SELECT objid FROM pg_depend WHERE deptype = 'e' AND classid = 'pg_class'::regclass)"""
_POSTGRES_COLUMNS = f"""
    SELECT {_postgres_schema("c")}, c.relname, a.attname, format_type(a.atttypid, a.atttypmod),
        col_description(c.oid, a.attnum)
    FROM pg_class c JOIN pg_attribute a ON a.attrelid = c.oid
    WHERE c.relkind IN ('r', 'p', 'v', 'm', 'f') AND NOT c.relispartition AND c.relnamespace IN {_POSTGRES_OWN}
        AND a.attnum > 0 AND NOT a.attisdropped AND has_column_privilege(c.oid, a.attnum, 'SELECT')
    ORDER BY a.attnum"""
_POSTGRES_KEYS = f"""
    SELECT {_postgres_schema("c")}, c.relname, k.conname, a.attname, {_postgres_schema("o")}, o.relname, b.attname
    FROM pg_constraint k JOIN pg_class c ON c.oid = k.conrelid
    CROSS JOIN unnest(k.conkey, k.confkey) WITH ORDINALITY AS pair(own, other, place)
    JOIN pg_attribute a ON (a.attrelid, a.attnum) = (k.conrelid, pair.own)
    LEFT JOIN pg_class o ON o.oid = k.confrelid
    LEFT JOIN pg_attribute b ON (b.attrelid, b.attnum) = (k.confrelid, pair.other)
    WHERE k.contype IN ('p', 'f') AND c.relnamespace IN {_POSTGRES_OWN} ORDER BY pair.place"""
POSTGRES = Product(
    "PostgreSQL",
    "postgres",
    # All of them end with the transaction, so a pooler hands none of them on to another client.
    opening=(
        "SET TRANSACTION READ ONLY; SET LOCAL statement_timeout = {milliseconds}; "
        "SET LOCAL standard_conforming_strings = on; SET LOCAL synchronize_seqscans = off",
    ),
    own_id="SELECT pg_backend_pid()",
    cancel="SELECT pg_cancel_backend({id})",
    limited="SELECT * FROM (\n{query}\n) AS result LIMIT {rows}",  # a cursor would rule out a parallel plan
    catalogue=(_POSTGRES_TABLES, _POSTGRES_COLUMNS, _POSTGRES_KEYS),
    routines=f"""SELECT DISTINCT lower(proname) FROM pg_proc
        WHERE pronamespace IN {_POSTGRES_OWN}
            AND prolang NOT IN (SELECT oid FROM pg_language WHERE lanname IN ('c', 'internal'))""",
)

_MYSQL_CATALOGUE = (
    f"""SELECT '', table_name, table_type = 'VIEW', table_rows > {LARGE_ROWS} OR data_length > {_LARGE_BYTES},
        table_rows, IF(table_type = 'VIEW', '', table_comment)
    FROM information_schema.tables WHERE table_schema = DATABASE() AND table_type != 'SEQUENCE'""",
    """SELECT '', table_name, column_name, IF(data_type IN ('enum', 'set'), data_type, column_type), column_comment
    FROM information_schema.columns WHERE table_schema = DATABASE() AND privileges LIKE '%select%'
    ORDER BY ordinal_position""",
    """SELECT '', table_name, constraint_name, column_name,
        NULLIF(referenced_table_schema, DATABASE()), referenced_table_name, referenced_column_name
    FROM information_schema.key_column_usage
    WHERE table_schema = DATABASE() AND (constraint_name = 'PRIMARY' OR referenced_table_name IS NOT NULL)
    ORDER BY ordinal_position""",
)
# Texts must end where our parser takes them to, so the modes that change how quotes are read are off.
_MYSQL_MODE = "REPLACE(REPLACE(REPLACE(@@sql_mode, 'NO_BACKSLASH_ESCAPES', ''), 'ANSI_QUOTES', ''), 'ANSI', '')"


def _like_mysql(name: str, time_limit: str) -> Product:
    return Product(
        name,
        "mysql",
        opening=(
            f"SET SESSION {time_limit}, sql_select_limit = {{rows}}, sql_mode = {_MYSQL_MODE}, "
            "div_precision_increment = 12",  # with its own 4 places, a share of 1 in 30,000 is 0
            "START TRANSACTION READ ONLY",
        ),
        own_id="SELECT CONNECTION_ID()",
        cancel="KILL QUERY {id}",
        catalogue=_MYSQL_CATALOGUE,
        routines="SELECT lower(routine_name) FROM information_schema.routines WHERE routine_schema = DATABASE()",
    )


_PRODUCTS = {
    "postgresql": POSTGRES,
    "mysql": _like_mysql("MySQL", "max_execution_time = {milliseconds}"),
    "mariadb": _like_mysql("MariaDB", "max_statement_time = {seconds}"),
    "awsathena": Product("Athena", "athena"),
    "bigquery": Product("BigQuery", "bigquery"),
    "clickhouse": Product("ClickHouse", "clickhouse"),
    "clickhousedb": Product("ClickHouse", "clickhouse"),
    "cockroachdb": Product("CockroachDB", "postgres", ("SET TRANSACTION READ ONLY",)),
    "databricks": Product("Databricks", "databricks"),
    "duckdb": Product("DuckDB", "duckdb"),
    "mssql": Product("SQL Server", "tsql"),
    "oracle": Product("Oracle", "oracle", ("SET TRANSACTION READ ONLY",)),
    "redshift": Product(
        "Redshift", "redshift", ("SET TRANSACTION READ ONLY", "SET LOCAL statement_timeout = {milliseconds}")
    ),
    "snowflake": Product("Snowflake", "snowflake", ("ALTER SESSION SET STATEMENT_TIMEOUT_IN_SECONDS = {seconds:.0f}",)),
    "trino": Product("Trino", "trino"),
}


def product_named(name: str) -> Product:
    """By the name of SQLAlchemy's dialect. The queries for one that is not listed are parsed as standard SQL."""
    return _PRODUCTS.get(name) or Product(name, "")
