"""The smaller things that a program holds: limits, costs, specs, a router, an error, and the parts of a run."""

from collections.abc import Sequence

from ..analysis.evidence.numbers import Number
from ..api.router import SwarmRouter
from ..api.team import Run
from ..base.errors import SwarmError
from ..base.figures import between, counted, money, spend
from ..base.usage import Usage
from ..config.agent import AgentConfig
from ..config.budget import Budget
from ..config.team import TeamConfig
from ..data.given import Data
from ..evaluation.comparison import Score
from ..formats.specs import AgentSpec, SwarmRouterConfig, spec_of
from ..record.steps import Step
from ..render import markup
from ..render.tool_calls import calls_html
from ..teams.estimate import Estimate
from ..tools.declared import Declared
from ..tools.mcp.server import MCPServer
from ..tools.protocol import ToolCall
from ..tools.python import Python
from . import comparisons, returns, runs, steps, teams, tools
from .data import data_html

_ROOM = 40_000
_NO_DIAGRAM = {
    "auto": "At each run, a boss chooses the architecture for these agents.",
    "BatchedGridWorkflow": "Each agent works alone, on a task of its own.",
}


def part_html(subject: object) -> str:
    match subject:
        case Budget():
            return _budget(subject)
        case Estimate():
            return _estimate(subject)
        case Usage():
            return _usage(subject)
        case AgentSpec():
            return teams.spec_html(subject.model_dump(), "Agent spec")
        case SwarmRouterConfig():
            return returns.config_html(subject.model_dump(), (), _ROOM)
        case SwarmRouter():
            return _router(subject)
        case SwarmError():
            return _error(subject)
        case Step():
            return steps.step_html(subject, _ROOM)
        case ToolCall():
            return markup.heading(subject.name, "Tool call") + markup.block("body", calls_html([subject], _ROOM))
        case Declared():
            return tools.tool_html(subject)
        case Python():
            return tools.python_html(subject)
        case Data():
            return data_html(subject)
        case MCPServer():
            return tools.server_html(subject)
        case Number():
            return _number(subject)
        case Score():
            return markup.heading(subject.name, "Score") + markup.block("body", comparisons.scores_html([subject]))
    raise TypeError(f"There is no view of a {type(subject).__name__}.")


def _budget(budget: Budget) -> str:
    limits = {
        "Cost": None if budget.usd is None else _dollars(budget.usd),
        "Calls": None if budget.calls is None else f"{budget.calls:,}",
        "Tokens": None if budget.tokens is None else f"{budget.tokens:,}",
        "Time": None if budget.seconds is None else f"{budget.seconds:g} s",
    }
    figures = {label: limit or "no limit" for label, limit in limits.items()}
    return _figures("Budget", figures, "The most that a run may spend, with its boss, repairs, helpers and retries.")


def _estimate(estimate: Estimate) -> str:
    figures = {
        "Cost": between(*map(money, estimate.usd)) if estimate.usd else "unknown",
        "Calls": between(f"{estimate.min_calls:,}", f"{estimate.calls:,}"),
        "Tokens": between(*(f"{count:,}" for count in estimate.tokens)),
    }
    return _figures("Estimate", figures, "Without a sample, retries, repairs and tool rounds come on top.")


def _usage(usage: Usage) -> str:
    figures = {
        "Cost": "unknown" if usage.cost is None else money(usage.cost),
        "Calls": f"{usage.calls:,}",
        "Tokens in": f"{usage.input_tokens:,}",
        "Tokens out": f"{usage.output_tokens:,}",
    }
    shares = {"Cached, of those in": usage.cached_tokens, "Reasoning, of those out": usage.reasoning_tokens}
    figures |= {label: f"{count:,}" for label, count in shares.items() if count}
    return _figures("Usage", figures, "Replayed calls add nothing.")


def _dollars(limit: float) -> str:
    """A limit in dollars, never rounded."""
    return f"${limit:,.2f}" if round(limit, 2) == limit else f"${limit:g}"


def _figures(title: str, figures: dict[str, str], note: str) -> str:
    table = markup.grid([*figures], [[markup.span("figure", markup.line(text)) for text in figures.values()]])
    return markup.heading(title) + markup.block("body", table, markup.notices([note]))


def _router(router: SwarmRouter) -> str:
    members: Sequence[object] = router.agents
    kind, rules = str(router.swarm_type), router.rules
    subtitle = f"<code>{markup.line(kind)}</code>"
    try:
        team: TeamConfig = router.checked_teams()[0]
    except (ValueError, TypeError) as problem:
        plan = markup.callout("problem", "This router cannot run.", problem)
    else:
        members, rules = team.agents, team.rules
        plan = markup.paragraph(_NO_DIAGRAM.get(kind)) or teams.plan(team)
        subtitle = subtitle if kind in _NO_DIAGRAM else teams.architecture_name(team)
    facts = [f"run(task) returns the transcript as {router.output_type!r}."]
    if router.fallback_swarms:
        facts.append(f"If it fails, it tries {', then '.join(map(str, router.fallback_swarms))}.")
    cards = teams.cards([spec_of(agent) for agent in members if isinstance(agent, AgentConfig)])
    body = markup.block("body", markup.paragraph(router.description), plan, cards, runs.summary((), facts))
    return (
        markup.heading(router.name, subtitle, "SwarmRouter")
        + body
        + teams.text_section("Rules", "every agent gets these", rules)
    )


def _error(error: SwarmError) -> str:
    kept = [] if error.results is None else ["What had finished is in its results."]
    html = markup.heading(type(error).__name__, "", "Failed", "bad")
    html += markup.block("body", markup.callout("problem", "", error), markup.notices(kept))
    if not isinstance(run := error.run, Run) or not run.steps:
        return html
    aside = markup.DOT.join([counted(len(run.steps), "step"), spend(run.usage)])
    return html + markup.section("Its run", aside, steps.steps_html(run, run.steps, _ROOM), opened=True)


def _number(number: Number) -> str:
    if (source := number.source) is None:
        doubt = markup.callout("caution", "", "No source was found for it.")
        return markup.heading(number.text, "Number", "Untraced", "warn") + markup.block("body", doubt)
    where = markup.paragraph(f"It is in the {source}.") if isinstance(source, str) else calls_html([source], _ROOM)
    return markup.heading(number.text, "Number", "Traced") + markup.block("body", where)
