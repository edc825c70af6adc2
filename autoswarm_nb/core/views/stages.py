"""A team's examples, and in a run which of them were shown and how sure each stage was."""

from collections.abc import Iterator

from ..api.team import Run
from ..base.figures import counted
from ..config.team import TeamConfig, stage_names, stages
from ..data.json_values import text_of
from ..record import events as ev
from ..render import markup
from ..teams.examples import without_shared_ends

_MOST_EXAMPLES = 10
_EVIDENCE = {
    "votes": "share of the votes",
    "probability": "probability of the reply",
    "examples": "backing of the examples",
}


def examples_section(team: TeamConfig) -> str:
    examples = team.examples or ()
    rows = [
        [markup.line(text, 200), _answer(example["answer"])]
        for text, example in zip(_own_texts(team)[:_MOST_EXAMPLES], examples, strict=False)
    ]
    table = markup.grid(["Task", "Answer"], rows) + markup.more(len(examples) - len(rows), "in team.examples")
    use = "each run is shown the nearest" if team.shows_examples else "they only weigh the confidence"
    use = use if team.agents else "they give the answer"
    return markup.section("Examples", f"{counted(len(examples), 'labelled row')}; {use}", table)


def shown_examples(run: Run) -> str:
    """A section for each stage that looked at examples."""
    if (team := run.team) is None:
        return ""
    sections = []
    for event in run.log.all(ev.ExamplesShown):
        texts = _own_texts(stage := stages(team)[event.level])
        assert stage.examples
        rows = [
            [
                str(position),
                markup.line(texts[position], 200),
                _answer(stage.examples[position]["answer"]),
                f"{like:.2f}",
            ]
            for position, like in event.nearest
        ]
        whose = markup.line(stage_names(team)[event.level]) if team.escalate else ""
        aside = markup.DOT.join(filter(None, [whose, f"the nearest {len(rows)} of {len(texts):,}"]))
        sections.append(
            markup.section(
                "Examples used", aside, markup.grid(["", "Task", "Answer", "Likeness"], rows, numeric=[0, 3])
            )
        )
    return "".join(sections)


def assessments(run: Run) -> Iterator[str]:
    """A sentence for each stage that worked."""
    for event in run.log.all(ev.Assessed):
        evidence = ", ".join(f"{_EVIDENCE[kind]} {share:.2f}" for kind, share in event.evidence.items())
        sure = (
            "no evidence of how sure it was"
            if event.confidence is None
            else f"confidence {event.confidence:.2f} ({evidence})"
        )
        if event.text is None:
            yield f"{event.stage} failed, and passed the task on."
        elif event.passed_on and run.team:
            needed = stages(run.team)[event.level].min_confidence
            said = markup.shortened(event.text, 80)
            yield f"{event.stage} said “{said}” with {sure}. It needs {needed:.2f}, so it passed the task on."
        else:
            yield f"Answered by {event.stage}, with {sure}."


def _own_texts(stage: TeamConfig) -> list[str]:
    return without_shared_ends([example["task"] for example in stage.examples or ()])[1]


def _answer(answer: object) -> str:
    if isinstance(answer, dict) and len(answer) == 1:
        [answer] = answer.values()
    return markup.line(text_of(answer), 120)
