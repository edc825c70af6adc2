"""What a path holds: tables, text or pages. Its name says which reader it gets."""

from __future__ import annotations

import re
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path, PurePath

from ..base import limits
from ..base.figures import counted
from ..base.paths import expanded
from ..base.remedies import Advice
from ..models.protocol import ImagePart
from .documents import Document, File, Paged, PageRef, Picture, in_parts
from .file_notes import FileNotes
from .frames import FrameTable
from .readers.document_tables import tables_in_files
from .readers.input_file import InputFile, UnreadableFile, note_encoding, too_large

Tables = dict[str, FrameTable]
"""Tables by their sheets and titles. A file's only table has the name ""."""

_WORKBOOKS = (".xlsx", ".xlsm", ".xlsb", ".xls", ".ods")
_TABLES = (".csv", ".tsv", ".parquet", ".jsonl", ".ndjson", *_WORKBOOKS)
_IMAGES = (".png", ".jpg", ".jpeg", ".gif", ".webp", ".tif", ".tiff", ".bmp")
_PAGED = (".pdf", ".docx", ".docm", ".pptx", ".html", ".htm", ".eml", *_IMAGES)
_SAVE_AS = {
    **dict.fromkeys((".doc", ".odt", ".pages"), ".docx or PDF"),
    **dict.fromkeys((".ppt", ".odp"), ".pptx or PDF"),
    **dict.fromkeys((".heic", ".heif", ".avif"), "JPEG"),
    ".numbers": ".xlsx",
    ".msg": ".eml",
    ".zip": "a folder",
}
_DEEPEST_ATTACHMENT = 5


def read(path: Path) -> tuple[Document | None, Tables]:
    """What the file holds, for a context: a document, tables, or a document and the tables in it."""
    with opened(path) as source:
        if source.suffix in _TABLES or (source.size > limits.MAX_TASK_CHARS and holds_records(source)):
            return None, tables_of(source)
        if source.suffix not in _PAGED:
            return _text(source), {}
        files = _checked_files(source)
        printed = tables_in_files(files, files[0].reading)
        return Paged.of(files), {f"table {number}": table for number, (_, _, table) in enumerate(printed, 1)}


def read_as_text(path: Path) -> Document:
    """The file as a document even if it holds a table, since a template has no use for one to query."""
    with opened(path) as source:
        return Paged.of(_checked_files(source)) if source.suffix in _PAGED else _text(source)


def read_many(name: str, files: Sequence[tuple[str, Path]]) -> tuple[Paged | None, Tables]:
    """The documents as one, and each table under its file's name. A file that cannot be read is left out, and named."""
    documents: list[File] = []
    tables: Tables = {}
    file_notes, characters = FileNotes(name), 0
    for file, path in files:
        try:
            with opened(path, file) as source:
                if source.suffix in _TABLES:
                    stem = file if any(key.startswith(PurePath(file).stem) for key in tables) else PurePath(file).stem
                    tables |= {f"{stem} {sheet}".strip(): table for sheet, table in tables_of(source).items()}
                    continue
                found = _files(source)
        except ValueError as error:
            file_notes.warn(str(error).removesuffix("."))
            continue
        documents += found
        if (characters := characters + sum(map(_characters, found))) > limits.MAX_DOCUMENT_CHARS:
            raise ValueError(f"Cannot use {name}: {_too_much_text()}")
    if not (documents or tables):
        raise ValueError(f"No file of {name} can be read. {file_notes.warnings[0]}.")
    pages = sum(len(document.pages) for document in documents)
    file_notes.notes.insert(0, f"{counted(len(documents), 'document')} of {counted(pages, 'page')} in all")
    if not documents:
        for warning in file_notes.warnings:
            next(iter(tables.values())).reading.warn(warning)
        return None, tables
    for file, number, table in tables_in_files(documents, file_notes):
        short = f"{PurePath(file).stem} table {number}"
        tables[f"{file} table {number}" if short in tables else short] = table
    for document in documents:
        file_notes.bare_pages |= document.reading.bare_pages
    return Paged.of(documents, [file_notes, *(file.reading for file in documents if file.reading.warnings)]), tables


