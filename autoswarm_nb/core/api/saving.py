"""A run to and from a file."""

from __future__ import annotations

import os
from collections.abc import Mapping
from contextlib import suppress
from pathlib import Path
from typing import Any

from ..analysis.sql.rows import QueryRows
from ..base.atomic import check_writable, write_atomically
from ..base.limits import MAX_RUN_FILE_BYTES
from ..base.paths import expanded
from ..config.agent import route_of
from ..config.team import Context, TeamConfig, every_agent
from ..data import load as contexts
from ..data.tables import Table
from ..formats import run_file
from ..models import connection
from ..record.log import RunLog
from ..teams.freshness import changed_since
from ..tools.given import GivenTool, servers_in

SUFFIXES = (".html", ".htm", ".ipynb", ".json")


def checked_path(path: str | os.PathLike[str]) -> Path:
    """Free to call, so that a wrong name is refused before the run is paid for."""
    file = expanded(path).resolve()
    if file.suffix.lower() not in SUFFIXES:
        kinds = ".html, to send, as .ipynb, to run again, or as .json, to load again"
        raise ValueError(f"A run is saved as {kinds}. {file.name} is none of those.")
    if file.is_dir():
        raise IsADirectoryError(f"{path} is a directory. Name a file.")
    check_writable(file)
    return file


def save(log: RunLog, path: str | os.PathLike[str], title: str | None = None) -> None:
    file = checked_path(path)
    if log.status == "running":
        raise ValueError("The run is still going. Save it after run.wait().")
    if file.suffix.lower() == ".json":
        text = run_file.as_json(log)
    elif file.suffix.lower() == ".ipynb":
        text = _notebook_with_its_data(log, file, title)
    else:
        from ..render.report import report

        text = report(log, title)
    # A key can reach a task or a document by the user's own slip.
    content = connection.scrub(text, _secrets(log)).encode(errors="backslashreplace")
    if file.suffix.lower() == ".json" and len(content) > MAX_RUN_FILE_BYTES:
        raise ValueError(
            f"{file.name} was not written: at {len(content) / 1e6:,.0f} MB it could not be loaded again, since the "
            f"limit is {MAX_RUN_FILE_BYTES / 1e6:,.0f} MB. Save an earlier turn (run.previous), or a report (.html)."
        )
    write_atomically(file, content)


def _notebook_with_its_data(log: RunLog, file: Path, title: str | None) -> str:
    """The notebook's text, once the tables that exist only in memory have been copied beside it."""
    from ..render.notebook_file import notebook_text
    from ..render.notebook_file.sources import Sources

    text = notebook_text(log, title, sources := Sources(_data_folder(file), log))
    for path, write in sources.copies.items():
        path.parent.mkdir(parents=True, exist_ok=True)
        write(path)
    return text


def _data_folder(notebook: Path) -> Path:
    return notebook.with_name(f"{notebook.stem}-data")


def save_and_say(log: RunLog, path: str | os.PathLike[str], title: str | None = None) -> str:
    """For --save, which is given before anyone knows how the run will end."""
    file = checked_path(path)
    if log.status == "running" or (log.status != "done" and file.exists()):
        return f"{file.name} was not written over, because the run did not finish."
    save(log, file, title)
    has_a_copy = file.suffix.lower() == ".ipynb" and _data_folder(file).is_dir()
    return f"Saved as {file.name}{f', with a copy of its tables in {_data_folder(file).name}' if has_a_copy else ''}."


def load(
    path: str | os.PathLike[str],
    team_type: type[TeamConfig],
    context: Context,
    llm_args: Mapping[str, Any],
    functions: Mapping[str, GivenTool],
) -> list[RunLog]:
    """Each turn, oldest first."""
    turns = run_file.load(path, run_file.TeamParts(team_type, llm_args, functions)).conversation
    given = contexts.load({} if context is None else context)
    if tables := contexts.tables_in(given):
        for turn in turns:
            _reattach(turn, tables)
    turns[-1].data_for_follow_ups = given
    return turns


def notice_of_other_data(turn: RunLog) -> str:
    if not (changed := changed_since(turn, turn.data_for_follow_ups)):
        return ""
    other = f"This run was made with other data than you gave as {', '.join(changed)}."
    return f"{other} Its answers are those of the old data, and a follow-up will use the new."


def _reattach(turn: RunLog, given: Mapping[str, Table]) -> None:
    """A query gets its tables back only if they are as they were. Other data would give other rows."""
    tables = {name: given.get(name) for name, item in turn.data.items() if item is None}
    if all(tables.values()) and not changed_since(turn, tables):
        for event in turn.tool_runs:
            if rows := event.call.attachment(QueryRows):
                rows.tables = {name: given[name] for name in tables}


def _secrets(log: RunLog) -> set[str]:
    secrets: set[str] = set()
    for agent in (agent for turn in log.conversation if turn.team for agent in every_agent(turn.team)):
        secrets.update(connection.secrets_in(agent.llm_args or {}))
        secrets.update(secret for server in servers_in(agent.tools) for secret in server.secrets)
        with suppress(ValueError):  # a model that cannot be reached has no key here
            secrets.update(route_of(agent).secrets)
    return secrets
