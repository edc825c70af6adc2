"""The requests of the releases 14fac83 and 0423f8d, which stored no edition with a reply."""

from __future__ import annotations

import json
import re
from collections.abc import Iterator
from dataclasses import replace
from itertools import combinations, islice

from ..analysis.prepared import PreparedContext
from ..base.prompts import prompt_text
from ..data.load import tables_in
from ..data.tables import Table
from ..engine.edition import StepInput
from ..engine.history import calls_text
from ..engine.prompt import Prompt
from ..models import prices
from ..tools.protocol import ToolCall
from .unnumbered_files import with_old_documents
from .unnumbered_search import with_old_search

_CROSS_CHECK = re.compile(r'\n- CrossCheck: .*|, "?CrossCheck"?(?=[],.])')
_MOST_LISTS_TRIED = 1_000


def takes_a_scan(step: StepInput) -> bool:
    return any(table.is_large and not table.database for table in _tables_of(step))


def _tables_of(step: StepInput) -> list[Table]:
    return list(tables_in(step.source.data).values()) if isinstance(step.source, PreparedContext) else []


def rewound(step: StepInput) -> Iterator[StepInput]:
    if any(table.database for table in _tables_of(step)):  # those releases took none
        return
    step = with_old_documents(_with_old_traits(step))
    step = _without_cross_check(_with_old_tables(replace(step, prompt=_with_old_turns(step.prompt))))
    step = with_old_search(step)
    # The chart tool came only when the task's words called for it, and never in 14fac83.
    chartless = {name: tool for name, tool in step.tools.items() if not (name == "chart" and tool.is_built_in)}
    for opening in _with_the_schema_either_way(step):
        for prompt in _with_any_untraced(opening):
            yield replace(step, prompt=prompt, tools=chartless)
            if len(chartless) < len(step.tools):
                yield replace(step, prompt=prompt)


def _with_the_schema_either_way(step: StepInput) -> Iterator[Prompt]:
    """The schema was spelt out for every gateway, and never for an Ollama or vLLM at its default address."""
    yield (prompt := step.prompt)
    if step.schema is not None:
        spelt = "\n\n" + prompt_text("engine/fit_schema").format(schema=json.dumps(step.schema, ensure_ascii=False))
        system = prompt.system
        yield replace(prompt, system=system.removesuffix(spelt) if system.endswith(spelt) else system + spelt)


def _with_old_traits(step: StepInput) -> StepInput:
    """Tools were described anew in each round, and less was asked of some listed models."""
    route, prompt = step.route, step.prompt
    listing = prices.listing(route.name, route.provider)
    traits = replace(route.traits, needs_current_tools=True)
    if route.is_hosted and listing.get("supports_reasoning"):
        traits = replace(traits, gives_logprobs=False)
    if listing and traits.sees_images is None and route.provider != "ollama":
        traits, prompt = replace(traits, sees_images=False), replace(prompt, images=())
    return replace(step, prompt=prompt, route=replace(route, traits=traits))


def _with_old_turns(prompt: Prompt) -> Prompt:
    """Colleagues' turns came without their queries, and calls were spelt in another way."""
    earlier = [
        replace(turn, text=calls_text(turn.value, _call_text))
        if turn.speaker == "Tools" and type(turn.value) is tuple
        else replace(turn, calls=())
        for turn in prompt.earlier
    ]
    return replace(prompt, earlier=earlier, history=replace(prompt.history, spell=_call_text))


def _with_old_tables(step: StepInput) -> StepInput:
    if not isinstance(step.source, PreparedContext):
        return step
    from .unnumbered_tables import OldContext

    source = OldContext.of(step.source)
    prompt = replace(step.prompt, data=source.text) if step.prompt.data else step.prompt
    return replace(step, prompt=prompt, tools=source.old_tools(step.tools), source=source)


def _without_cross_check(step: StepInput) -> StepInput:
    """The boss was told nothing of tables, and its menu had one architecture less."""
    prompt, on_tables = step.prompt, f"\n\n{prompt_text('design/boss_tables')}"
    if step.schema is None or step.schema.get("title") not in ("Design", "Roster"):
        return step
    repairs = [
        {**message, "content": _CROSS_CHECK.sub("", message["content"])} if message["role"] == "user" else message
        for message in prompt.follow_ups
    ]
    prompt = replace(prompt, system=_CROSS_CHECK.sub("", prompt.system.replace(on_tables, "")), follow_ups=repairs)
    return replace(step, prompt=prompt, schema=json.loads(_CROSS_CHECK.sub("", json.dumps(step.schema))))


def _with_any_untraced(prompt: Prompt) -> Iterator[Prompt]:
    """A verification lists the untraced numbers, and the tracer has changed. The nearest lists are tried first."""
    before, _, after = prompt_text("teams/verify").partition("{numbers}")
    if not (prompt.instruction.startswith(before) and prompt.earlier):
        yield prompt
        return
    from ..analysis.evidence.numerals import claims_in

    listed, _, rest = prompt.instruction.removeprefix(before).partition(after)
    answer, now = prompt.earlier[-1].text, set(listed.split("; "))
    stated = list(dict.fromkeys(answer[numeral.start : numeral.end] for numeral in claims_in(answer)))
    changes = (set(changed) for size in range(len(stated) + 1) for changed in combinations(stated, size))
    for changed in islice(changes, _MOST_LISTS_TRIED):
        then = "; ".join(number for number in stated if number in now ^ changed)
        yield replace(prompt, instruction=before + then + after + rest)


def _call_text(call: ToolCall) -> str:
    if call.name == "sql" and call.arguments.keys() == {"query"}:
        return f"Query: {call.arguments['query']}"
    return f"Tool call: {call.name} with {json.dumps(call.arguments, ensure_ascii=False)}"
