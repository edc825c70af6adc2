"""A refresh and a saved notebook, on every kind of database."""

import nbformat
import pytest
import sqlalchemy

from autoswarm_nb.core import Data, Run
from autoswarm_nb.core.render.front_matter import data_of
from tests.core.analysis.helpers import analysed, sql

TOTAL = "SELECT sum(total) AS total FROM orders WHERE 'a%' LIKE 'a%'"


def test_the_notebook_gives_the_same_figure_and_a_refresh_the_new_one(server, own_shop, tmp_path, monkeypatch):
    context = {"shop": Data(own_shop.source)}
    run = analysed(server, "That much.", sql(TOTAL), context=context)
    [(total, count)] = own_shop.execute("SELECT sum(total), count(*) FROM orders")
    assert f", {count} rows" in data_of(run.log)["orders"]
    files = [tmp_path / name for name in ("analysis.ipynb", "run.json", "report.html")]
    for file in files:
        run.save(file)
        if isinstance(own_shop.source, str):
            assert sqlalchemy.make_url(own_shop.source).password not in file.read_text("utf-8")

    monkeypatch.setenv("SHOP_URL", str(own_shop.source))
    variables = {}
    for cell in nbformat.read(files[0], 4).cells:
        exec(cell.source if cell.cell_type == "code" else "", variables)
    connection = variables["shop_db"]
    connection.dispose() if hasattr(connection, "dispose") else connection.close()
    assert variables["result_1"].total[0] == pytest.approx(float(total))

    own_shop.execute("UPDATE orders SET total = 2 * total")
    [moved] = Run.load(files[1]).refresh(context, write=False).changes.itertuples()
    assert (moved.old, moved.new) == pytest.approx((float(total), 2 * float(total)))
