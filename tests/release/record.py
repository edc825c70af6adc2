"""Write the samples of the release that is checked out, to `tests/samples/release-<commit>/`.

    python -m tests.release.record

For an earlier release, first copy `tests/release/` into a checkout of it, and run this there. The release's `inputs/`
must be in place: copy those of another. Only this script reaches into the package, so it needs to suit one release.
"""

import json
import os
import re
import subprocess
import tempfile
from contextlib import contextmanager
from dataclasses import replace
from pathlib import Path
from unittest import mock

import autoswarm_nb
from autoswarm_nb.core.models import routes
from tests.release import test_surface
from tests.release.scenarios import EXAMPLES, MODELS, SAMPLES, SCENARIOS, Setting, orders, topic_of
from tests.support.providers import AnthropicServer, OpenAIServer
from tests.support.scripts import design, example
from tests.support.server import MockServer, Say

SERVERS = {"gpt-5.4": OpenAIServer, "claude-sonnet-4-6": AnthropicServer, "openai/mine": MockServer}
TOTALS = "SELECT region, sum(revenue) AS revenue FROM {} GROUP BY 1 ORDER BY 1"


def call(name, **arguments):
    return Say(tool_calls=[(name, arguments)])


def sql(query):
    return call("sql", query=query)


def wants_a_design(request):
    return "agents" in (request.schema or {}).get("properties", {})


def sorter(request):
    """Labels a ticket, but takes every kettle for billing and every lamp for delivery, so that there are mistakes."""
    if wants_a_design(request):
        return design("Reader", "Labeller")
    tickets = re.findall(r"Billing or delivery\? (My [\w ]+\.)", request.prompt)
    if not request.schema:
        return "Weigh each word of the ticket."
    if not tickets or "billing" not in json.dumps(request.schema):
        return example(request.schema)
    topic = {"kettle": "billing", "lamp": "delivery"}.get(tickets[-1].split()[1]) or topic_of(tickets[-1])
    return dict.fromkeys(request.schema["properties"], topic)


def reporter(request):
    if wants_a_design(request):
        return design("Analyst")
    conversation = json.dumps(request.messages)
    region = re.search(r"What did (\w+) earn", conversation)[1]
    if earned := re.search(r"earned\\n(\d+)", conversation):
        return f"{region} earned {earned[1]}."
    return sql(f"SELECT sum(revenue) AS earned FROM orders WHERE region = '{region}'")


ANALYSIS = [sql(TOTALS.format("orders")), "North earned most: 1,747."]
SALES = [sql(TOTALS.format("sales")), "North earned most: 2,150.75."]
DRAWING = [call("chart", query=TOTALS.format("orders"), kind="bar", x="region", y="revenue"), "North leads."]
# What the model says: in turn, or by a function where the requests race.
REPLIES = {
    "design_with_data": [design("Analyst", "Writer"), *ANALYSIS, "North leads, with 1,747."],
    "query": ANALYSIS,
    "query_with_a_reviewer": [
        sql("SELECT sum(revenu) FROM orders"),
        sql("SELECT * FROM orders WHERE region = 'East'"),
        sql("SELECT * FROM orders ORDER BY id"),
        *ANALYSIS,
        sql("SELECT sum(revenue) AS revenue FROM orders WHERE region = 'North'"),
        "Confirmed: North earned 1,747.",
    ],
    "verification": [sql("SELECT sum(fare) FROM rides"), "3,435 from 30 rides, up 64.2%.", "3,435 in all."],
    "chart": DRAWING,
    "follow_up_with_a_chart": [*ANALYSIS, *DRAWING],
    "csv_file": SALES,
    "workbook_with_a_title_row": SALES,
    "short_document": ["30 days [terms.pdf, p. 2]."],
    "long_document": [
        call("search_documents", query="deposit"),
        call("read_pages", file="lease.pdf", first=2),
        "It is 900 euros [lease.pdf, p. 2].",
    ],
    "tables_in_documents": ["120 euros [prices.pdf, p. 1].", sql("SELECT age FROM book_Sheet_2"), "36.", "120 euros."],
    "long_text_file": ["It is 900 euros."],
    "map_with_examples": lambda request: dict.fromkeys(
        request.schema["properties"], "billing" if "lamp" in request.prompt else "delivery"
    ),
    "map_with_a_table": reporter,
    "tuning": sorter,
    "cascade_of_models": lambda request: "delivery",
    "huge_result_of_a_tool": [call("export"), sql("SELECT count(*) AS n FROM export_result"), "1,000,001."],
    "cover_photo": ["It says Text."],
    "typed_answer_with_data": [*ANALYSIS, {"region": "North", "revenue": 1747}],
    "effectful_tool": [
        call("days_in_transit", order_id=17),
        call("send_mail", to="ann@example.com", body="It was posted 9 days ago."),
        "Ann has been told.",
    ],
    "command": [design("Analyst"), *SALES],
    "magic": [design("Analyst"), *ANALYSIS],
}


