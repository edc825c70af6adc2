from autoswarm_nb.core.analysis.sql.rows import QueryRows
from autoswarm_nb.core.analysis.sql.tool import TableAccess, sql_tool
from autoswarm_nb.core.base import loop
from autoswarm_nb.core.models.profile import CAPABLE


def tool_for(tables, question=""):
    """The agents' tool as a plain function, which gives the query as it ran, its rows and its faults."""
    sql = sql_tool(TableAccess(tables, CAPABLE, question))
    return lambda query: next(item for item in wait(sql(query)).attachments if isinstance(item, QueryRows))


def wait(work):
    return loop.wait(loop.submit(work))


def values(rows):
    """With numbers as numbers, since each database writes its own count of decimals."""
    return [tuple(map(_value, row)) for row in rows.seen.rows]


def _value(cell):
    try:
        return round(float(cell), 4)
    except (TypeError, ValueError):
        return cell
