"""docs/architectures.md is written from the registry. Run this module to write it again."""

import re
from dataclasses import astuple
from pathlib import Path

from autoswarm_nb.core.architectures import registry

PAGE = Path(__file__).parents[1] / "docs" / "architectures.md"


def page_as_it_should_be():
    architectures = [registry.find(name) for name in registry.names()]
    lines = [
        "| Architecture | When to use it | Fewest agents | L counts | Calls | Critical path |",
        "|---|---|---|---|---|---|",
        *(f"| `{a.name}` | {a.when} | {a.min_agents} | {' | '.join(astuple(a.manual))} |" for a in architectures),
        "",
        *(f"- **{a.name}.** {a.summary}" for a in architectures),
    ]
    generated = re.compile(r"(<!-- registry.*?-->\n).*(<!-- /registry -->)", re.DOTALL)
    page, count = generated.subn(lambda m: m[1] + "\n".join(lines) + "\n" + m[2], PAGE.read_text(encoding="utf-8"))
    assert count == 1
    return page


def test_the_page_matches_the_registry():
    assert PAGE.read_text(encoding="utf-8") == page_as_it_should_be(), "run: python -m tests.test_architectures_page"


if __name__ == "__main__":
    PAGE.write_text(page_as_it_should_be(), encoding="utf-8")
