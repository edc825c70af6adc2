"""A `Data`: what the agents may see of its source. It opens nothing, and leaves out the source's address."""

from ..data.given import Data, kind_of
from ..render import markup


def data_html(data: Data) -> str:
    limits = [
        "All of its tables are seen."
        if data.tables is None
        else f"Only these tables are seen: {', '.join(data.tables)}.",
        f"Hidden: {', '.join(data.hide)}." if data.hide else "",
        "" if data.samples else "Its description holds no values.",
    ]
    notes = markup.notices([f"The agents are told: {data.notes}"]) if data.notes else ""
    body = markup.block("body", markup.paragraph(" ".join(filter(None, limits))), notes)
    return markup.heading("Data", kind_of(data)) + body
