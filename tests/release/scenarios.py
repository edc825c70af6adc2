"""Small programs that use only the public API. Their replies were recorded by a release, and must still replay.

Each takes a `Setting` and returns what it got. A program that has recordings must never change: add another.
"""

import hashlib
import json
import runpy
from dataclasses import dataclass
from itertools import product
from pathlib import Path
from typing import Literal
from unittest import mock

import pandas as pd
from pydantic import BaseModel

from autoswarm_nb import Agent, AutoSwarmBuilder, Budget, Run, Team, tool

SAMPLES = Path(__file__).parents[1] / "samples"
# A server's address is part of a cache key, so it is fixed. Nothing is ever sent to it.
MODELS = {
    "gpt-5.4": {},
    "claude-sonnet-4-6": {},
    "openai/mine": {"api_base": "http://localhost:11434/v1"},
}
EXAMPLES = [
    {"task": "Where is my parcel?", "answer": "delivery"},
    {"task": "The parcel is late.", "answer": "delivery"},
    {"task": "Nobody brought my order.", "answer": "delivery"},
    {"task": "Refund the fee.", "answer": "billing"},
    {"task": "I was charged twice.", "answer": "billing"},
]
Topic = Literal["billing", "delivery"]
SCENARIOS = {}


class Finding(BaseModel):
    """The region that did best."""

    region: Literal["North", "South"]
    revenue: int


@dataclass
class Setting:
    model: str
    inputs: Path
    """The release's input files."""
    folder: Path
    """An empty one, for the cache and whatever the program writes."""

    @property
    def cache(self):
        return self.folder / "cache"

    @property
    def llm_args(self):
        return dict(MODELS[self.model])

    @property
    def options(self):
        """The model, as the command and the magic take it."""
        address = self.llm_args.get("api_base")
        return ["--model", self.model, *(["--api-base", address] if address else [])]

    def agent(self, name="Analyst", **more):
        return Agent(name, system_prompt=f"You are {name}.", model_name=self.model, llm_args=self.llm_args, **more)

    def team(self, *agents, **more):
        return Team(list(agents) or [self.agent()], cache=self.cache, **more)

    def builder(self):
        return AutoSwarmBuilder(model_name=self.model, additional_llm_args=self.llm_args, cache=self.cache)

    def fill_cache(self, entries):
        self.cache.mkdir()
        for name, entry in entries.items():
            (self.cache / name).write_text(json.dumps(entry))


@dataclass
class Outcome:
    seen: object
    """The answers and tool results, as JSON."""
    paid_calls: int
    effects: int = 0
    """How often a tool with effects really ran."""


def abridged(text):
    """The digest stands for the middle of a long text, which keeps the samples small."""
    if text is None or len(text) <= 400:
        return text
    return f"{text[:120]} <{hashlib.sha256(text.encode()).hexdigest()[:16]}> {text[-120:]}"


def seen_in(run):
    return {
        "status": run.status,
        "answer": run.answer.model_dump() if isinstance(run.answer, BaseModel) else run.answer,
        "steps": [[step.agent, step.output] for step in run.steps],
        "tool_calls": [
            [call.name, call.arguments, abridged(call.result), call.error]
            for step in run.steps
            for call in step.tool_calls
        ],
        "charts": [chart.to_frame().to_dict("list") for chart in run.charts],
    }


def of_runs(*runs):
    return Outcome([seen_in(run) for run in runs], sum(run.usage.calls for run in runs))


def of_map(frame):
    answers = frame.drop(columns=["calls", "tokens", "cost"])
    return Outcome(json.loads(answers.to_json(orient="records", double_precision=6)), int(frame["calls"].sum()))


def orders():
    """More rows than a query may return."""
    numbers = range(1, 251)
    regions = ["North" if number % 2 else "South" for number in numbers]
    return pd.DataFrame({"id": numbers, "region": regions, "revenue": [10 + number % 8 for number in numbers]})


def scenario(program):
    SCENARIOS[program.__name__] = program
    return program


