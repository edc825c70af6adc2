"""The ways to name a database, and what is said when one cannot be used."""

import shutil
import sqlite3
import sys
from contextlib import closing

import duckdb
import pytest
import sqlalchemy

from autoswarm_nb import Agent, Data, Team
from autoswarm_nb.cli import main
from autoswarm_nb.core.api.options.table import Options
from autoswarm_nb.core.data.load import load
from autoswarm_nb.notebook.magic.cell_inputs import CellReader
from autoswarm_nb.testing import FakeModel

TABLES = ["big_orders", "customers", "items", "orders"]


def test_a_file_by_any_name_for_it(shop, tmp_path):
    if isinstance(shop.source, str):
        assert list(load({"shop": sqlalchemy.make_url(shop.source)})) == TABLES
        return
    copy = shutil.copy(shop.source, tmp_path / "my shop #1.db")
    for source in (copy, Data(str(copy)), Data(f"{shop.kind}:///{copy}")):
        assert list(load({"shop": source})) == TABLES


def test_the_command_and_a_cell_take_the_url_from_the_environment(sqlite, monkeypatch, capsys, tmp_path):
    monkeypatch.setenv("SHOP_URL", url := f"sqlite:///{sqlite.source}")
    Team([Agent("Analyst")]).save(team := tmp_path / "team.json")
    with FakeModel(lambda request: "Six.") as model:
        assert main(["How many orders?", "--team", str(team), "--with", "env:SHOP_URL"]) == 0
    assert "CREATE TABLE orders" in str(model.requests[-1].messages)
    given = CellReader(Options(data=("env:SHOP_URL",)), {}).read("How many?").context
    assert load(given)["orders"].database.variable == "SHOP_URL"
    for word, said in (("env:UNSET_URL", "is not set"), (f"env:{url}", r"no \$ before it"), (url, "--with env:NAME")):
        assert main(["How many?", "--with", word]) == 1
        assert url not in capsys.readouterr().err
        with pytest.raises(ValueError, match=said):
            CellReader(Options(data=(word,)), {}).read("How many?")


def test_a_cells_text_takes_a_connection_by_name_and_refuses_a_url(sqlite):
    with closing(sqlite3.connect(sqlite.source)) as connection:
        inputs = CellReader(Options(), {"db": connection}).read("Count the orders in {db}.")
        assert (inputs.task, list(load(inputs.context))) == ("Count the orders in `db`.", TABLES)
    with pytest.raises(ValueError, match="is the URL of a database"):
        CellReader(Options(), {"url": "postgresql://me:secret@127.0.0.1/shop"}).read("Count the orders in {url}.")


def test_what_cannot_be_opened_is_explained(tmp_path, monkeypatch):
    (tmp_path / "notes.sqlite").write_text("These are notes, and no database. " * 9)
    (closed := sqlite3.connect(":memory:")).close()
    with duckdb.connect(tmp_path / "open.duckdb"), closing(sqlite3.connect(":memory:")) as empty:
        for source, said in (
            (tmp_path / "none.sqlite", "does not exist"),
            (tmp_path / "notes.sqlite", "is not a database"),
            (tmp_path / "open.duckdb", "Pass that connection"),
            (closed, "closed database"),
            (empty, "has no tables"),
            (Data([1, 2]), "Data takes tables"),
        ):
            with pytest.raises((ValueError, FileNotFoundError), match=said):
                load({"shop": source})
    assert not (tmp_path / "none.sqlite").exists()
    monkeypatch.setitem(sys.modules, "sqlalchemy", None)
    with pytest.raises(ImportError, match="pip install sqlalchemy"):
        load({"shop": Data("postgresql://me@127.0.0.1/shop")})
