"""Everything that happens in a run, as immutable data. Every view of a run is computed from these."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any, Literal

from ..base.usage import Usage
from ..config.team import TeamConfig
from ..models.protocol import Message
from ..tools.protocol import ToolCall

Place = tuple[int, ...]
"""Where something stands in a run's plan. Places sort the same way however the calls raced."""
Status = Literal["running", "done", "failed", "cancelled"]
Purpose = Literal["design", "prompt", "reply", "revision", "decision", "repair", "verification"]


@dataclass(frozen=True, slots=True)
class Designed:
    team: TeamConfig


@dataclass(frozen=True, slots=True)
class FileRead:
    """What the reader decided about a file of the context."""

    line: str
    warning: str = ""
    """The part of `line` that the user might not expect."""


@dataclass(frozen=True, slots=True)
class ImageShown:
    name: str
    thumbnail: str
    """A JPEG, in base 64."""


@dataclass(frozen=True, slots=True)
class StepStarted:
    place: Place
    at: float
    agent: str
    model: str
    purpose: Purpose
    messages: Sequence[Message]
    tools: tuple[str, ...]
    helper: bool


@dataclass(frozen=True, slots=True)
class Rerouted:
    """Another model answers this step than the one that was asked for."""

    place: Place
    model: str


@dataclass(frozen=True, slots=True)
class RequestSent:
    """A paid request left. Text that the step streamed before it no longer counts."""

    place: Place


@dataclass(frozen=True, slots=True)
class TextArrived:
    place: Place
    text: str


@dataclass(frozen=True, slots=True)
class Charged:
    place: Place
    usage: Usage
    uncounted: bool = False
    """The request broke off, so it may be billed for tokens that nobody reported."""


@dataclass(frozen=True, slots=True)
class Replayed:
    """The cache answered a request. `usage` is what that reply cost when it was paid for."""

    place: Place
    usage: Usage


@dataclass(frozen=True, slots=True)
class ToolRan:
    place: Place
    call: ToolCall


@dataclass(frozen=True, slots=True)
class Noted:
    place: Place
    note: str


@dataclass(frozen=True, slots=True)
class StepEnded:
    place: Place
    at: float
    status: Status
    output: str | None
    error: str | None
    cached: bool
    truncated: bool
    probability: float | None = None
    """The answer's probability, if that was asked for and the server gives log-probabilities."""


@dataclass(frozen=True, slots=True)
class Spoke:
    """An agent's finished contribution, after any tool rounds, repairs and revisions."""

    place: Place
    speaker: str
    text: str


@dataclass(frozen=True, slots=True)
class Tallied:
    unit: str
    counts: Mapping[str, float]


@dataclass(frozen=True, slots=True)
class Compared:
    """Code compared the results of analysts who worked apart."""

    agreed: bool
    results: tuple[str, ...]
    """Each result that counted, in a few words. Empty if no analyst had one."""
    set_aside: tuple[str, ...] = ()
    """The queries of attempts that did not count, since they failed or the checks refuted them."""


@dataclass(frozen=True, slots=True)
class DataChanged:
    """Some of the data is not what the earlier turns had."""

    names: tuple[str, ...]
    is_used: bool
    """False when the change is in a file on disk, which this turn did not read again."""


@dataclass(frozen=True, slots=True)
class Change:
    """A value of a result, before and after a refresh. It is None where there was, or is, no such row."""

    query: int
    row: str
    column: str
    old: str | None
    new: str | None
    is_amount: bool = False


@dataclass(frozen=True, slots=True)
class Refreshed:
    """An earlier question's queries ran again, on new data."""

    changes: tuple[Change, ...]
    has_moved: bool
    """Whether the old answer no longer holds. It may also rest on an earlier question's results."""
    doubts: tuple[str, ...]
    notes: tuple[str, ...]


@dataclass(frozen=True, slots=True)
class DesignedBefore:
    """What the team's design cost, in a run of its own."""

    usage: Usage


@dataclass(frozen=True, slots=True)
class ExamplesShown:
    level: int
    """The stage's position in its cascade, from 0."""
    nearest: tuple[tuple[int, float], ...]
    """Each example's position in the stage's examples, and its likeness to the task."""


@dataclass(frozen=True, slots=True)
class Assessed:
    """How sure a stage was of its answer. One that failed has neither an answer nor a confidence."""

    level: int
    stage: str
    text: str | None
    confidence: float | None
    evidence: Mapping[str, float]
    passed_on: bool


@dataclass(frozen=True, slots=True)
class Trimmed:
    """An agent was not sent the whole of the earlier turns."""

    note: str
    characters: int


@dataclass(frozen=True, slots=True)
class Verified:
    """Untraced numbers were sent back to an agent. `problem` is what kept it from answering again, if anything."""

    agent: str
    untraced: tuple[str, ...]
    problem: str | None


@dataclass(frozen=True, slots=True)
class ValuesChecked:
    """A row's values were looked for in its text. These are its cells of the columns of the same names."""

    unverified: tuple[str, ...]
    evidence: Mapping[str, Mapping[str, str | None]]


@dataclass(frozen=True, slots=True)
class Answered:
    speaker: str
    text: str
    value: Any


@dataclass(frozen=True, slots=True)
class RunEnded:
    at: float
    status: Status
    error: BaseException | None


Event = (
    Designed
    | FileRead
    | ImageShown
    | StepStarted
    | Rerouted
    | RequestSent
    | TextArrived
    | Charged
    | Replayed
    | ToolRan
    | Noted
    | StepEnded
    | Spoke
    | Tallied
    | Compared
    | DataChanged
    | Refreshed
    | DesignedBefore
    | ExamplesShown
    | Assessed
    | Trimmed
    | Verified
    | ValuesChecked
    | Answered
    | RunEnded
)
