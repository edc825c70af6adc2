"""A file's bytes and its text, within the limits."""

from __future__ import annotations

import gzip
import io
import zipfile
from dataclasses import dataclass, field
from hashlib import sha256
from pathlib import Path, PurePath
from typing import Any, NamedTuple

from ...base import limits
from ..file_notes import FileNotes

OLD_OFFICE = b"\xd0\xcf\x11\xe0"
_ENCRYPTED_OFFICE = "EncryptedPackage".encode("utf-16-le")
# A table has too few accents to tell these from Windows-1252, which is far more common. Other scripts stand out.
_NEVER_GUESSED = (
    *("maclatin2", "macroman", "maciceland", "macturkish", "macgreek", "hp-roman8", "ibm855", "ibm866", "tis-620"),
    *("windows-1250", "windows-1254", "windows-1257", "cp1258", "cp1006"),
    *(f"cp{page}" for page in range(437, 875)),
    *(f"iso{dash}8859-{part}" for dash in ("", "-") for part in range(1, 17)),
)
LOCKED = "it is encrypted. Open it with its password, and save a copy that has none."


class UnreadableFile(ValueError):
    """Why a file cannot be read, or trusted to mean what was read, and what to do about it."""


class Encoding(NamedTuple):
    name: str
    doubt: str = ""
    """Why it had to be guessed."""


@dataclass(frozen=True)
class InputFile:
    """A file on disk, or one inside another, such as an email's attachment."""

    name: str
    held: Path | bytes = field(repr=False)

    @property
    def suffix(self) -> str:
        return PurePath(self.name.lower().removesuffix(".gz")).suffix

    @property
    def size(self) -> int:
        return self.held.stat().st_size if isinstance(self.held, Path) else len(self.held)

    def read(self, most: int | None = None) -> bytes:
        most = most or limits.MAX_FILE_BYTES
        if self.size > most:
            raise too_large(f"it has {self.size / 1e6:,.0f} MB", f"{most / 1e6:,.0f} MB")
        data = self.held.read_bytes() if isinstance(self.held, Path) else self.held
        if not self.name.lower().endswith(".gz"):
            return data
        with gzip.open(io.BytesIO(data)) as unpacked:
            if unpacked.seek(most + 1) > most:  # a seek unpacks without keeping
                raise too_large("it unpacks to more", f"{most / 1e6:,.0f} MB")
        return gzip.decompress(data)

    def read_unchanged(self, digest: str) -> bytes:
        if sha256(data := self.read()).hexdigest() != digest:
            raise UnreadableFile("it has changed since it was first read. Run again.")
        return data

    def text(self, most: int | None = None) -> tuple[str, Encoding]:
        from bs4 import UnicodeDammit

        decoded = UnicodeDammit(data := self.read(most), user_encodings=["utf-8"], exclude_encodings=_NEVER_GUESSED)
        text = decoded.unicode_markup or ""
        if text.count("\0", 0, 10_000) > min(len(text), 10_000) / 20:
            raise UnreadableFile("it is neither text nor a kind of file that can be read. Save it as PDF or as UTF-8.")
        encoding = Encoding((decoded.original_encoding or "utf-8").upper().replace("WINDOWS", "Windows"))
        if decoded.contains_replacement_characters:
            raise UnreadableFile(
                f"{_first_fault(data)}, and no other encoding fits the whole file. "
                "If it is text, mend that line or save it as UTF-8."
            )
        if not encoding.name.startswith("UTF"):
            encoding = encoding._replace(doubt=_first_fault(data))
        text = text.replace("\0", "") if "\0" in text else text  # looking is far quicker than replacing nothing
        return text, encoding

    def package(self, most_xml: int | None = None) -> io.BytesIO:
        """An Office file, once it is known to be neither locked nor too large when unpacked."""
        data = self.read()
        if data.startswith(OLD_OFFICE) and _ENCRYPTED_OFFICE in data:
            raise UnreadableFile(LOCKED)
        if zipfile.is_zipfile(file := io.BytesIO(data)):
            with zipfile.ZipFile(file) as archive:
                sizes = [(member.filename, member.file_size) for member in archive.infolist()]
            xml = sum(size for name, size in sizes if name.endswith(".xml"))
            for size, most in ((sum(size for _, size in sizes), limits.MAX_UNPACKED_BYTES), (xml, most_xml)):
                if most and size > most:
                    raise too_large(f"it unpacks to {size / 1e6:,.0f} MB", f"{most / 1e6:,.0f} MB")
        file.seek(0)
        return file


def note_encoding(encoding: Encoding, file_notes: FileNotes) -> None:
    """Put the encoding first among the notes, with a warning if it is a guess."""
    file_notes.notes.insert(0, encoding.name)
    if encoding.doubt:
        file_notes.warnings.append(
            f"read as {encoding.name}, since {encoding.doubt} (if letters look wrong, save it as UTF-8)"
        )


def _first_fault(data: bytes) -> str:
    try:
        data.decode()
    except UnicodeDecodeError as error:
        line = data.count(b"\n", 0, error.start) + 1
        return f"line {line:,} is not UTF-8"
    return "it says so"


def parsed_xml(xml: bytes) -> Any:
    from lxml import etree

    return etree.fromstring(xml, etree.XMLParser(resolve_entities=False))


def too_large(fact: str, limit: str) -> UnreadableFile:
    return UnreadableFile(f"{fact}, and the limit is {limit}. Split it, or pass the part that matters.")


def check_width(count: int) -> None:
    if count > limits.MAX_COLUMNS:
        raise too_large(f"it has {count:,} columns", f"{limits.MAX_COLUMNS:,}")
