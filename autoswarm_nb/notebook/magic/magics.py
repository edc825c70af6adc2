"""`%%autoswarm` and its line forms."""

import sys
from typing import Any

from IPython.core.error import UsageError
from IPython.core.magic import Magics, line_cell_magic, magics_class, no_var_expand
from traitlets import Bool, Float, Int, TraitError, Unicode, Union, observe, validate

from ...advice import in_a_cell
from ...core import Run, views
from ...core.api.options.jobs import JobFactory
from ...core.api.options.table import OPTIONS, Options, options_in
from ...core.api.team import RunJob
from ...core.architectures import registry
from ...core.base.limits import suggestion
from ...core.base.usage import Usage
from ...core.data.frames import is_frame
from ..host import kernel
from ..host.failures import plain_warnings
from ..host.history import history
from ..host.output import Output
from ..review import review
from ..widgets.live import LiveView
from . import completion, run_cell, threads
from .cell_inputs import CellReader
from .line import LINE_FORMS, parse

_OPTION_TRAITS = "model", "architecture", "max_agents", "max_loops", "max_calls", "max_usd", "api_base", "api_key_name"


@magics_class
class AutoSwarmMagics(Magics):
    shell: Any
    model = Unicode(None, allow_none=True, help="The model for cells that name none.").tag(config=True)
    architecture = Unicode(None, allow_none=True, help="The architecture. None lets the boss pick.").tag(config=True)
    max_agents = Int(None, allow_none=True, help="The most agents in a design.").tag(config=True)
    max_loops = Int(None, allow_none=True, help="The most rounds that a designed team works.").tag(config=True)
    max_calls = Int(None, allow_none=True, help="The most calls that one cell pays for.").tag(config=True)
    max_usd = Float(None, allow_none=True, help="The most dollars that one cell spends.").tag(config=True)
    api_base = Unicode(None, allow_none=True, help="The address of the model's server.").tag(config=True)
    api_key_name = Unicode(None, allow_none=True, help="The environment variable that holds the key.").tag(config=True)
    cache = Union(
        [Bool(), Unicode()], default_value=True, help="A directory for replies, True for your own, or False for none."
    ).tag(config=True)
    nest_asyncio = Bool(False, help="Apply nest-asyncio, so that your own cells can call asyncio.run.").tag(config=True)

    @no_var_expand
    @line_cell_magic
    def autoswarm(self, line: str, cell: str | None = None) -> Any:
        """Design a team of agents for the task in the cell, and run it.

            %%autoswarm [MODEL] [options]
            The task, with {variables} from the notebook.

        `%autoswarm help` lists the options. The other line forms are `architectures`, `usage`, `last` and
        `review NAME`.
        """
        if cell is None and line.split()[:1] == ["review"]:
            _review(line.partition("#")[0].split(maxsplit=2)[1:], self._variables())
            return None
        if cell is None and {"--refresh", "--match"} & set(line.split()):
            cell = ""  # IPython refuses a cell magic that has no body
        if cell is None:
            return _line_form(line.partition("#")[0].strip() or "help")
        with plain_warnings():
            try:
                options = parse(line, self._variables())
                reader = CellReader(options, self._variables())
                defaults = Options(cache=self.cache, **{name: getattr(self, name) for name in _OPTION_TRAITS})
                inputs = reader.read(cell)
                later = threads.place(inputs, options, reader.notices)
                factory = JobFactory(options, inputs, defaults, reader.notices)
                job = factory.job()
            except (ValueError, TypeError, OSError) as error:
                raise UsageError(" ".join(in_a_cell(error).split())) from None
            if isinstance(job, RunJob):
                threads.remember(job.run, later)
                run_cell.perform(job, options, factory, self.shell.user_ns)
                return None
            from ...core.api.match_job import MatchJob
            from . import match_cell, table_cell

            if isinstance(job, MatchJob):
                return match_cell.perform(job, options, factory, self.shell.user_ns)
            return table_cell.perform(job, options, factory, self.shell.user_ns)

    def _variables(self) -> dict[str, Any]:
        """The user's own, without IPython's `In`, `Out`, `_` and `exit`."""
        hidden = self.shell.user_ns_hidden
        return {name: value for name, value in self.shell.user_ns.items() if hidden.get(name, hidden) is not value}

    def completions(self, line: str) -> list[str]:
        return completion.words(line, self._variables(), self.model)

    @validate(*_OPTION_TRAITS)
    def _checked(self, proposal: Any) -> Any:
        name, value = proposal.trait.name, proposal.value
        try:
            return None if value in (None, "") else OPTIONS[name].read(name, str(value))
        except ValueError as error:
            raise TraitError(str(error)) from None

    @validate("nest_asyncio")
    def _checked_nest_asyncio(self, proposal: Any) -> bool:
        if proposal.value and sys.version_info >= (3, 14):
            raise TraitError("nest-asyncio breaks asyncio on Python 3.14 and later. In a cell, use `await` instead.")
        return bool(proposal.value)

    @observe("nest_asyncio")
    def _apply_nest_asyncio(self, change: Any) -> None:
        if change.new:
            import nest_asyncio

            nest_asyncio.apply()


def _review(words: list[str], variables: dict[str, Any]) -> None:
    """`words` are the variable's name and perhaps the column's."""
    frames = [name for name, value in variables.items() if is_frame(value) and not name.startswith("_")]
    if not words:
        raise UsageError(f"Name the result of a map, as in %autoswarm review {frames[-1] if frames else 'labelled'}.")
    name, *column = words
    if name not in variables:
        raise UsageError(f"There is no variable {name}. {suggestion(name, frames)}")
    try:
        review(variables[name], column[0].strip(" \"'") if column else None)
    except (ValueError, TypeError, OSError) as error:
        raise UsageError(in_a_cell(error)) from None


def _line_form(name: str) -> Any:
    match name:
        case "help" | "--help" | "-h":
            rows = [(f"{', '.join(row.flags)} {row.placeholder}".strip(), row.help) for row in options_in("a cell")]
            note = (
                "The task goes on the lines below, with {variables} from the notebook. For defaults, see "
                f"%config AutoSwarmMagics. Line forms: %autoswarm {', '.join(LINE_FORMS)}."
            )
            Output().show(views.table("%%autoswarm [MODEL] [options]", ("Option", "Meaning"), rows, note))
        case "architectures":
            menu = [(entry.name, entry.title, entry.when) for entry in map(registry.find, registry.names())]
            Output().show(views.table("Architectures", ("Name", "In plain words", "When to use it"), menu))
        case "usage":
            spent = history.usage_by_model()
            rows = [(model, views.spend(usage)) for model, usage in spent.items()]
            rows.append(("Total", views.spend(sum(spent.values(), Usage()))))
            Output().show(views.table("Spent in this kernel", ("Model", "Usage"), rows, "Replayed calls are free."))
        case "last":
            if history.last is None:
                raise UsageError("Nothing has run in this kernel yet.")
            if isinstance(run := history.last, Run) and run.status == "running" and kernel.attended():
                kernel.instead_of_showing(run, lambda: LiveView(run, lambda: views.bundle(run), background=True))
            return history.last
        case _ if name.split()[0] in LINE_FORMS:
            raise UsageError(f"%autoswarm {name.split()[0]} takes nothing after it.")
        case _ if " " in name or name.startswith("-"):
            raise UsageError("To run a task, start the cell with %%autoswarm and write the task on the lines below.")
        case _:
            raise UsageError(f"There is no such form of %autoswarm. {suggestion(name, LINE_FORMS)}")
    return None
