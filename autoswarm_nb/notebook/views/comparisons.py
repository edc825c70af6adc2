"""A team against one agent: the verdict, the scores, what each cost, and where they disagree."""

from __future__ import annotations

import math
from collections.abc import Mapping, Sequence
from typing import Any

from ...core.base.figures import counted, duration, money
from ...core.base.structured import as_text
from ...core.evaluation.comparison import Comparison, Score
from ...core.render import markup
from . import lettering
from .drawing import picture

_MOST_ROWS = 25
_LONG_TEMPLATE_CHARS = 40
_CONTENDERS = ("team", "single", "vote")
_WIDTH, _HEIGHT = 560, 250
_LEFT, _RIGHT, _TOP, _BOTTOM = 50, 532, 34, 204
_LABEL_HEIGHT = 15


def comparison_html(comparison: Comparison) -> str:
    scores, differing = comparison.scores, len(comparison.disagreements)
    body = [
        markup.block("answer", markup.paragraph(comparison.verdict)),
        *(markup.callout("caution", "", note) for note in comparison.notes),
        _scores(scores),
        _plot(scores),
    ]
    aside = f"{differing:,} of {counted(len(comparison.rows), 'row')}"
    return (
        markup.heading("The team against one agent", counted(len(comparison.rows), "row"))
        + markup.block("body", *body)
        + markup.section("Where they disagree", aside, _disagreements(comparison) if differing else "")
    )


def _scores(scores: Sequence[Score]) -> str:
    columns = {
        "": [markup.name(score.name) for score in scores],
        "Accuracy": [f"<b>{score.accuracy:.0%}</b>" for score in scores],
        "95% interval": ["{:.0%} to {:.0%}".format(*score.interval) for score in scores],
        "p against team": [_p_value(score.p_value) for score in scores],
        "Failed": [f"{score.failed:,}" for score in scores],
        "Calls": [f"{score.calls:,}" for score in scores],
        "Tokens": [f"{score.tokens:,}" for score in scores],
        "Cost": ["unknown" if score.cost is None else money(score.cost) for score in scores],
        "Time": ["replayed" if score.seconds is None else duration(score.seconds) for score in scores],
    }
    if not any(score.failed for score in scores):
        del columns["Failed"]
    return markup.grid(list(columns), zip(*columns.values(), strict=True), numeric=range(1, len(columns)))


def _p_value(p: float | None) -> str:
    return "" if p is None else "&lt;0.001" if p < 0.001 else f"{p:.3f}"


