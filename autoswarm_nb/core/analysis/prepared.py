"""A run's `context`, prepared as the engine's source: text for the prompts, and tools to compute on the rest."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import TYPE_CHECKING, Any

from ..base.errors import DesignError
from ..base.figures import counted
from ..base.prompts import prompt_text
from ..config.agent import AgentConfig
from ..config.team import TeamConfig, shared_profile
from ..data.documents import Document, Paged
from ..data.frames import table_of
from ..data.load import LoadedContext, add_named, check_total, load, notes_in, tables_in
from ..data.readers.document_tables import is_mostly_tables
from ..data.tables import Table
from ..engine.source import Tools
from ..models.profile import Profile
from ..models.protocol import ImagePart, Route
from ..models.wrappers.cache import Store, open_store
from ..record import events as ev
from ..record.log import RunLog
from ..tools.declared import tool
from ..tools.protocol import Function, ToolCall
from ..tools.python import Python
from ..tools.toolbox import toolbox
from .documents.access import DocumentAccess, arrange, fenced

if TYPE_CHECKING:
    from .sql.links import Links
    from .sql.names import Keys
    from .sql.tool import TableAccess

_FEW_TABLES = 4
_EXAMPLE_ROWS = 2


@dataclass(frozen=True, eq=False)
class PreparedContext:
    data: LoadedContext
    parts: Mapping[str, str]
    """What models are told of each value, by its name."""
    documents: DocumentAccess
    profile: Profile
    keys: Keys
    task: str = ""
    links: Links | None = None
    pointers: tuple[str, ...] = ()
    """What follows the description for this task, such as the values that its words resemble."""
    setting: tuple[str, ...] = ()
    """What follows it in every view: the tables that it leaves out, and the dialect to write."""

    @cached_property
    def text(self) -> str:
        return "\n\n".join(filter(None, [*self.parts.values(), *self.setting, *self.pointers]))

    def view(self, attempt: int) -> PreparedContext:
        tables = {name: table for name, table in tables_in(self.data).items() if self.parts[name]}
        if not tables or attempt % 3 == 0:
            return self
        return self._outlined(tables) if attempt % 3 == 1 else self._by_example(tables)

    def _by_example(self, tables: dict[str, Table]) -> PreparedContext:
        """Names, joins and a few rows, with none of the pointers that may have misled the other attempts."""
        from .sql.describe import in_one_line, sample
        from .sql.links import tables_behind
        from .sql.names import joining

        detail = replace(self.profile.table_detail, rows=_EXAMPLE_ROWS)
        every = tables_in(self.data)
        wanted = (tables_behind(self.links, self.keys) if self.links else []) or list(tables)[:_FEW_TABLES]
        lines = {name: in_one_line(table, name, detail) for name, table in tables.items()}
        rows = ["\n".join([f"{name}:", *sample(every[name], every[name].columns, detail)]) for name in wanted]
        joins = [joining(ref, key, every) for ref, key in self.keys.items() if {ref.table, key.table} & {*wanted}]
        notes = [f"Joins: {'; '.join(joins)}"] if joins else []
        brief = [prompt_text("analysis/small_analyst")] if self.profile.queries_as_code else []
        return replace(self, parts={**self.parts, **lines}, pointers=(*rows, *notes, *brief))

    def _outlined(self, tables: dict[str, Table]) -> PreparedContext:
        from .sql.describe import as_outline, in_one_line
        from .sql.links import tables_behind

        detail, wanted = self.profile.table_detail, tables_behind(self.links, self.keys) if self.links else []
        every = tables_in(self.data)
        outlines = {name: as_outline(name, every, detail, self.keys) for name in tables}
        pointers = tuple(line.removesuffix(f" {prompt_text('analysis/small_examples')}") for line in self.pointers)
        if wanted and len(tables) > _FEW_TABLES:
            # What differs from question to question comes last, so that a server's prefix cache holds the rest.
            pointers = (*(outlines[name] for name in wanted if name in outlines), *pointers)
            outlines = {name: in_one_line(table, name, detail) for name, table in tables.items()}
        return replace(self, parts={**self.parts, **outlines}, pointers=pointers)

    @property
    def images(self) -> Sequence[ImagePart]:
        return self.documents.images

    @property
    def tools(self) -> tuple[Function, ...]:
        """The tools that the data gives every agent."""
        tables = tables_in(self.data)
        return self._tools(self.access(tables, self.profile) if tables else None, None)

    def _tools(self, access: TableAccess | None, store: Store | None) -> tuple[Function, ...]:
        if access is None:
            return self.documents.tools(self.profile, store)
        from .sql.relevant import lookup_tool
        from .toolkit import FOR_THE_ANSWER

        makers = list(FOR_THE_ANSWER.values())
        if not (all(self.parts.get(name) for name in access.tables) or self.profile.queries_as_code):
            makers.append(lookup_tool)
        return (*(make(access) for make in makers), *self.documents.tools(self.profile, store))

    def tools_for(self, agent: AgentConfig, team: TeamConfig, log: RunLog) -> Tools:
        tables, store = tables_in(self.data), open_store((log.team or team).cache)
        access = replace(self.access(tables, self.profile), log=log) if tables else None
        tools = toolbox(agent.tools, self._tools(access, store))
        if python := next((given for given in agent.tools or () if isinstance(given, Python)), None):
            from .python.tool import PythonTool

            tools["python"] = PythonTool(python, agent.name, access or self.access({}, self.profile), store)
        if log.has_tables and access:
            from .toolkit import FOR_THE_READER

            for_the_team = replace(self.access(tables, shared_profile(team)), log=log, own_results=access.own_results)
            tools |= toolbox((), [make(for_the_team) for name, make in FOR_THE_READER.items() if name not in tools])
        return tools

    def admit(self, route: Route, log: RunLog) -> None:
        if problem := self.documents.problem_for(route):
            raise DesignError(problem)
        if route.traits.sees_images is False and (count := self.documents.picture_count):
            unseen = f"{route.name} cannot see, so it was not shown {counted(count, 'page')} without text."
            log.emit(ev.FileRead("", unseen))

    def warm_up(self) -> None:
        if any(table.database is None for table in tables_in(self.data).values()):
            from .sql.sandbox import warm_up

            warm_up()

    def with_result(
        self, label: str, frame: object, tools: Tools, profile: Profile
    ) -> tuple[PreparedContext, Tools, str]:
        from .sql.tool import sql_tool

        tables = tables_in(self.data)
        name = add_named(tables, label, table := table_of(frame))
        query = "sql" if "sql" not in tools or tools["sql"].is_built_in else "sql_on_results"
        told = f"The result is too large to show. Query it with the tool {query}."
        return (
            replace(self, data=dict(tables)),
            {**tools, **toolbox((), [tool(sql_tool(self.access(tables, profile)), name=query)])},
            f"{told}\n{self.described(table, name, profile)}",
        )

    def described(self, table: Table, name: str, profile: Profile) -> str:
        from .sql.describe import as_definition

        return as_definition(name, {name: table}, profile.table_detail, {})

    def access(self, tables: dict[str, Table], profile: Profile) -> TableAccess:
        from .sql.tool import TableAccess

        return TableAccess(tables, profile, self.task, self.links if profile.queries_as_code else None)

    def finished(self, text: str, calls: Sequence[ToolCall], profile: Profile) -> str:
        if not (profile.queries_as_code and calls):
            return text
        from .finishing import finished

        return finished(text, calls, self.task + self.text)

    def image_of(self, name: str, data: bytes) -> ImagePart:
        from ..data.readers.images import attachment

        return attachment(name, data)

    def new_log(self, task: str, team: TeamConfig | None) -> RunLog:
        """A log that opens with how the files were read. A damaged image is refused here, before anything is paid."""
        log = RunLog(task, team, self.text)
        log.data = self.data
        for notes in notes_in(self.data):
            log.emit(ev.FileRead(notes.line, notes.warning))
            if notes.captions:
                log.emit(ev.FileRead("", notes.quoted_captions))
        for image in self.images:
            from ..data.readers.images import thumbnail

            log.emit(ev.ImageShown(image.name.strip("[]"), thumbnail(image)))
        return log


def prepare(
    context: Mapping[str, Any] | None,
    profile: Profile,
    window: int | None = None,
    task: str = "",
    read_earlier: Sequence[str] = (),
) -> PreparedContext:
    """Load a context for models: each table described, a tool to query it, and anything else whole if it fits.

    Of many tables, those are described that the task is about, and those that were `read_earlier` in its conversation.
    """
    loaded = {} if context is None else load(context)
    files = {name: item for name, item in loaded.items() if isinstance(item, Document) and item.is_from_a_file}
    outlines, documents = arrange(files, profile, window)
    printed = {name: table for name, table in tables_in(loaded).items() if table.reading.is_in_a_document}
    are_the_only_tables = bool(printed) and len(printed) == len(tables_in(loaded))
    # Such a model begins with SQL whenever there is a table, and so would not read the document.
    if profile.queries_as_code and are_the_only_tables and not is_mostly_tables(files.values(), printed.values()):
        loaded = {name: item for name, item in loaded.items() if name not in printed}
    parts = {
        name: outlines.get(name) or fenced(name, item) if isinstance(item, str) else "" for name, item in loaded.items()
    }
    if documents.searched or any(isinstance(item, Paged) for item in files.values()):
        parts[""] = prompt_text("analysis/cite")
    prepared = PreparedContext(loaded, parts, documents, profile, {}, task)
    if tables := tables_in(loaded):
        prepared = _with_tables(prepared, tables, read_earlier)
    check_total(sum(map(len, prepared.parts.values())))
    return prepared


def _with_tables(prepared: PreparedContext, tables: dict[str, Table], read_earlier: Sequence[str]) -> PreparedContext:
    from .sql import describe, relevant
    from .sql.keys import MANY_TABLES, keys_of
    from .sql.links import links_of, pointers

    profile, task = prepared.profile, prepared.task
    if task and any(table.is_large and not table.database for table in tables.values()):
        from .sql.sandbox import warm_up_soon

        warm_up_soon()
    if len(tables) > MANY_TABLES:
        described = relevant.definitions_for(task, tables, profile, read_earlier)
        detail, keys = relevant.brief(profile.table_detail), keys_of(tables)
    else:
        describe.measure(tables, detail := profile.table_detail)
        with describe.reading("the tables"):
            keys = keys_of(tables)
        described = {name: describe.as_definition(name, tables, detail, keys) for name in tables}
    links = links_of(task, {name: tables[name] for name in described}, detail, keys) if task else None
    briefs = ("analysis/small_analyst", "analysis/small_examples") if profile.queries_as_code else ()
    lines = [" ".join(map(prompt_text, briefs)), pointers(links, keys, tables) if links else ""]
    return replace(
        prepared,
        parts={**prepared.parts, **described},
        keys=keys,
        links=links,
        pointers=tuple(filter(None, lines)),
        setting=(relevant.the_others(tables, described, profile), describe.where_queries_run(tables)),
    )
