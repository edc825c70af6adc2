"""What a reader decided about a file on the user's behalf."""

from __future__ import annotations

import textwrap
from collections.abc import Iterable
from dataclasses import dataclass, field
from pathlib import Path

from ..base.figures import first_few
from ..base.paths import expanded

_MOST_LISTED = 12
_MOST_CAPTIONS = 4
_LONGEST_CAPTION = 200


@dataclass
class FileNotes:
    file: str = ""
    notes: list[str] = field(default_factory=list)
    warnings: list[str] = field(default_factory=list)
    """Those of the notes that the user might not expect, such as a row that was left out."""
    hints: list[str] = field(default_factory=list)
    """Notes for the model on what the table's cells no longer say, such as their units."""
    cautions: list[str] = field(default_factory=list)
    """Notes for the model on rows that a plain query would get wrong, such as a total that was kept."""
    captions: list[str] = field(default_factory=list)
    """The file's own words above and below the table, such as a title that gives the unit."""
    title: str = ""
    """The caption nearest above the table."""
    numbered_name: str | None = None
    """For a table that is named by its title, the name that earlier releases gave it in its place, such as (2)."""
    is_in_a_document: bool = False
    """Whether these are the notes of a table whose rows are in a document's text too."""
    bare_pages: dict[str, str] = field(default_factory=dict, compare=False, repr=False)
    """For each page whose tables were laid out but are clear without that, its text as earlier releases sent it."""
    on_disk: dict[Path, tuple[int, int] | None] = field(default_factory=dict, compare=False, repr=False)
    """The time and size that each file had when it was read."""

    def stamp(self, paths: Iterable[Path]) -> None:
        self.on_disk = {path: stamp_of(path) for path in (expanded(given).absolute() for given in paths)}

    @property
    def is_stale(self) -> bool:
        """Whether a file has been written since. One that is gone, as a temporary file may be, has not."""
        return any(stamp_of(path) not in (then, None) for path, then in self.on_disk.items())

    def note(self, text: str) -> None:
        if text not in self.notes:
            self.notes.append(text)

    def warn(self, text: str) -> None:
        self.note(text)
        self.warnings.append(text)

    @property
    def line(self) -> str:
        return self._listed(self.notes)

    @property
    def warning(self) -> str:
        return self._listed(self.warnings)

    @property
    def quoted_captions(self) -> str:
        quoted = (f"“{textwrap.shorten(caption, _LONGEST_CAPTION, placeholder='…')}”" for caption in self.captions)
        return f"{self.file} says: {first_few(quoted, _MOST_CAPTIONS, '; ')}"

    def _listed(self, texts: list[str]) -> str:
        return f"{self.file}: {first_few(texts, _MOST_LISTED, '; ')}." if texts else ""


def stamp_of(path: Path) -> tuple[int, int] | None:
    try:
        facts = path.stat()
    except OSError:
        return None
    return facts.st_mtime_ns, facts.st_size