@scenario
def design_with_data(setting):
    team = setting.builder().design("Which region earned most?", context={"orders": orders(), "note": "In euros."})
    return of_runs(team.design_run, team.run())


@scenario
def query(setting):
    return of_runs(setting.team().run("Which region earned most?", context={"orders": orders()}))


@scenario
def verification(setting):
    """The release traced the 30 to its description of the table, and sent back only the share."""
    rides = {"rides": pd.DataFrame({"fare": range(100, 130)})}
    return of_runs(setting.team().run("What did the rides earn?", context=rides, verify=True))


@scenario
def query_with_a_reviewer(setting):
    team = setting.team(setting.agent("Analyst"), setting.agent("Reviewer"))
    return of_runs(team.run("Which region earned most?", context={"orders": orders()}))


@scenario
def chart(setting):
    return of_runs(setting.team().run("Plot revenue by region.", context={"orders": orders()}))


@scenario
def follow_up_with_a_chart(setting):
    run = setting.team().run("Which region earned most?", context={"orders": orders()})
    return of_runs(run, run.ask("Show that as a bar chart."))


@scenario
def csv_file(setting):
    return of_runs(setting.team().run("Which region earned most?", context={"sales": setting.inputs / "sales.csv"}))


@scenario
def workbook_with_a_title_row(setting):
    return of_runs(setting.team().run("Which region earned most?", context={"sales": setting.inputs / "sales.xlsx"}))


@scenario
def short_document(setting):
    context = {"terms": setting.inputs / "terms.pdf", "policy": setting.inputs / "policy.md"}
    return of_runs(setting.team().run("How long may a return take?", context=context))


@scenario
def long_document(setting):
    return of_runs(setting.team().run("How large is the deposit?", context={"lease": setting.inputs / "lease.pdf"}))


@scenario
def tables_in_documents(setting):
    """A PDF whose table is clear without layout, a Word file with a table, and a sheet with two."""
    context = {name: setting.inputs / file for name, file in {"a": "prices.pdf", "b": "fees.docx"}.items()}
    stacked = {"book": setting.inputs / "stacked.xlsx"}
    team = setting.team()
    outcomes = [
        of_runs(team.run("What is a desk?", context=context)),
        of_runs(team.run("How old is Ada?", context=stacked)),
        of_map(team.map([setting.inputs / "prices.pdf"], "What is a desk? {text}")),
    ]
    return Outcome([outcome.seen for outcome in outcomes], sum(outcome.paid_calls for outcome in outcomes))


@scenario
def long_text_file(setting):
    """Plain text is sent whole, at a length at which a PDF is searched."""
    clauses = [f"Clause {number}. " + "The tenant keeps the rooms in good order. " * 12 for number in range(1500)]
    clauses[7] = "Clause 7. The deposit is 900 euros."
    lease = setting.folder / "lease.md"
    lease.write_bytes("\n\n".join(clauses).encode())
    return of_runs(setting.team().run("How large is the deposit?", context={"lease": lease}))


@scenario
def map_with_examples(setting):
    team = setting.team(setting.agent("Sorter"), examples=EXAMPLES)
    rows = pd.DataFrame({"text": ["My parcel is late.", "My lamp was charged twice."]})
    return of_map(team.map(rows, "Billing or delivery? {text}", schema=Topic))


@scenario
def map_with_a_table(setting):
    team = setting.builder().design("Report on a region.", context={"orders": orders()})
    outcome = of_map(team.map(pd.DataFrame({"name": ["North", "South"]}), "What did {name} earn?"))
    return Outcome(outcome.seen, outcome.paid_calls + team.design_run.usage.calls)


