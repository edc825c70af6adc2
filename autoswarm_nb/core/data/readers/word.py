"""Word as Markdown. Mammoth converts it, once what Mammoth would drop has been written into the file as text."""

from __future__ import annotations

import io
import re
import zipfile
from collections import Counter
from collections.abc import Iterator
from typing import Any

import mammoth
from lxml import etree

from ...base import limits
from ...base.figures import counted
from ..documents import in_parts
from ..file_notes import FileNotes
from .cells import Row, is_amount, is_number
from .document_tables import FileWithTables, PrintedTable
from .input_file import InputFile, parsed_xml
from .prose import check_for_text, markdown_of, rows_of, simplified, span
from .word_equations import one_line
from .word_numbering import Numbering, attribute, setting

_BODY = re.compile(r"word/(document\d*|footnotes|endnotes)\.xml")
_MARGIN = re.compile(r"word/(head|foot)er\d*\.xml")
_OPEN, _CLOSE = "\ufdd0", "\ufdd1"  # no text has these, so they can enclose a clause's number
_LABEL = re.compile(f"{_OPEN}(.*?){_CLOSE}")
_NOT_READ = {
    "commentReference": "comment",
    "chart": "chart",
    "relIds": "diagram",
    "OLEObject": "embedded object",
    "altChunk": "inserted document",
}


def read_word(source: InputFile) -> FileWithTables:
    notes = FileNotes(source.name, ["text and tables"])
    with zipfile.ZipFile(source.package(limits.MAX_MARKUP_BYTES)) as archive:
        file = _spelt_out(archive, notes)
        margins = [parsed_xml(archive.read(name)) for name in archive.namelist() if _MARGIN.fullmatch(name)]
    without_pixels = mammoth.images.img_element(lambda image: {})
    html = mammoth.convert_to_html(
        file, convert_image=without_pixels, include_embedded_style_map=False, external_file_access=False
    ).value
    page = simplified(html, notes)
    _show_numbers(page)
    check_for_text(text := markdown_of(page))
    if lines := dict.fromkeys(line for margin in margins for line in _paragraphs(margin) if len(line) > 3):
        text += f"\n\nIn the header or footer: {' / '.join(lines)}"
    parts = in_parts(source.name, text, notes)
    tables = [_printed(table) for table in page.find_all("table") if not table.find("table")]
    return FileWithTables(parts.name, parts.unit, parts.pages, notes, parts.headings, tables)


def _spelt_out(archive: zipfile.ZipFile, notes: FileNotes) -> io.BytesIO:
    names = archive.namelist()
    rules = (
        parsed_xml(archive.read(name)) if name in names else None for name in ("word/numbering.xml", "word/styles.xml")
    )
    numbering = Numbering(*rules)
    tags: Counter[str] = Counter()
    with zipfile.ZipFile(file := io.BytesIO(), "w") as copy:
        for name in names:
            data = archive.read(name) if name.endswith((".xml", ".rels")) else b""
            if _BODY.fullmatch(name):
                body = parsed_xml(data)
                tags.update(str(found.tag).rpartition("}")[2] for found in body.iter())
                _spell_out(body, numbering)
                data = etree.tostring(body)
            copy.writestr(name, data)
    if tags["ins"] or tags["del"]:
        notes.warn("tracked changes read as accepted")
    if left_out := [counted(tags[tag], kind) for tag, kind in _NOT_READ.items() if tags[tag]]:
        notes.warn(f"not read: {', '.join(left_out)}")
    return file


def _spell_out(body: Any, numbering: Numbering) -> None:
    word = f"{{{etree.QName(body).namespace}}}"

    def run(text: str) -> Any:
        element = etree.Element(f"{word}r")
        etree.SubElement(element, f"{word}t").text = text
        return element

    for equation in list(body.iter("{*}oMath")):
        if (parent := equation.getparent()) is not None:
            parent.replace(equation, run(one_line(equation)))
    for display in body.iter("{*}oMathPara"):
        for line in display.findall(f"{word}r")[1:]:
            line.insert(0, etree.Element(f"{word}br"))
    etree.strip_tags(body, "{*}oMathPara", f"{word}fldSimple", f"{word}customXml")
    for menu in list(body.iter(f"{word}ddList")):
        entries = [attribute(entry, "val") for entry in menu.iterfind(f"{word}listEntry")]
        chosen = int(setting(menu, "result") or setting(menu, "default") or 0)
        next(menu.iterancestors(f"{word}r")).addprevious(run("".join(filter(None, entries[chosen : chosen + 1]))))
    for row in body.iter(f"{word}tr"):
        for _ in range(min(int(setting(row, "trPr/gridBefore") or 0), 63)):  # or its cells would shift left
            row.find(f"{word}trPr").addnext(etree.Element(f"{word}tc"))
    for paragraph in body.iter(f"{word}p"):
        # A text box is in the file twice, and Mammoth reads the second.
        is_read = setting(paragraph, "pPr/rPr/del") is None and next(paragraph.iterancestors("{*}Choice"), None) is None
        if is_read and (label := numbering.label(paragraph)) and any(paragraph.itertext(f"{word}t")):
            paragraph.insert(1, run(f"{_OPEN}{label}{_CLOSE}"))


def _show_numbers(page: Any) -> None:
    """A list that counts 1., 2., 3. stays one. Any other number becomes text."""
    for numbered in page.find_all("ol"):
        firsts = [item.find(string=True) for item in numbered.find_all("li", recursive=False)]
        labels = [found[1] if (found := _LABEL.match(first or "")) else "" for first in firsts]
        if not any(labels):  # footnotes
            continue
        start = int(labels[0][:-1]) if re.fullmatch(r"\d+\.", labels[0]) else 1
        if labels == [f"{start + count}." for count in range(len(labels))]:
            numbered["start"] = str(start)
            for first in firsts:
                first.replace_with(_LABEL.sub("", first, count=1))
        else:
            numbered.name = "ul"
    for text in page.find_all(string=_LABEL):
        text.replace_with(_LABEL.sub(r"\1 ", text))


def _printed(table: Any) -> PrintedTable:
    rows: list[Row] = []
    is_header = True
    for cells in rows_of(table):
        texts = [_text(cell) for cell in cells]
        is_header = is_header and len(cells) > 1 and len(rows) < 3 and not any(map(is_amount, texts))
        rows.append([])
        for at, (cell, text) in enumerate(zip(cells, texts, strict=True)):
            is_counted = at > 0 and cell.has_attr("data-copy") and is_number(text)
            rows[-1] += ["" if is_counted else text] + [text if is_header else ""] * (span(cell, "colspan") - 1)
    width = max(map(len, rows), default=0)
    above = table.find_previous_sibling()
    title = _text(above) if above is not None and above.name != "table" else ""
    return PrintedTable([row + [""] * (width - len(row)) for row in rows], title)


def _text(element: Any) -> str:
    pieces = (
        part if isinstance(part, str) else " " for part in element.descendants if part.name in (None, "p", "li", "br")
    )
    return " ".join("".join(pieces).split())


def _paragraphs(margin: Any) -> Iterator[str]:
    for paragraph in margin.iter("{*}p"):
        yield "".join(run.text or "" for run in paragraph.iter(f"{{{etree.QName(margin).namespace}}}t")).strip()
