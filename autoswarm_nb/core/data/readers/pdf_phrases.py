"""Where a PDF page's text stands: its phrases and ruled lines, measured by PDFium, with y growing downwards."""

from __future__ import annotations

import ctypes
import math
import re
from collections import deque
from dataclasses import dataclass
from functools import cached_property
from itertools import repeat
from statistics import mode
from typing import Any, NamedTuple

import numpy as np
from pypdfium2 import raw

_LEADER = re.compile(r"[.·…_](?: ?[.·…_]){3,}")
"""The dots that lead the eye from a label to its value."""
HYPHENS = "\ufffe\x02"
"""How PDFium spells a hyphen at the end of a line."""

# Gaps that end a phrase, as shares of the text's height. A space is about 0.25.
_WIDE_GAP = 0.6
_GAP_BETWEEN_DIGITS = 0.4
_WIDEST_SPACE = 2.5
_RIGHT_TO_LEFT = "\u0590", "\u08ff"
_WIDEST_LETTER = 0.47
"""On average over a line of prose, as a share of its height."""
_LINE = re.compile(rf"[^\s{HYPHENS}](?:[^\r\n{HYPHENS}]*[^\s{HYPHENS}])?")
_THIN = 2.5
_SPACES = [0, 9, 10, 13, 32, 0xA0, 0x3000]
_SIGNS = list(map(ord, "$€£¥"))
# The same function with plain addresses for arguments, which is several times quicker to call.
_measure = ctypes.CFUNCTYPE(ctypes.c_int, ctypes.c_void_p, ctypes.c_int, ctypes.c_void_p)(
    ctypes.cast(raw.FPDFText_GetLooseCharBox, ctypes.c_void_p).value or 0
)


class Phrase(NamedTuple):
    """Words that were drawn one after another on a line, with no wide gap between them."""

    words: range
    text: str
    left: float
    top: float
    right: float
    bottom: float

    @property
    def height(self) -> float:
        return self.bottom - self.top

    @property
    def middle(self) -> float:
        return (self.top + self.bottom) / 2


@dataclass
class MeasuredPage:
    page: Any
    text: str
    """One character for each of PDFium's, in the order in which they were drawn."""
    starts: np.ndarray
    ends: np.ndarray
    boxes: np.ndarray
    """The left, top, right and bottom of each word."""
    quarter_turns: int

    def phrase(self, first: int, stop: int) -> Phrase:
        left, top, right, bottom = self.boxes[first].tolist()
        last_left, _, last_right, _ = self.boxes[stop - 1].tolist()
        text = self.text[self.starts[first] : self.ends[stop - 1]]
        return Phrase(range(first, stop), text, min(left, last_left), top, max(right, last_right), bottom)

    @cached_property
    def phrases(self) -> list[Phrase]:
        breaks = (np.flatnonzero(~self._goes_on()) + 1).tolist()
        return list(map(self.phrase, [0, *breaks], [*breaks, len(self.starts)]))

    def _goes_on(self) -> np.ndarray:
        """For each word but the last, whether the next is of the same phrase."""
        left, top, right, bottom = self.boxes.T
        codes, lengths = _codes(self.text), self.ends - self.starts
        before, after = codes[self.ends[:-1] - 1], codes[self.starts[1:]]
        height = np.maximum((bottom - top)[:-1], (bottom - top)[1:])
        is_leftward = _among(before, *_RIGHT_TO_LEFT) | _among(after, *_RIGHT_TO_LEFT)
        gap = np.maximum(left[1:] - right[:-1], np.where(is_leftward, left[:-1] - right[1:], -np.inf))
        is_next = (np.abs(np.diff(top + bottom)) < height) & (gap > -height)
        ends_in_a_digit = _among(before, "0", "9")
        is_between_digits = ends_in_a_digit & _among(after, "0", "9")
        is_near = gap < height * np.where(is_between_digits, _GAP_BETWEEN_DIGITS, _WIDE_GAP)
        if (is_near | ~is_next).all():
            return np.asarray(is_next)
        letter = (right - left) / lengths
        is_typewritten = ~is_between_digits & (np.abs(np.diff(letter)) < 0.05) & (np.abs(gap - letter[1:]) < 0.1)
        # Justified text stretches all the spaces of a line alike.
        is_in_a_sentence = _among(after, "a", "z") & ~ends_in_a_digit
        are_alike = (np.abs(np.diff(gap)) < 0.3) & (is_in_a_sentence[1:] | is_in_a_sentence[:-1])
        is_stretched = (np.append(are_alike, False) | np.append(False, are_alike)) & (gap < _WIDEST_SPACE * height)
        # Accounts set the currency's sign at the far left of its cell.
        follows_an_amount = np.append(False, ends_in_a_digit & is_near)[:-1]
        is_a_sign = np.isin(before, _SIGNS) & (lengths[:-1] == 1) & ~follows_an_amount
        return np.asarray(is_next & (is_near | is_typewritten | is_stretched | is_a_sign))

    @cached_property
    def drawings(self) -> np.ndarray:
        """The left, top, right and bottom of each line and box."""
        boxes, sides = [], [ctypes.c_float() for _ in range(4)]
        for index in range(raw.FPDFPage_CountObjects(self.page)):
            drawn = raw.FPDFPage_GetObject(self.page, index)
            if raw.FPDFPageObj_GetType(drawn) == raw.FPDF_PAGEOBJ_PATH and raw.FPDFPageObj_GetBounds(drawn, *sides):
                boxes.append([side.value for side in sides])
        return _upright(np.array(boxes).reshape(-1, 4), self.quarter_turns)

    def has_rule_between(self, above: Phrase, below: Phrase) -> bool:
        left, top, right, bottom = self.drawings.T
        is_between = ((above.middle < top) & (top < below.middle)) | ((above.middle < bottom) & (bottom < below.middle))
        return bool((is_between & (left < below.right) & (right > below.left) & (right - left > _THIN)).any())

    def upright_rules_at(self, level: float) -> list[float]:
        crossing = self.drawings[(self.drawings[:, 1] < level) & (level < self.drawings[:, 3])]
        return list(crossing[:, 0::2].flat)


