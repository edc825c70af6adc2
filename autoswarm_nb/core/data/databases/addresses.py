"""The URLs of databases: knowing one when we see it, and showing it without its password."""

from __future__ import annotations

import re
from collections.abc import Iterable
from typing import TYPE_CHECKING
from urllib.parse import quote, quote_plus

if TYPE_CHECKING:
    from sqlalchemy import URL

_SCHEMES = (
    "postgres(?:ql)?|mysql|mariadb|sqlite|duckdb|mssql|sqlserver|oracle|snowflake|bigquery|redshift|databricks"
    "|clickhouse(?:db)?|trino|presto|awsathena|cockroachdb"
)
# One slash is what pathlib leaves of two.
_A_URL = re.compile(rf"\s*(?:jdbc:)?(?:{_SCHEMES})(?:\+\w+)?:[/\\][^\n]*\s*", re.IGNORECASE)
_A_SECRET = re.compile(r"pass|pwd|secret|token|key|credential|odbc_connect", re.IGNORECASE)
_LONGEST_URL = 10_000


def is_a_url(text: str) -> bool:
    """Whether the text is a database's URL and nothing else."""
    if len(text) > _LONGEST_URL or not _A_URL.fullmatch(text):
        return False
    return len(text.split()) == 1 or re.match(r"\s*\S+://[^\s/:]*:[^@]*@\S+\s*$", text) is not None


def refuse_a_url(label: str, text: str) -> None:
    if is_a_url(text):
        raise ValueError(
            f"{label} is the URL of a database, and as text it would go to the model with its password. "
            'To query the database, write context={"db": Data(url)}, with Data from autoswarm_nb. '
            "In a cell or the command, put the URL in an environment variable and give --with env:NAME."
        )


def secrets_of(url: URL) -> list[str]:
    given = [value for name, values in url.normalized_query.items() if _A_SECRET.search(name) for value in values]
    return [str(secret) for secret in (url.password, *given) if secret]


def without_secrets(url: URL) -> str:
    kept = {name: value for name, value in url.query.items() if not _A_SECRET.search(name)}
    return url.create(url.drivername, url.username, None, url.host, url.port, url.database, kept).render_as_string()


def without(secrets: Iterable[str], text: str) -> str:
    """The text with each secret struck out. A short one counts only as a word, or nothing would be left to read."""
    for secret in sorted(secrets, key=len, reverse=True):
        spellings = "|".join(map(re.escape, (secret, quote(secret, safe=""), quote_plus(secret))))
        text = re.sub(rf"(?<!\w)(?:{spellings})(?!\w)" if len(secret) < 8 else spellings, "***", text)
    return text
