"""What a workbook's number formats add to a number: a percent sign, a currency, or the zeros of a postcode."""

from __future__ import annotations

import io
import re
import zipfile
from collections.abc import Iterator
from dataclasses import dataclass
from decimal import Decimal
from functools import lru_cache
from typing import Any

from lxml import etree

from .cells import CURRENCY
from .input_file import LOCKED, OLD_OFFICE, UnreadableFile, parsed_xml

_BUILT_IN = {"9": "0%", "10": "0.00%"}
_TABLE = "{urn:oasis:names:tc:opendocument:xmlns:table:1.0}"
_VALUE_TYPE = "{urn:oasis:names:tc:opendocument:xmlns:office:1.0}value-type"


@dataclass(frozen=True)
class NumberFormat:
    before: str = ""
    after: str = ""
    decimals: int = 0
    is_percentage: bool = False
    code: str = ""
    """The pattern of a code, such as 00000-0000."""

    def shown(self, value: float) -> str:
        """As the sheet shows the number, but with every digit that it holds, so that sums stay right."""
        number = Decimal(f"{abs(value):.15g}").scaleb(2 if self.is_percentage else 0)
        whole, _, fraction = f"{number:f}".partition(".")
        if self.code and not fraction and value >= 0 and len(whole) <= self.code.count("0"):
            return self.code.replace("0", "{}").format(*whole.zfill(self.code.count("0")))
        digits = f"{whole}.{fraction.ljust(self.decimals, '0')}".removesuffix(".")
        return f"{'-' if value < 0 else ''}{self.before}{digits}{self.after}"


Formatted = tuple[str, int, int, NumberFormat]
"""A cell's sheet, row and column, and its format."""


@lru_cache(1_000)
def number_format(code: str) -> NumberFormat | None:
    """The format, or None if it changes only how the number looks."""
    positive = re.sub(r"\[\$([^\]-]+)[^\]]*\]", r'"\1"', code.partition(";")[0])
    positive = re.sub(r"\[[^\]]*\]|[_*].", "", positive)
    unquoted, text = re.sub(r'"[^"]*"|\\.', "", positive), re.sub(r'["\\]', "", positive).strip()
    if re.fullmatch(r"0+([- ]0+)*", text):
        return NumberFormat(code=text) if len(text) > 1 else None
    sign = re.search(f"%|{CURRENCY}", re.sub("[0#?]", " ", text))
    if not sign or not (digit := re.search("[0#?]", text)):
        return None
    decimals = len(found[1]) if (found := re.search(r"\.(0+)", unquoted)) else 0
    gap = " " if sign[0][0].isalpha() else ""
    if sign.start() < digit.start() and sign[0] != "%":
        return NumberFormat(before=sign[0] + gap, decimals=decimals)
    return NumberFormat(after=gap + sign[0], decimals=decimals, is_percentage="%" in unquoted)


def formatted_cells(file: io.BytesIO) -> Iterator[Formatted]:
    """The library that reads the values does not give their formats."""
    if file.getvalue().startswith(OLD_OFFICE):
        yield from _in_xls(file.getvalue())
    elif zipfile.is_zipfile(file):
        with zipfile.ZipFile(file) as archive:
            if {"xl/styles.xml", "xl/workbook.xml"} <= set(archive.namelist()):
                yield from _in_xlsx(archive)
            elif "content.xml" in archive.namelist():
                yield from _in_ods(archive)


def column_number(letters: bytes) -> int:
    return sum((letter - ord("@")) * 26**place for place, letter in enumerate(reversed(letters)))


def _in_xlsx(archive: zipfile.ZipFile) -> Iterator[Formatted]:
    styles = parsed_xml(archive.read("xl/styles.xml"))
    codes = _BUILT_IN | {one.get("numFmtId"): one.get("formatCode") for one in styles.iterfind("{*}numFmts/*")}
    each = (number_format(codes.get(style.get("numFmtId")) or "") for style in styles.iterfind("{*}cellXfs/*"))
    if not (formats := {b"%d" % index: found for index, found in enumerate(each) if found}):
        return
    cell = re.compile(rb'<(?:\w+:)?c(?=[^>]* s="(%b)")[^>]* r="([A-Z]+)(\d+)"[^>/]*>' % b"|".join(formats))
    parts = {link.get("Id"): link.get("Target") for link in parsed_xml(archive.read("xl/_rels/workbook.xml.rels"))}
    for sheet in parsed_xml(archive.read("xl/workbook.xml")).iterfind("{*}sheets/*"):
        part = next((parts[link] for name, link in sheet.items() if name.endswith("}id") and link in parts), "")
        if (path := part[1:] if part.startswith("/") else f"xl/{part}") in archive.namelist():
            for found in cell.finditer(archive.read(path)):
                yield sheet.get("name"), int(found[3]) - 1, column_number(found[2]) - 1, formats[found[1]]


def _in_xls(data: bytes) -> Iterator[Formatted]:
    import xlrd

    try:
        book = xlrd.open_workbook(
            file_contents=data, formatting_info=True, on_demand=True, ragged_rows=True, logfile=io.StringIO()
        )
    except xlrd.XLRDError as error:
        raise UnreadableFile(LOCKED) if "encrypted" in str(error) else error from None
    codes = {key: known.format_str for key, known in book.format_map.items()}
    formats = [number_format(codes.get(style.format_key) or "") for style in book.xf_list]
    for sheet in book if any(formats) else ():
        for row in range(sheet.nrows):
            for column, cell in enumerate(sheet.row(row)):
                if cell.ctype == xlrd.XL_CELL_NUMBER and (found := formats[cell.xf_index]):
                    yield sheet.name, row, column, found


def _in_ods(archive: zipfile.ZipFile) -> Iterator[Formatted]:
    """Such a file holds each cell's text as it is shown, from which its format follows."""
    sheet, top = None, 0
    with archive.open("content.xml") as content:
        for _, row in etree.iterparse(content, tag=f"{_TABLE}table-row", resolve_entities=False):
            name = next(row.iterancestors(f"{_TABLE}table")).get(f"{_TABLE}name")
            sheet, top = name, top if name == sheet else 0
            rows, left = range(top, top + _repeats(row, "rows")), 0
            for cell in row:
                columns = range(left, left + _repeats(cell, "columns"))
                kind, shown = cell.get(_VALUE_TYPE), "".join(cell.xpath("*[local-name()='p']//text()"))
                is_marked = kind in ("percentage", "currency") or (kind == "float" and re.match(r"0\d", shown))
                if is_marked and (found := number_format(re.sub(r"\d", "0", shown))):
                    yield from ((name, at, column, found) for at in rows for column in columns)
                left = columns.stop
            top = rows.stop
            row.clear()


def _repeats(element: Any, direction: str) -> int:
    return int(element.get(f"{_TABLE}number-{direction}-repeated", 1))
