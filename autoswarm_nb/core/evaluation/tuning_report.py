"""A tuning in words: what it may spend, and what it changed."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import astuple
from statistics import fmean

from ..base.figures import counted, limits, listed, money
from ..config.agent import route_of
from ..config.budget import Budget, as_typed, split_for_many
from ..config.team import BY_WORDS, TeamConfig, every_agent, pack_of, stage_names, stages
from ..engine.prompt import system_prompt
from ..models import tokens
from ..teams.estimate import call_range
from ..teams.examples import SHOWN
from .baselines import rules_of
from .evaluate import Evaluation
from .search import Search
from .splitting import Split

_REPLY_TOKENS = 200


def announcement(search: Search, evaluation: Evaluation, split: Split, calls: int, budget: Budget | None) -> str:
    agents = [(agent, contender.team) for contender in search.paid for agent in every_agent(contender.team)]
    prices = [route_of(agent).traits.price for agent, _ in agents]
    task = fmean(tokens.likely(evaluation.tasks[position]) for position in split.search)
    prompt = max(tokens.likely(system_prompt(agent, team.rules)) for agent, team in agents)
    read = round((1 + SHOWN) * task) + prompt + tokens.likely(search.start.job.context.text) + _REPLY_TOKENS
    usd = calls * max(price.of(read, _REPLY_TOKENS) if price else 0 for price in prices)
    cost = f" (about {money(usd)} at {_REPLY_TOKENS} tokens a reply)" if usd else ""
    whole, _ = split_for_many(budget)
    bound = limits(*astuple(whole))
    if bound and (typed := limits(*astuple(as_typed(whole)))) != bound:
        bound = f"{bound}, out of the {typed} for the whole job"
    return (
        f"Tuning on {len(split.search):,} rows, and keeping {len(split.test):,} aside for the test. It makes up to "
        f"{calls:,} calls{cost}, and usually far fewer. " + (f"It stops at its budget of {bound}." if bound else "")
    ).strip()


def changes(before: TeamConfig, after: TeamConfig) -> Iterator[str]:
    if (old := _outline(before)) != (new := _outline(after)):
        yield f"From {old} to {new}."
    for stage, name in zip(stages(after), stage_names(after), strict=True):
        who = f"“{name}”" if after.escalate else "It"
        if stage.examples and stage.agents and stage.shows_examples:
            yield f"{who} is shown the nearest {SHOWN} of {counted(len(stage.examples), 'example')}."
        if stage.agents and stage.rules != rules_of(before):
            yield f"{who} has new rules."
        if stage.escalate is not None:
            yield f"{who} answers when its confidence is {stage.min_confidence:.2f} or more, and passes the rest on."
    if (pack := pack_of(after)) > 1 or pack_of(before) > 1:
        yield f"A map sends {f'up to {pack} rows' if pack > 1 else 'one row'} in a request."
    if (old_calls := call_range(before)) != (new_calls := call_range(after)):
        yield f"A row takes {_calls(*new_calls)}, where it took {_calls(*old_calls)}."


def _outline(team: TeamConfig) -> str:
    def of_stage(stage: TeamConfig) -> str:
        if not stage.agents:
            kind = "a lookup in" if stage.matched_by == BY_WORDS else "what is learnt from"
            return f"{kind} {counted(len(stage.examples or ()), 'example')}, with no language model"
        models = listed(dict.fromkeys(agent.model_name for agent in stage.agents))
        is_plain = len(stage.agents) == 1 and stage.architecture == "SequentialWorkflow"
        steady = " at temperature 0" if all(agent.temperature == 0 for agent in stage.agents) else ""
        architecture = "" if is_plain else f" in {stage.architecture}"
        return f"{counted(len(stage.agents), 'agent')} on {models}{steady}{architecture}"

    return ", then ".join(map(of_stage, stages(team)))


def _calls(least: int, most: int) -> str:
    return counted(most, "call") if least == most else f"{least:,} to {counted(most, 'call')}"
