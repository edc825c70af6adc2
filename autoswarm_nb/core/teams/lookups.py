"""The lookups of a team's stages. They work off the event loop, since a task may mean a download or a fit."""

from __future__ import annotations

import json
import sys
import threading
from collections.abc import Sequence

from ..base.loop import in_thread
from ..config.team import TeamConfig, stages
from ..data.json_values import plain
from ..models.local.encoders import ENGLISH, MULTILINGUAL
from ..models.wrappers.cache import Store
from .examples import encoder_needed_by
from .lookup import Lookup, Opinion

_MOST_KEPT = 8
_NOT_ENGLISH = (
    "Some of the texts are not in English, and the team's examples are matched by a model that reads only English. "
    f"Set team.matched_by = {MULTILINGUAL.name!r}."
)

_kept: dict[tuple[str, str | None, Store | None], Lookup] = {}
"""The latest lookups, which later runs and a tuning's candidates share."""
_making = threading.Lock()


class Lookups:
    def __init__(self, team: TeamConfig, *, scored: bool) -> None:
        self.by_level: list[Lookup | None] = []
        """One for each stage, or None where it has no examples. It is empty until `make` has been called."""
        self._team = team
        self._scored = scored
        self._opinions: dict[tuple[Lookup, str], Opinion] = {}
        self._told: set[str] = set()

    async def make(self, store: Store | None, default: str | None) -> None:
        """`default` is for the stages that do not say how their examples are matched."""
        self.by_level = await in_thread(lambda: [_lookup(stage, default, store) for stage in stages(self._team)])

    async def read_ahead(self, tasks: Sequence[str]) -> None:
        """Work on the coming tasks together, which is several times faster than one by one."""
        self._opinions = {}
        for lookup in filter(None, dict.fromkeys(self.by_level)):
            opinions = await self._ask(lookup, tasks)
            self._opinions |= {(lookup, task): opinion for task, opinion in zip(tasks, opinions, strict=True)}

    async def opinion(self, lookup: Lookup, task: str) -> Opinion:
        return self._opinions.get((lookup, task)) or (await self._ask(lookup, [task]))[0]

    async def _ask(self, lookup: Lookup, tasks: Sequence[str]) -> list[Opinion]:
        opinions = await in_thread(lambda: lookup.opinions(tasks, hide_itself=self._scored))
        is_unread = lookup.index.by == ENGLISH.name and not self._scored and encoder_needed_by(tasks)
        if (note := _NOT_ENGLISH if is_unread else lookup.index.note) and note not in self._told:
            self._told.add(note)
            print(note, file=sys.stderr, flush=True)
        return opinions


def _lookup(stage: TeamConfig, default: str | None, store: Store | None) -> Lookup | None:
    if not stage.examples:
        return None
    matched_by = stage.matched_by or default
    key = (json.dumps(plain(stage.examples, otherwise=str)), matched_by, store)
    with _making:
        lookup = _kept.pop(key, None)
        if lookup is None or lookup.index.fell_back:  # the model may be within reach by now
            lookup = Lookup(stage.examples, matched_by, store)
        _kept[key] = lookup
        if len(_kept) > _MOST_KEPT:
            del _kept[next(iter(_kept))]
    return lookup