@scenario
def tuning(setting):
    # The labels follow no pattern, so no lookup of examples can end the search before it tries models.
    things = ["lamp", "kettle", "chair", "tent", "helmet", "desk"]
    troubles = ["came broken", "is wrong", "is missing", "was changed", "needs help"]
    rows = [
        {"text": f"My {thing} {trouble}.", "topic": topic_of(f"My {thing} {trouble}.")}
        for thing, trouble in product(things, troubles)
    ]
    team = setting.team(setting.agent("Sorter"))
    result = team.tune(rows, "Billing or delivery? {text}", expected="topic", schema=Topic, budget=Budget(calls=2000))
    seen = {
        "winner": [result.team.name, result.team.rules, [agent.agent_name for agent in result.team.agents]],
        "scores": [[score.name, round(score.accuracy, 6)] for score in result.scores],
        "rows": result.rows.to_csv(lineterminator="\n"),
    }
    return Outcome(seen, result.usage.calls)


def topic_of(ticket):
    return ("billing", "delivery")[hashlib.sha256(ticket.encode()).digest()[0] % 2]


@scenario
def cascade_of_models(setting):
    """The release asked gpt-5.4 for no probabilities, so its answer was passed on."""
    senior = setting.team(setting.agent("Senior"))
    return of_runs(setting.team(setting.agent("Junior"), escalate=senior).run("Billing or delivery? A late parcel."))


@scenario
def huge_result_of_a_tool(setting):
    """The release named the new table in the description of `sql`."""

    def export() -> pd.DataFrame:
        """Every visit."""
        return pd.DataFrame({"visit": range(1_000_001)})

    return of_runs(setting.team(setting.agent(tools=[export])).run("How many visits?", context={"orders": orders()}))


@scenario
def cover_photo(setting):
    """The release left the photo out for a model that litellm's table does not say can see."""
    reader = setting.agent("Reader")
    if setting.model == "gpt-5.4":
        reader.model_name = "gpt-3.5-turbo"
    return of_runs(setting.team(reader).run("What does it say?", context={"report": setting.inputs / "cover.pdf"}))


@scenario
def typed_answer_with_data(setting):
    run = setting.team().run("Which region earned most?", context={"orders": orders()}, schema=Finding)
    assert isinstance(run.answer, Finding)
    return of_runs(run)


@scenario
def effectful_tool(setting):
    sent = []

    def days_in_transit(order_id: int) -> int:
        """How many days ago the order was posted."""
        return 9

    @tool(effects=True)
    def send_mail(to: str, body: str) -> str:
        """Write to a customer."""
        sent.append(to)
        return "Sent as message 41."

    clerk = setting.agent("Clerk", tools=[days_in_transit, send_mail])
    # The context is part of what tells one effect from another.
    run = setting.team(clerk).run("Tell ann@example.com where order 17 is.", context={"orders": orders()})
    return Outcome([seen_in(run)], run.usage.calls, len(sent))


@scenario
def command(setting):
    saved = setting.folder / "run.json"
    files = ["--with", setting.inputs / "sales.csv", "--cache", setting.cache, "--save", saved]
    with mock.patch("sys.argv", ["autoswarm", "Which region earned most?", *setting.options, *map(str, files)]):
        try:
            runpy.run_module("autoswarm_nb", run_name="__main__")
        except SystemExit as ending:
            if ending.code:
                raise RuntimeError(f"The command exited with {ending.code}.") from None
    return of_runs(Run.load(saved))


@scenario
def magic(setting):
    from IPython.core.interactiveshell import InteractiveShell
    from traitlets.config import Config

    variables = {"orders": orders()}
    # A shell takes over `__main__` and some builtins, which other tests need back.
    with (
        mock.patch.dict("os.environ", AUTOSWARM_CACHE_DIR=str(setting.cache), IPYTHONDIR=str(setting.folder)),
        mock.patch.dict("builtins.__dict__"),
        mock.patch.object(InteractiveShell, "init_sys_modules"),
        mock.patch.object(InteractiveShell, "init_virtualenv"),
    ):
        shell = InteractiveShell.instance(user_ns=variables, config=Config(HistoryManager={"enabled": False}))
        try:
            shell.run_line_magic("load_ext", "autoswarm_nb")
            shell.run_cell_magic("autoswarm", " ".join([*setting.options, "-o run"]), "Who earned most in {orders}?\n")
        finally:
            InteractiveShell.clear_instance()
    return of_runs(variables["run"])