@contextmanager
def opened(path: Path, name: str | None = None) -> Iterator[InputFile]:
    """Open a file. Whatever goes wrong with it inside the block becomes a ValueError that names it."""
    path = expanded(path)
    if not path.is_file():
        cause = "is a directory. Name a file in it" if path.is_dir() else f"does not exist (looked from {Path.cwd()})"
        raise FileNotFoundError(f"{path} {cause}.")
    with named_faults(name or path.name):
        if not path.stat().st_size:
            raise UnreadableFile("it is empty.")
        yield InputFile(name or path.name, path.absolute())


@contextmanager
def named_faults(name: str) -> Iterator[None]:
    try:
        yield
    except UnreadableFile as fault:
        raise ValueError(Advice(f"Cannot use {name}: ", fault)) from None
    except PermissionError:
        raise ValueError(f"Cannot use {name}: it may not be read. Close it in other programs.") from None
    except (KeyboardInterrupt, SystemExit, GeneratorExit, ImportError):
        raise
    except BaseException as error:  # each library has its own errors, and a panic in Rust is no Exception
        cause = " ".join(str(error).split())[:200] or type(error).__name__
        raise ValueError(f"Cannot use {name}: it is damaged, or not what its name says ({cause}).") from error


def image_of(place: PageRef, picture: Picture) -> ImagePart:
    with named_faults(place.file):
        return picture.attachment(str(place))


def holds_rows(source: InputFile) -> bool:
    return source.suffix in _TABLES or holds_records(source)


def holds_records(source: InputFile) -> bool:
    return source.suffix == ".json" and re.match(r"\s*\[\s*\{", source.text()[0]) is not None


def tables_of(source: InputFile, *, as_typed: bool = False) -> Tables:
    if source.suffix in _WORKBOOKS:
        from .readers.workbook import read_workbook

        sheets = read_workbook(source, as_typed=as_typed)
        return sheets if len(sheets) > 1 else {"": sheets.popitem()[1]}
    if source.suffix in (".csv", ".tsv"):
        from .readers.delimited import read_delimited

        return read_delimited(source, as_typed=as_typed)
    from .readers.records import read_json, read_parquet

    return {"": read_parquet(source) if source.suffix == ".parquet" else read_json(source)}


def _checked_files(source: InputFile) -> list[File]:
    files = _files(source)
    if sum(map(_characters, files)) > limits.MAX_DOCUMENT_CHARS:
        raise _too_much_text()
    return files


def _text(source: InputFile) -> Document:
    if better := _SAVE_AS.get(source.suffix):
        raise UnreadableFile(f"{source.suffix} files are not read. Save it as {better}.")
    if source.suffix in (*_WORKBOOKS, ".parquet"):
        tables = tables_of(source, as_typed=True)
        document = Document("\n".join(f"{sheet}\n{table.as_csv()}".lstrip("\n") for sheet, table in tables.items()))
        document.readings = [table.reading for table in tables.values()]
        return document
    text, encoding = source.text(limits.MAX_DOCUMENT_CHARS)
    document = Document(text.replace("\r\n", "\n").replace("\r", "\n"))
    document.readings = [FileNotes(source.name, ["text"])]
    note_encoding(encoding, document.readings[0])
    return document


def _files(source: InputFile, depth: int = 0) -> list[File]:
    match source.suffix:
        case ".pdf":
            from .readers.pdf import read_pdf

            return [read_pdf(source)]
        case ".docx" | ".docm":
            from .readers.word import read_word

            return [read_word(source)]
        case ".pptx" | ".html" | ".htm":
            from .readers.prose import read_html, read_slides

            return [read_slides(source) if source.suffix == ".pptx" else read_html(source)]
        case ".eml":
            return _mail(source, depth)
        case suffix if suffix in _IMAGES:
            from .readers.images import read_image

            return [read_image(source)]
    text = _text(source)
    return [in_parts(source.name, text, text.readings[0])]


def _mail(source: InputFile, depth: int) -> list[File]:
    from .readers.mail import read_mail

    letter, attached = read_mail(source)
    files = [letter]
    for part in attached:
        try:
            with named_faults(part.name.removeprefix(f"{source.name}/")):
                if depth == _DEEPEST_ATTACHMENT:
                    raise UnreadableFile("it lies too deep among forwarded messages.")
                files += _files(part, depth + 1)
        except ValueError as error:
            letter.reading.warn(str(error).removesuffix("."))
    return files


def _characters(file: File) -> int:
    return sum(len(page.text) for page in file.pages)


def _too_much_text() -> UnreadableFile:
    return too_large("it has too much text", f"{limits.MAX_DOCUMENT_CHARS:,} characters")
