"""HTML and PowerPoint as Markdown, with their tables. Nothing that they link to is fetched."""

from __future__ import annotations

import re
import warnings
from collections.abc import Iterable, Iterator
from copy import copy
from typing import Any

from ...base import limits
from ...base.figures import counted
from ..documents import SLIDE, File, Page, in_parts
from ..file_notes import FileNotes
from .input_file import InputFile, UnreadableFile, too_large
from .word_equations import grouped

_UNSEEN = ["script", "style", "template", "noscript", "svg", "iframe", "object"]
_A_PICTURE = "(A picture, not shown.)"
_A_CHART = "(A chart, not shown.)"
_ORDINAL = re.compile(r"(?i)st|nd|rd|th|[eè]re?|[eè]me|e|o|a|tm")
_WIDEST_SPAN = 1_000


def read_html(source: InputFile) -> File:
    notes = FileNotes(source.name, ["the text of the page, without its markup"])
    check_for_text(text := as_markdown(source.read(limits.MAX_MARKUP_BYTES), notes))
    return in_parts(source.name, text, notes)


def read_slides(source: InputFile) -> File:
    from pptx import Presentation

    slides = list(Presentation(source.package(limits.MAX_MARKUP_BYTES)).slides)
    if len(slides) > limits.MAX_PAGES:
        raise too_large(f"it has {len(slides):,} slides", f"{limits.MAX_PAGES:,}")
    pages, headings = [], []
    notes = FileNotes(source.name, [counted(len(slides), "slide")])
    for number, slide in enumerate(slides, 1):
        blocks = list(filter(None, _on_a_slide(slide.shapes)))
        if slide.has_notes_slide and (frame := slide.notes_slide.notes_text_frame) is not None and frame.text.strip():
            blocks.append(f"Speaker's notes: {frame.text}")
        pages.append(Page("\n\n".join(blocks).replace("\v", "\n")))
        if slide.shapes.title is not None and slide.shapes.title.text:
            headings.append((number, slide.shapes.title.text))
    texts = "".join(page.text for page in pages)
    check_for_text(texts)
    if charts := texts.count(_A_CHART):
        notes.warn(f"{counted(charts, 'chart')} not read")
    _note_pictures(texts.count(_A_PICTURE), notes)
    return File(source.name, SLIDE, pages, notes, headings)


def as_markdown(html: str | bytes, notes: FileNotes) -> str:
    return markdown_of(simplified(html, notes))


def simplified(html: str | bytes, notes: FileNotes) -> Any:
    """The page with text in the place of what Markdown lacks: pictures, tick boxes, powers and cells that span rows."""
    from bs4 import BeautifulSoup, UnusualUsageWarning

    with warnings.catch_warnings(action="ignore", category=UnusualUsageWarning):
        page = BeautifulSoup(html, "lxml")
    for tag in page.find_all(_UNSEEN):
        tag.decompose()
    _note_pictures(len(pictures := page.find_all("img")), notes)
    for picture in pictures:
        picture.replace_with(f"(Picture: {picture['alt']})" if picture.get("alt") else _A_PICTURE)
    for box in page.select("input[type=checkbox], input[type=radio]"):
        if not box.find_parent("nav") and not box.get("class"):  # a styled one works a menu
            box.replace_with("☒" if box.has_attr("checked") else "☐")
    for script in page.find_all(["sup", "sub"]):
        _mark_script(script)
    for link in page.find_all("a"):
        if not str(link.get("href", "")).startswith(("http", "mailto:")):
            link.unwrap()
    for table in page.find_all("table"):
        _repeat_spanning_cells(table)
    return page


def markdown_of(page: Any) -> str:
    from markdownify import MarkdownConverter

    options: dict[str, Any] = {"escape_asterisks": False, "escape_underscores": False, "table_infer_header": True}
    text: str = MarkdownConverter(heading_style="ATX", bullets="-", **options).convert_soup(page)
    return re.sub(r"\n{3,}", "\n\n", text).strip()


def _mark_script(script: Any) -> None:
    """Write 10^6, where the digits would run together. 1st, H2O and the mark of a footnote are clear as they are."""
    text, before = script.get_text(), script.find_previous(string=True) or ""
    if script.name == "sup":
        is_clear = script.find("a") or not re.search(r"\w", text) or _ORDINAL.fullmatch(text.strip())
    else:
        is_clear = not (before[-1:].isdigit() and text[:1].isdigit())
    if not is_clear:
        sign = "^" if script.name == "sup" else "_"
        script.string = text.replace(text.strip(), sign + grouped(text.strip()))


def rows_of(table: Any) -> list[list[Any]]:
    rows = (row for row in table.find_all("tr") if row.find_parent("table") is table)
    return [row.find_all(["td", "th"], recursive=False) for row in rows]


def _repeat_spanning_cells(table: Any) -> None:
    """Copy a cell that spans rows into each, since Markdown has no such cell and its neighbours would shift left."""
    carried: dict[int, tuple[Any, int]] = {}
    for cells in rows_of(table):
        column = 0
        for cell in cells:
            while (above := carried.get(column)) and above[1]:
                cell.insert_before(repeated := copy(above[0]))
                repeated["data-copy"] = ""
                carried[column] = above[0], above[1] - 1
                column += span(above[0], "colspan")
            carried[column] = cell, span(cell, "rowspan") - 1
            column += span(cell, "colspan")
        carried |= {at: (cell, max(left - 1, 0)) for at, (cell, left) in carried.items() if at >= column}


def span(cell: Any, direction: str) -> int:
    given = str(cell.get(direction, ""))
    return min(max(int(given), 1), _WIDEST_SPAN) if given.isdecimal() else 1


def check_for_text(text: str) -> None:
    if not text.replace(_A_PICTURE, "").strip():
        raise UnreadableFile("it has no text. If it holds pictures of pages, save it as PDF.")


def _note_pictures(count: int, notes: FileNotes) -> None:
    if count:
        notes.note(f"{counted(count, 'picture')} not read")


def _on_a_slide(shapes: Iterable[Any]) -> Iterator[str]:
    for shape in sorted(shapes, key=lambda shape: (shape.top or 0, shape.left or 0)):
        if hasattr(shape, "shapes"):
            yield from _on_a_slide(shape.shapes)
        elif shape.has_text_frame:
            yield shape.text_frame.text.strip()
        elif getattr(shape, "has_table", False):
            yield _markdown_table([cell.text for cell in row.cells] for row in shape.table.rows)
        elif getattr(shape, "has_chart", False):
            yield from _chart_data(shape.chart)
        elif hasattr(type(shape), "image"):
            yield _A_PICTURE


def _chart_data(chart: Any) -> list[str]:
    try:
        return [
            _markdown_table([["Chart", *plot.categories], *([one.name, *one.values] for one in plot.series)])
            for plot in chart.plots
        ]
    except (ValueError, NotImplementedError):  # the library lacks some kinds, such as those in 3-D
        return [_A_CHART]


def _markdown_table(rows: Iterable[Iterable[object]]) -> str:
    cells = [["" if cell is None else " ".join(str(cell).split()).replace("|", "\\|") for cell in row] for row in rows]
    return "\n".join(f"| {' | '.join(row)} |" for row in [*cells[:1], ["---"] * len(cells[0]), *cells[1:]])