def _plot(scores: Sequence[Score]) -> str:
    """Accuracy and its interval against dollars, or against tokens when a price is zero or unknown."""
    priced = all(score.cost for score in scores)
    spent = [score.cost or 0.0 if priced else score.tokens for score in scores]
    stride = _round_up(max(spent) / 4 if priced else max(max(spent) / 4, 1))
    ticks = [stride * index for index in range(int(max(spent) * 1.05 / stride) + 2)]
    floor = min(int(5 * min(score.interval[0] for score in scores)), 3) / 5

    def x(amount: float) -> int:
        return round(_LEFT + (_RIGHT - _LEFT) * amount / ticks[-1])

    def y(accuracy: float) -> int:
        return round(_BOTTOM - (_BOTTOM - _TOP) * (accuracy - floor) / (1 - floor))

    shapes = [f'<rect width="{_WIDTH}" height="{_HEIGHT}" rx="8"/>']
    for level in (fifth / 5 for fifth in range(round(5 * floor), 6)):
        shapes += [f'<path d="M{_LEFT} {y(level)}H{_RIGHT}"/>', _text(_LEFT - 8, y(level) + 4, f"{level:.0%}", "end")]
    decimals = max(2, -math.floor(math.log10(stride)))
    for tick in ticks:
        shapes.append(_text(x(tick), _BOTTOM + 17, f"${tick:,.{decimals}f}" if priced else f"{tick:,.0f}", "middle"))
    measure = "cost" if priced else "tokens"
    shapes.append(_text(14, 20, "Accuracy, with 95% intervals", "start"))
    shapes.append(_text((_LEFT + _RIGHT) // 2, _HEIGHT - 11, f"{measure.capitalize()} of all the rows", "middle"))
    points = [(x(amount), y(score.accuracy)) for amount, score in zip(spent, scores, strict=True)]
    labels = _labels(points, [score.name for score in scores])
    for index, (score, (across, up)) in enumerate(zip(scores, points, strict=True)):
        low, high = map(y, score.interval)
        whisker = f'<path d="M{across} {low}V{high}m-4 0h8M{across - 4} {low}h8"/>'
        shapes.append(f'<g class="c{index}">{whisker}<circle cx="{across}" cy="{up}" r="5"/>{labels[index]}</g>')
    amounts = [money(amount) if priced else f"{amount:,.0f} tokens" for amount in spent]
    words = "; ".join(f"{s.name}: {s.accuracy:.0%} for {amount}" for s, amount in zip(scores, amounts, strict=True))
    return picture("".join(shapes), _WIDTH, _HEIGHT, f"Accuracy against {measure}. {words}", "plot.css")


def _labels(points: Sequence[tuple[int, int]], names: Sequence[str]) -> list[str]:
    """Each on the side of its point that is free, and below any label that is already there."""
    taken: list[tuple[float, float, int]] = []
    labels = []
    for (x, y), name in zip(points, names, strict=True):
        width = lettering.width(name, 12) + 10
        crowded = x + width > _WIDTH or any(x < other < x + width for other, _ in points)
        leftwards = crowded and x - width > _LEFT
        start, end = (x - width, x) if leftwards else (x, x + width)
        while any(start < right and left < end and abs(y - at) < _LABEL_HEIGHT for left, right, at in taken):
            y += _LABEL_HEIGHT
        taken.append((start, end, y))
        labels.append(_text(x - 10, y + 4, name, "end") if leftwards else _text(x + 10, y + 4, name, "start"))
    return labels


def _round_up(amount: float) -> float:
    unit = 10.0 ** math.floor(math.log10(amount))
    return next(unit * factor for factor in (1, 2, 5, 10) if unit * factor >= amount)


def _text(x: int, y: int, text: str, anchor: str) -> str:
    return f'<text x="{x}" y="{y}" text-anchor="{anchor}">{markup.escape(text)}</text>'


def _disagreements(comparison: Comparison) -> str:
    shown = comparison.disagreements.head(_MOST_ROWS)
    shown = shown.assign(task=_without_shared_start(list(shown["task"]), list(comparison.rows["task"])))
    given = [column for column in ("task", "expected") if column in shown]
    rows = [
        [
            markup.quiet(markup.line(label, 40)),
            *(markup.line(as_text(row[column]), 160) for column in given),
            *(_answer(row, contender) for contender in _CONTENDERS),
        ]
        for label, row in zip(shown.index, shown.to_dict("records"), strict=True)
    ]
    header = ["Row", *map(str.capitalize, given), *(markup.line(score.name) for score in comparison.scores)]
    return markup.grid(header, rows) + markup.more(len(comparison.disagreements) - len(rows), "in .disagreements")


def _without_shared_start(tasks: Sequence[str], every_task: Sequence[str]) -> list[str]:
    """Every task opens with the same template, which could fill the cell and leave no room for the row's own text."""
    first, last = min(every_task), max(every_task)
    shared = first[: next((at for at, letter in enumerate(first) if letter != last[at]), len(first))]
    cut = max(shared.rfind(" "), shared.rfind("\n")) + 1
    return [f"…{task[cut:]}" if cut > _LONG_TEMPLATE_CHARS else task for task in tasks]


def _answer(row: Mapping[Any, Any], contender: str) -> str:
    if isinstance(error := row[f"{contender}_error"], str):
        return f"{markup.mark('failed', 'bad')} {markup.quiet(markup.line(error, 80))}"
    sign = markup.span("right", "✓") if row[f"{contender}_correct"] else markup.span("wrong", "✗")
    return f"{sign}&nbsp;{markup.line(as_text(row[contender]), 80)}"
