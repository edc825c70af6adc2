"""docs/architectures.md is written from the registry. Run this module to write it again."""

import re
from dataclasses import astuple

import pytest

from autoswarm_nb.core import Agent, Team
from autoswarm_nb.core.architectures import registry
from tests.support.paths import ROOT

PAGE = ROOT / "docs" / "architectures.md"


def page_as_it_should_be():
    architectures = [registry.find(name) for name in registry.names()]
    lines = [
        "| Architecture | How it works | Fewest agents | L counts | Calls | Critical path |",
        "|---|---|---|---|---|---|",
        *(f"| `{a.name}` | {a.summary} | {a.min_agents} | {' | '.join(astuple(a.docs_row))} |" for a in architectures),
    ]
    generated = re.compile(r"(<!-- registry.*?-->\n).*(<!-- /registry -->)", re.DOTALL)
    page, count = generated.subn(lambda m: m[1] + "\n".join(lines) + "\n" + m[2], PAGE.read_text(encoding="utf-8"))
    assert count == 1
    return page


def test_the_page_matches_the_registry():
    assert PAGE.read_text(encoding="utf-8") == page_as_it_should_be(), (
        "run: python -m tests.core.architectures.test_page"
    )


def worked_out(formula, agents, loops):
    """The fewest and most calls that a formula of the page, such as "3 to L(n + 1) + 1", stands for."""
    formula = re.sub(r"(.*), and 1 more on a tie", r"\1 to \1 + 1", formula).replace(" × names in the flow", "n")
    ends = [re.sub(r"(?<=[\dLn)])(?=[Ln(])", "*", end) for end in formula.split(" to ")]
    return tuple(eval(end, {"n": agents, "L": loops}) for end in (ends[0], ends[-1]))


@pytest.mark.parametrize("name", registry.names())
def test_the_formulas_give_the_calls_that_estimates_count(name):
    for count, loops in [(3, 1), (4, 2), (7, 3)]:
        agents = [Agent(f"A{number}") for number in range(count)]
        estimate = Team(agents, name, flow=" -> ".join(agent.name for agent in agents), max_loops=loops).estimate()
        assert worked_out(registry.find(name).docs_row.calls, count, loops) == (estimate.min_calls, estimate.calls)


if __name__ == "__main__":
    PAGE.write_text(page_as_it_should_be(), encoding="utf-8")
