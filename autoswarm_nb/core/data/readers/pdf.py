"""PDF: the text and tables of each page, and a picture of each page that has none. No script in it is run."""

from __future__ import annotations

import re
import threading
from collections.abc import Iterator
from contextlib import closing, contextmanager
from dataclasses import dataclass
from functools import cache
from hashlib import sha256
from itertools import takewhile
from typing import TYPE_CHECKING

import pypdfium2 as pdfium
from pypdfium2 import raw

from ...base import limits
from ...base.characters import whole_characters
from ...base.figures import counted
from ..documents import PAGE, File, Page
from ..file_notes import FileNotes
from .cells import Row, is_amount
from .document_tables import FileWithTables, PrintedTable
from .input_file import LOCKED, InputFile, UnreadableFile, too_large
from .pdf_blocks import CAPTION, Column
from .pdf_phrases import HYPHENS, measured
from .pdf_tables import PageTable, fit_into, laid_out, tables_on

if TYPE_CHECKING:
    from ...models.protocol import ImagePart

_STAMP_CHARS = 200
"""The most text that may be laid over a scan, such as a page number or the scanner's name."""
_CONTINUED = re.compile(r"(?i)\bcont|fortsetzung|suite")
_one_at_a_time = threading.RLock()  # PDFium is not safe for threads


@dataclass(frozen=True)
class Scan:
    source: InputFile
    index: int
    width: int
    height: int
    digest: str

    def attachment(self, name: str) -> ImagePart:
        from .images import encoded

        with _opened(self.source.read_unchanged(self.digest)) as pdf, closing(pdf[self.index]) as page:
            bitmap = page.render(scale=self.width / page.get_width())
            with closing(bitmap):
                return encoded(name, bitmap.to_pil(), f"{self.digest}:{self.index}")


def read_pdf(source: InputFile) -> File:
    data = source.read()
    digest = cache(lambda: sha256(data).hexdigest())
    with _opened(data) as pdf:
        if len(pdf) > limits.MAX_PAGES:
            raise too_large(f"it has {len(pdf):,} pages", f"{limits.MAX_PAGES:,}")
        layout = _Layout(has_form=pdf.get_formtype() != raw.FORMTYPE_NONE)
        pages = []
        for index in range(len(pdf)):
            text = layout.text_of(pdf, index)
            size = _size_as_a_picture(pdf, index, text) if len(text) < _STAMP_CHARS else None
            pages.append(Page(text, size and Scan(source, index, *size, digest())))
        headings = list(_bookmarks(pdf))
    if not any(page.text or page.picture for page in pages):
        raise UnreadableFile("its pages are blank.")
    scans = sum(page.picture is not None for page in pages)
    notes = [counted(len(pages), "page")]
    if scans:
        notes.append(f"{scans:,} without text, to be seen as images")
    reading = FileNotes(source.name, notes, bare_pages=layout.bare_pages)
    return FileWithTables(source.name, PAGE, pages, reading, headings, layout.tables)


@contextmanager
def _opened(data: bytes) -> Iterator[pdfium.PdfDocument]:
    with _one_at_a_time:
        try:
            pdf = pdfium.PdfDocument(data)
        except pdfium.PdfiumError as error:
            is_locked = error.err_code in (raw.FPDF_ERR_PASSWORD, raw.FPDF_ERR_SECURITY)
            raise UnreadableFile(LOCKED if is_locked else "it is damaged, or not a PDF.") from None
        with closing(pdf):
            yield pdf


class _Layout:
    """Gives the text of one page after another, and gathers their tables, which may run over several."""

    def __init__(self, *, has_form: bool) -> None:
        self.tables: list[PrintedTable] = []
        self.bare_pages: dict[str, str] = {}
        self._has_form = has_form
        self._columns: list[Column] = []
        """Those of the last table, if it is on this page or the one before."""

    def text_of(self, pdf: pdfium.PdfDocument, index: int) -> str:
        has_fields = self._has_form and _flatten(pdf, index)
        with closing(pdf[index]) as page, closing(page.get_textpage()) as characters:
            drawn = characters.get_text_range()
            placed = measured(page, characters, drawn)
            tables = tables_on(placed, self._columns) if placed else []
        self._gather(tables, index + 1)
        if not placed or not (tables or has_fields):
            return _tidy(drawn)
        # What was typed into a form is drawn last, far from its label.
        text = _tidy(laid_out(placed, tables, by_place=has_fields))
        if not has_fields and all(table.is_clear_without_layout for table in tables):
            self.bare_pages[text] = _tidy(drawn)
        return text

    def _gather(self, tables: list[PageTable], number: int) -> None:
        for table in tables:
            rows = [list(map(_tidy, row)) for row in table.rows]
            if (rest := self._carried_on(table, rows, number)) is not None:
                self.tables[-1].rows += rest
                self.tables[-1].pages = range(self.tables[-1].pages.start, number + 1)
            else:
                self.tables.append(PrintedTable(rows, _tidy(table.title), range(number, number + 1)))
            self._columns = table.columns
        if not tables:
            self._columns = []

    def _carried_on(self, table: PageTable, rows: list[Row], number: int) -> list[Row] | None:
        """The rows that the table adds to the last one, or None if it is another."""
        if len(table.columns) != len(self._columns):
            return None
        before = self.tables[-1]
        repeated = len(list(takewhile(lambda pair: pair[0] == pair[1], zip(rows, before.rows, strict=False))))
        if repeated:
            is_titled = CAPTION.match(table.title) and not _CONTINUED.search(table.title)
            is_another = number in before.pages or (is_titled and table.title != before.title)
            return None if is_another else rows[repeated:]
        is_header = not any(map(is_amount, rows[0])) and (table.title or any(map(is_amount, before.rows[-1])))
        return rows if not is_header and fit_into(table.columns, self._columns) else None


def _flatten(pdf: pdfium.PdfDocument, index: int) -> bool:
    """Make what was typed into the page's fields part of its text, in this copy. False if it has none."""
    with closing(pdf[index]) as page:
        return bool(raw.FPDFPage_Flatten(page, raw.FLAT_NORMALDISPLAY) == raw.FLATTEN_SUCCESS)


def _tidy(text: str) -> str:
    for old, new in (("\r\n", "\n"), *((hyphen, "-") for hyphen in HYPHENS), ("\0", "")):
        text = text.replace(old, new)
    return whole_characters(text).strip()


def _size_as_a_picture(pdf: pdfium.PdfDocument, index: int, text: str) -> tuple[int, int] | None:
    """The size at which to draw a page, or None if it is blank or has only a few words and nothing else to see."""
    with closing(pdf[index]) as page:
        width, height = page.get_size()
        if text:
            boxes = [image.get_bounds() for image in page.get_objects([raw.FPDF_PAGEOBJ_IMAGE])]
            is_seen = sum((right - left) * (top - bottom) for left, bottom, right, top in boxes) > width * height / 4
        else:
            is_seen = raw.FPDFPage_CountObjects(page) > 0
    if not is_seen:
        return None
    from .images import LONGEST_EDGE, fitted

    return fitted(width * LONGEST_EDGE, height * LONGEST_EDGE)


def _bookmarks(pdf: pdfium.PdfDocument) -> Iterator[tuple[int, str]]:
    for bookmark in pdf.get_toc():
        if bookmark.level < 2 and (target := bookmark.get_dest()) and (index := target.get_index()) is not None:
            yield index + 1, bookmark.get_title()
