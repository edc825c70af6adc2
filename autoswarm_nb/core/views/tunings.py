"""A tuning: the verdict, every candidate's accuracy and cost, the winner's design, and what it still gets wrong."""

from collections import Counter
from collections.abc import Sequence

from ..architectures.votes import normalised, short_answer
from ..base.figures import calls_a_row, counted, money, spend
from ..data.json_values import text_of
from ..evaluation.comparison import Score
from ..evaluation.tuning import Tuning, recall_of_the_winner
from ..render import markup
from . import marked_rows, teams
from .score_plot import plot

_MOST_LABELS = 12
_MOST_LISTED = 400
_OTHER = "anything else"


def tuning_html(tuning: Tuning, notices: Sequence[str] = ()) -> str:
    """In sight are what was filled, how good it is and what to check."""
    size = f"{counted(len(tuning.scores), 'candidate')}{markup.DOT}{counted(len(tuning.rows), 'test row')}"
    paid = f"Tuning took {spend(tuning.usage)}" if tuning.usage.calls else "Tuning took no paid calls"
    return (
        markup.heading("Labels" if tuning.filled else "Tuning", size)
        + markup.block("body", lead_html(tuning))
        + markup.details(paid, details_html(tuning, notices))
    )


def lead_html(tuning: Tuning, cautions: Sequence[str] = ()) -> str:
    doubts = [tuning.objection, *(note for note in tuning.notes if note not in tuning.remarks)]
    body = [
        markup.block("answer", *map(markup.paragraph, [*tuning.filled[:1], tuning.verdict])),
        *(markup.callout("caution", "", doubt) for doubt in [*cautions, *tuning.filled[1:], *doubts] if doubt),
        _recall(tuning, _MOST_LABELS),
    ]
    return "".join(body)


def details_html(tuning: Tuning, notices: Sequence[str]) -> str:
    scores, rows = tuning.scores, tuning.rows
    tested = [score for score in scores if score.held_out]
    # A name on each of a dozen points would hide them, so the others go by their numbers in the tables.
    labels = ["Winner", *(s.name if s.held_out else str(number) for number, s in enumerate(scores[1:], 2))]
    candidates = _table(tested, 1) + (plot(scores, labels, rows=1000) if scores else "")
    changes = "".join(f"<li>{markup.line(change, 400)}</li>" for change in tuning.changes)
    design = markup.block("nested", teams.team_html(tuning.team))
    winner = f"<ul>{changes}</ul>" + markup.fold(markup.quiet("Its agents, prompts and examples"), design)
    wrong = rows[~rows["tuned_correct"]]
    mistakes = _confusion(tuning) + marked_rows.rows_html(wrong, list(rows["task"]), {"tuned": "Winner"}, ".rows")
    every_label = _recall(tuning, _MOST_LISTED) if tested and len(tested[0].recall) > _MOST_LABELS else ""
    others = _table(scores[len(tested) :], len(tested) + 1)
    still_wrong = f"{len(wrong):,} of {counted(len(rows), 'test row')}"
    return "".join(
        [
            markup.block("body", candidates, markup.notices([*tuning.remarks, *notices])),
            markup.section("The winner", "what changed; it is the result’s <code>team</code>", winner),
            markup.section("Every label", "the worst first", every_label),
            markup.section("Still wrong", still_wrong, mistakes if len(wrong) else ""),
            markup.section("Other candidates", "scored on rows of the search; the poor ones on few", others),
        ]
    )


def _recall(tuning: Tuning, most: int) -> str:
    """How many of each label's test rows the winner found, the worst first."""
    recall = [(label, *counts) for label, counts in recall_of_the_winner(tuning).items()]
    shown = recall if len(recall) <= most else recall[: most // 2]
    rows = [
        [markup.line(label, 60), f"{found:,} of {total:,}", f"{found / total:.0%}"] for label, found, total in shown
    ]
    table = markup.grid(["Label", "Found in the test", "Recall"], rows, numeric=[1, 2]) if rows else ""
    return table + markup.more(len(recall) - len(shown), "labels, with as much recall or more")


def _table(scores: Sequence[Score], first_number: int) -> str:
    if not scores:
        return ""
    columns = {
        "": [f"{markup.quiet(str(number))} {markup.name(s.name)}" for number, s in enumerate(scores, first_number)],
        "Accuracy": [f"<b>{score.accuracy:.0%}</b>" for score in scores],
        "95% interval": ["{:.0%} to {:.0%}".format(*score.interval) for score in scores],
        **{markup.line(name, 30) + " ": [f"{score.fields[name]:.0%}" for score in scores] for name in scores[0].fields},
        "Rows": [f"{score.rows:,}" for score in scores],
        "Calls a row": [calls_a_row(score.calls, score.rows) for score in scores],
        "Tokens a row": [f"{score.tokens / score.rows:,.0f}" for score in scores],
    }
    if any(score.cost for score in scores):
        columns["1,000 rows"] = [money(None if s.cost is None else 1000 * s.cost / s.rows) for s in scores]
    return markup.grid(list(columns), zip(*columns.values(), strict=True), numeric=range(1, len(columns)))


def _confusion(tuning: Tuning) -> str:
    """A confusion table, if the answers are a few labels."""
    rows = tuning.rows
    if (
        "expected" not in rows
        or rows.empty
        or tuning.scores[0].fields
        or any(isinstance(a, list | set) for a in rows["tuned"])
    ):
        return ""
    expected = list(map(text_of, rows["expected"]))
    labels = {normalised(label): label for label in sorted(expected)}
    if len(labels) > min(_MOST_LABELS, len(rows) / 2):
        return ""
    given = [normalised(short_answer(text_of(answer))) for answer in rows["tuned"]]
    counts = Counter(
        (right := normalised(label), right if is_right else answer if answer in labels else _OTHER)
        for label, answer, is_right in zip(expected, given, rows["tuned_correct"], strict=True)
    )
    columns = [*labels, _OTHER] if any(answer == _OTHER for _, answer in counts) else labels
    header = ["Expected ↓ Answered →", *(_OTHER if key == _OTHER else str(n) for n, key in enumerate(columns, 1))]
    grid = [
        [
            f"{markup.quiet(str(number))} {markup.line(label, 40)}",
            *(_cell(counts[key, answer], key == answer) for answer in columns),
        ]
        for number, (key, label) in enumerate(labels.items(), 1)
    ]
    return markup.grid(header, grid, numeric=range(1, len(header)))


def _cell(count: int, is_right: bool) -> str:
    return markup.mark(str(count), "good" if is_right else "bad") if count else markup.quiet("·")