@contextmanager
def answering(model, replies):
    """A loopback server stands in for the network, under a route that keeps the name and address of the user's."""
    resolve = routes.resolve
    left = [] if callable(replies) else list(replies)
    with SERVERS[model](replies if callable(replies) else lambda request: left.pop(0)) as server:

        def to_the_server(name, llm_args):
            return replace(resolve(name, llm_args), model=resolve(name, {**llm_args, **server.args}).model)

        with mock.patch.object(routes, "resolve", to_the_server):
            yield
    assert not left, f"Never asked for: {left}"


def recording(name, model, inputs):
    with tempfile.TemporaryDirectory() as folder, answering(model, REPLIES[name]):
        setting = Setting(model, inputs, Path(folder))
        outcome = SCENARIOS[name](setting)
        cache = {path.name: json.loads(path.read_bytes()) for path in sorted(setting.cache.glob("*.json"))}
    return {"seen": outcome.seen, "cache": cache}


def as_lines(value, depth):
    """JSON with a line for each entry down to that depth: short, and still fit for a diff."""
    if not depth or not isinstance(value, dict):
        return json.dumps(value, separators=(",", ":"))
    return "{\n" + ",\n".join(f"{json.dumps(key)}: {as_lines(part, depth - 1)}" for key, part in value.items()) + "\n}"


def save_files(release):
    replies = [ANALYSIS[0], "North earned 1,747, counted on delivery [terms.pdf, p. 2].", *DRAWING]
    with tempfile.TemporaryDirectory() as folder, answering("gpt-5.4", replies):
        setting = Setting("gpt-5.4", release / "inputs", Path(folder))
        context = {"orders": orders(), "terms": setting.inputs / "terms.pdf"}
        run = setting.team().run("Which region earned most?", context=context)
        run.ask("Show that as a bar chart.").save(release / "run.json")
        agents = setting.agent("Sorter", temperature=0.2, max_tokens=300), setting.agent("Checker")
        clerks = setting.team(*agents, name="Clerks", rules="Answer in one word.", examples=EXAMPLES[:2])
        clerks.save(release / "team.json")
        lookup = autoswarm_nb.Team([], name="Lookup", examples=EXAMPLES, escalate=clerks)
        lookup.min_confidence = 0.6
        lookup.save(release / "cascade.json")


def promised_surface():
    """The docs promise only the methods and attributes that they name. The others are free to change."""
    root = SAMPLES.parents[1]
    pages = "\n".join(
        page.read_text() for page in [root / "README.md", *root.glob("docs/*.md")] if page.stem != "contributing"
    )
    code = " ".join(re.findall(r"```.*?```|`[^`]+`", pages, re.DOTALL))
    named = {"__call__", *re.findall(r"\w+", code)}
    return {
        name: parameters
        for name, parameters in test_surface.surface().items()
        if ": " not in name or name.rpartition(".")[2] in named
    }


def checked_out_release():
    def git(*arguments):
        return subprocess.check_output(["git", *arguments], cwd=Path(autoswarm_nb.__file__).parent, text=True).strip()

    if git("status", "--porcelain", "."):
        raise SystemExit("The package has uncommitted changes, so it is no release.")
    release = SAMPLES / f"release-{git('rev-parse', '--short=7', 'HEAD')}"
    if not (release / "inputs").is_dir():
        raise SystemExit(f"To pin this commit, first copy another release's inputs/ to {release}.")
    return release


def main():
    release = checked_out_release()
    for name in list(os.environ):
        if name.startswith("AUTOSWARM_") or name.endswith(("_API_KEY", "_API_BASE", "_BASE_URL")):
            del os.environ[name]
    (release / "replies").mkdir(exist_ok=True)
    for name in SCENARIOS:
        recordings = {model: recording(name, model, release / "inputs") for model in MODELS}
        (release / "replies" / f"{name}.json").write_text(as_lines(recordings, 3) + "\n")
    save_files(release)
    # Last, because it registers an architecture, which the boss would then be offered.
    (release / "surface.json").write_text(as_lines(promised_surface(), 1) + "\n")


if __name__ == "__main__":
    main()
