"""Ways other than LIMIT in which a query names one of several who tie."""

import pandas as pd
import pytest

from autoswarm_nb.core.analysis.sql.checks.run import check
from autoswarm_nb.core.analysis.sql.sealed import Sealed
from autoswarm_nb.core.data.load import load
from autoswarm_nb.core.data.tables import sealed

SCORES = pd.DataFrame({"club": list("aaabbb"), "who": ["Al", "Bo", "Cy", "Di", "Di", "Ed"], "won": [9, 9, 1, 7, 7, 2]})
BEST = "row_number() OVER (PARTITION BY club ORDER BY won DESC)"


@pytest.mark.parametrize(
    ("query", "is_cut"),
    [
        (f"SELECT club, who FROM scores QUALIFY {BEST} = 1", True),
        (f"WITH r AS (SELECT *, {BEST} AS place FROM scores) SELECT who FROM r WHERE place = 1", True),
        ("SELECT arg_max(who, won) FROM scores", True),
        ("SELECT club, max_by(who, won) FROM scores GROUP BY 1", True),
        (f"SELECT who FROM scores WHERE club = 'b' QUALIFY {BEST} = 1", False),
        (f"SELECT club, won FROM scores QUALIFY {BEST} = 1", False),
        (f"SELECT who, {BEST} FROM scores", False),
        ("SELECT who FROM scores QUALIFY rank() OVER (ORDER BY won DESC) = 1", False),
        ("SELECT club, arg_min(who, won) FROM scores GROUP BY club", False),
        ("SELECT arg_max(who, won) FROM scores WHERE club = 'b'", False),
    ],
)
def test_a_tie_is_said_only_if_someone_is_left_out(query, is_cut):
    with sealed(tables := load({"scores": SCORES})) as duck:
        faults, _ = check(Sealed(duck, tables), {}, query, "", None)
    assert ["who share it" in fault.text for fault in faults] == ([True] if is_cut else [])
