"""One small shop in each kind of database. The servers are those that `.ci/databases` starts."""

import os
import sqlite3
import uuid
from contextlib import closing, contextmanager
from dataclasses import dataclass

import duckdb
import pytest
import sqlalchemy

from autoswarm_nb.core import Data
from autoswarm_nb.core.data.load import load

SHOP = [
    "CREATE TABLE customers (id INTEGER PRIMARY KEY, name VARCHAR(40), email VARCHAR(60), country VARCHAR(20))",
    """CREATE TABLE orders (order_id INTEGER PRIMARY KEY, buyer INTEGER, total DECIMAL(10, 2), postage DECIMAL(10, 2),
        placed TIMESTAMP NULL, FOREIGN KEY (buyer) REFERENCES customers (id))""",
    """CREATE TABLE items (order_id INTEGER, place INTEGER, quantity INTEGER, PRIMARY KEY (order_id, place),
        FOREIGN KEY (order_id) REFERENCES orders (order_id))""",
    "CREATE VIEW big_orders AS SELECT order_id, total FROM orders WHERE total > 100",
    """INSERT INTO customers VALUES (1, 'Ann', 'ann@private.example', 'USA'), (2, 'Bob', 'bob@private.example', 'USA'),
        (3, 'Ann', 'cy@private.example', 'Germany'), (4, 'Dee', NULL, NULL)""",
    """INSERT INTO orders VALUES (10, 1, 500.25, 5, '2024-03-01 00:00:00'), (11, 1, 90.5, NULL, '2024-07-09 10:30:00'),
        (12, 2, 6000.5, 0, '2025-01-02 08:00:00'), (13, 3, 8.25, 2, '2025-01-30 09:00:00'),
        (14, 4, 500.25, 2, '2025-02-11 12:00:00'), (15, NULL, 1.5, 1, '2025-03-01 12:00:00')""",
    "INSERT INTO items VALUES (10, 1, 1), (10, 2, 2), (11, 1, 3), (12, 1, 1), (12, 2, 1), (13, 1, 4), (14, 1, 2)",
]
SERVERS = {"postgres": "TEST_POSTGRES_URL", "mysql": "TEST_MYSQL_URL"}


@dataclass
class Shop:
    kind: str
    source: object
    """A path or a URL."""

    def given(self, **limits):
        return load({"shop": Data(self.source, **limits)})

    def execute(self, *statements):
        """As its owner, who may write. Gives the rows of the last statement."""
        with self.connection() as connection:
            cursor = connection.cursor()
            for statement in statements:
                cursor.execute(statement)
            rows = list(cursor.fetchall()) if cursor.description else []
            connection.commit()
            return rows

    @contextmanager
    def connection(self):
        if self.kind in SERVERS:
            engine = sqlalchemy.create_engine(self.source, poolclass=sqlalchemy.NullPool)
            opened = engine.raw_connection()
        else:
            opened = {"sqlite": sqlite3, "duckdb": duckdb}[self.kind].connect(self.source)
        with closing(opened):
            yield opened


@contextmanager
def new_database(kind, folder):
    if kind not in SERVERS:
        yield Shop(kind, folder / f"shop.{kind}")
        return
    if not (url := os.environ.get(SERVERS[kind])):
        (pytest.fail if os.environ.get("CI") else pytest.skip)(f"{SERVERS[kind]} is not set. See .ci/databases.")
    name = f"shop_{uuid.uuid4().hex[:8]}"
    owner = sqlalchemy.create_engine(url, poolclass=sqlalchemy.NullPool, isolation_level="AUTOCOMMIT")
    with owner.connect() as connection:
        connection.exec_driver_sql(f"CREATE DATABASE {name}")
        yield Shop(kind, owner.url.set(database=name).render_as_string(hide_password=False))
        connection.exec_driver_sql(f"DROP DATABASE {name}{' WITH (FORCE)' if kind == 'postgres' else ''}")


def shop_fixture(kinds, scope):
    @pytest.fixture(scope=scope, params=kinds)
    def fixture(request, tmp_path_factory):
        with new_database(request.param, tmp_path_factory.mktemp("shop")) as made:
            made.execute(*SHOP)
            yield made

    return fixture


EVERY_KIND = ["sqlite", "duckdb", *SERVERS]
shop = shop_fixture(EVERY_KIND, "module")
own_shop = shop_fixture(EVERY_KIND, "function")
"""One that the test may change."""
served = shop_fixture([*SERVERS], "function")
postgres = shop_fixture(["postgres"], "function")
sqlite = shop_fixture(["sqlite"], "function")


@pytest.fixture(scope="module")
def tables(shop):
    return shop.given()