def measured(page: Any, characters: Any, text: str) -> MeasuredPage | None:
    """The page with the place of each word, or None if it can have no table."""
    count = raw.FPDFText_CountChars(characters)
    if len(text) != count:  # PDFium's text leaves some characters out, so its positions would not be theirs
        text = "".join(chr(raw.FPDFText_GetUnicode(characters, index)) for index in range(count))
    has_leaders = any(dots in text for dots in ("...", ". . ", "…", "·", "___"))
    if not has_leaders and _is_plain_prose(characters, text):
        return None
    text = _LEADER.sub(lambda dots: " " * len(dots[0]), text) if has_leaders else text
    codes = _codes(text)
    is_ink = ~np.isin(codes, _SPACES)
    is_joined = is_ink[:-1] & is_ink[1:] & ~np.isin(codes[:-1], list(map(ord, HYPHENS)))
    starts, lasts = _word_ends(is_ink, is_joined)
    if len(starts) < 2:
        return None
    angles = (raw.FPDFText_GetCharAngle(characters, index) for index in starts[:: len(starts) // 7 + 1].tolist())
    turns = mode(round(angle / (math.pi / 2)) % 4 for angle in angles)
    boxes = _word_boxes(characters, starts, lasts, turns)
    # PDFium puts no space between some cells of one character, so that a 3 and a 0 would be 30.
    left, top, right, bottom = boxes.T
    is_wide = (lasts > starts) & (right - left > _WIDE_GAP * (bottom - top) * (lasts - starts + 1))
    if is_wide.any():
        within = np.concatenate(list(map(np.arange, starts[is_wide], lasts[is_wide])))
        one, following = (_upright(_boxes(characters, indexes), turns) for indexes in (within, within + 1))
        is_joined[within] = following[:, 0] - one[:, 2] <= _WIDE_GAP * (one[:, 3] - one[:, 1])
        if not is_joined[within].all():
            starts, lasts = _word_ends(is_ink, is_joined)
            boxes = _word_boxes(characters, starts, lasts, turns)
    return MeasuredPage(page, text, starts, lasts + 1, boxes, turns)


def _word_ends(is_ink: np.ndarray, is_joined: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The index of each word's first and last character. `is_joined` tells of each whether the next is of its word."""
    return np.flatnonzero(is_ink & ~np.append(False, is_joined)), np.flatnonzero(is_ink & ~np.append(is_joined, False))


def _word_boxes(characters: Any, starts: np.ndarray, lasts: np.ndarray, quarter_turns: int) -> np.ndarray:
    first, last = (_upright(_boxes(characters, indexes), quarter_turns) for indexes in (starts, lasts))
    first[:, 0], first[:, 2] = np.minimum(first[:, 0], last[:, 0]), np.maximum(first[:, 2], last[:, 2])
    return first


def _is_plain_prose(characters: Any, text: str) -> bool:
    """A quick look at the ends of each line: none is too wide for its letters, and no two stand side by side."""
    lines = np.array([line.span() for line in _LINE.finditer(text)])
    if not len(lines):
        return True
    first, last = (_upright(_boxes(characters, indexes), 0) for indexes in (lines[:, 0], lines[:, 1] - 1))
    heights, middles = first[:, 3] - first[:, 1], (first[:, 1] + first[:, 3]) / 2
    widths = np.hypot(last[:, 2] - first[:, 0], last[:, 1] - first[:, 1])
    letters = (lines[:, 1] - lines[:, 0]) * np.maximum(heights, 1)
    longest = letters.argmax()
    is_wide = widths > min(_WIDEST_LETTER, 1.25 * widths[longest] / letters[longest]) * letters + 2 * heights
    is_level = np.abs(last[:, 1] - first[:, 1]) < heights
    are_abreast = np.diff(np.sort(middles)) < heights.min() / 2
    return bool(is_level.all()) and not is_wide.any() and not are_abreast.any()


def _codes(text: str) -> np.ndarray:
    return np.frombuffer(text.encode("utf-32-le", "surrogatepass"), np.uint32)


def _among(codes: np.ndarray, first: str, last: str) -> np.ndarray:
    return np.asarray((codes >= ord(first)) & (codes <= ord(last)))


def _boxes(characters: Any, indexes: np.ndarray) -> np.ndarray:
    boxes = np.zeros((len(indexes), 4), np.float32)
    addresses = range(boxes.ctypes.data, boxes.ctypes.data + boxes.nbytes, boxes.strides[0])
    handle = ctypes.cast(characters.raw, ctypes.c_void_p).value
    deque(map(_measure, repeat(handle), indexes.tolist(), addresses), maxlen=0)
    return boxes


def _upright(boxes: np.ndarray, quarter_turns: int) -> np.ndarray:
    """Boxes given by two corners on the page, as their left, top, right and bottom for someone who reads the text."""
    xs, ys = boxes[:, 0::2], -boxes[:, 1::2]
    for _ in range(quarter_turns):
        xs, ys = ys, -xs
    low, high = np.minimum, np.maximum
    return np.column_stack([low(*xs.T), low(*ys.T), high(*xs.T), high(*ys.T)])
