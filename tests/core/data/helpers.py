import io

from fpdf import FPDF
from PIL import Image

from autoswarm_nb.core.analysis.sql.query import text_rows
from autoswarm_nb.core.bulk.rows import Rows
from autoswarm_nb.core.data.load import load, tables_in
from autoswarm_nb.core.data.tables import sealed


def table(path):
    return load({"t": path})["t"]


def line(path):
    return table(path).reading.line


def cells(context, query):
    """As the agents' tool would spell them, without its child process."""
    with sealed(tables_in(load(context))) as connection:
        return [["NULL" if cell is None else cell for cell in row] for row in text_rows(connection.sql(query), 99, 99)]


def tasks(rows, template):
    return list(Rows(rows, template).tasks())


def grid(text):
    """Rows from one line, in which " / " ends each."""
    return [row.split(",") if row else [] for row in text.split(" / ")]


def image(colour="red", size=(300, 200), kind="PNG", **options):
    Image.new("RGBA" if len(colour) == 4 else "RGB", size, colour).save(file := io.BytesIO(), kind, **options)
    return file.getvalue()


def pdf(*pages, password=None):
    """A page is a text, or the bytes of an image. One that starts with # gets a bookmark."""
    document = FPDF()
    document.set_font("helvetica", size=9)
    if password:
        document.set_encryption(owner_password=password, user_password=password)
    for page in pages:
        document.add_page()
        if isinstance(page, bytes):
            document.image(io.BytesIO(page), 0, 0, document.w, document.h)
            continue
        if page.startswith("#"):
            document.start_section(page.splitlines()[0].lstrip("# "))
        for number, text in enumerate(page.splitlines()):
            document.text(10, 10 + 4 * number, text)
    return bytes(document.output())
