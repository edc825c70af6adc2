"""Score the team that an embedded model designs for each task, beside one plain call to the same model.

python -m benchmarks.embedded_quality ANSWERS.json [--model local/3b] [--tuning] [--steps]

Answers that the file lacks are added to it, so a stopped run resumes. An answer to a task with a rubric is printed
until a judge has set its `verdict` in the file to "pass", or to what is wrong with it.
"""

from __future__ import annotations

import argparse
import json
import statistics
from dataclasses import asdict, dataclass, field
from pathlib import Path

from autoswarm_nb.core import Agent, AutoSwarmBuilder, Team

from .embedded_checks import copied_share, shows_label
from .embedded_tasks import REPORTED, RUBRIC, TUNING, Task

CONTENDERS = ("plain", "team")
SEED = {"seed": 1}
PLAIN_TOKENS = 1_000
"""As many as a designed team's answer may have."""
MOSTLY_OWN_WORDS = 1 / 3


@dataclass
class Answer:
    model: str
    contender: str
    task: str
    text: str
    cut_off: bool
    tokens: int
    """Read and written, by the boss too."""
    agents: list[str] = field(default_factory=list)
    colleagues: list[str] = field(default_factory=list)
    verdict: str | None = None


def answer(model: str, contender: str, task: str) -> Answer:
    if contender == "plain":
        prompt = "You are a helpful assistant."
        agent = Agent(system_prompt=prompt, model_name=model, max_tokens=PLAIN_TOKENS, temperature=0.3, llm_args=SEED)
        run = Team([agent]).run(task)
        return Answer(model, contender, task, run.answer, run.steps[-1].truncated, run.usage.tokens)
    team = AutoSwarmBuilder(model_name=model, additional_llm_args=SEED, verbose=False).design(task)
    assert team.design_run
    run = team.run()
    tokens, names = team.design_run.usage.tokens + run.usage.tokens, [agent.name for agent in team.agents]
    colleagues = [step.output or "" for step in run.steps[:-1]]
    return Answer(model, contender, task, run.answer, run.steps[-1].truncated, tokens, names, colleagues)


def faults(task: Task, given: Answer) -> list[str]:
    found = [check.name for check in task.checks if not check.passes(given.text)] + ["cut off"] * given.cut_off
    if task.rubric and given.verdict != "pass":
        found.append(given.verdict or "not judged")
    return found


def report(scored: list[tuple[Task, Answer]]) -> None:
    def row(label: str, pairs: list[tuple[Task, Answer]]) -> None:
        marks = [[not faults(task, given) for task, given in pairs if given.contender == name] for name in CONTENDERS]
        print(f"{label:<16}", *(f"{sum(passes):>3} of {len(passes):<3}" for passes in marks))

    print(f"\n{'':<16}", *(f"{name:^10}" for name in CONTENDERS))
    for kind in dict.fromkeys(task.kind for task, _ in scored):
        row(kind, [pair for pair in scored if pair[0].kind == kind])
    row("checked in code", [pair for pair in scored if not pair[0].rubric])
    row("judged", [pair for pair in scored if pair[0].rubric])
    row("all", scored)
    plain, team = ([given for _, given in scored if given.contender == name] for name in CONTENDERS)
    print(f"{'mean words':<16}", *(f"{statistics.mean(len(a.text.split()) for a in s):^10.0f}" for s in (plain, team)))
    print(f"{'mean tokens':<16}", *(f"{statistics.mean(a.tokens for a in s):^10.0f}" for s in (plain, team)))
    shares = [copied_share(given.text, given.task, given.colleagues) for given in team if given.colleagues]
    print(f"\nTeams of more than one agent: {len(shares)}")
    print(f"Answers that copy a colleague: {sum(share > MOSTLY_OWN_WORDS for share in shares)}")
    print(f"Share of each in a colleague's words: {', '.join(f'{share:.0%}' for share in shares)}")
    print(f"Answers that show an agent's name as a label: {sum(shows_label(a.text, a.agents) for a in team)}")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("answers", type=Path, help="the file that keeps answers and verdicts")
    parser.add_argument("--model", default="local/3b")
    parser.add_argument("--tuning", action="store_true", help="use the tasks that prompts are tuned on")
    parser.add_argument("--steps", action="store_true", help="print every agent's reply")
    options = parser.parse_args()
    saved = json.loads(options.answers.read_text(encoding="utf-8")) if options.answers.exists() else []
    known = {(given.model, given.contender, given.task): given for given in (Answer(**fields) for fields in saved)}
    scored = []
    for task in TUNING if options.tuning else REPORTED:
        for contender in CONTENDERS:
            if (key := (options.model, contender, task.text)) not in known:
                known[key] = answer(*key)
                text = json.dumps([asdict(given) for given in known.values()], indent=1, ensure_ascii=False)
                options.answers.write_text(f"{text}\n", encoding="utf-8")
            scored.append((task, given := known[key]))
            print(f"{contender:<6}{task.text[:60]!r:<66}{'; '.join(faults(task, given)) or 'pass'}", flush=True)
            if options.steps or (task.rubric and not given.verdict):
                replies = [*given.colleagues, given.text] if options.steps else [given.text]
                print(*replies, f"Rubric: {task.rubric or 'none'}\n", sep="\n---\n")
    if any(task.rubric and not given.verdict for task, given in scored):
        print(f"\n{RUBRIC}")
    report(scored)


if __name__ == "__main__":
    main()
