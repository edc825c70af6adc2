import pytest

from autoswarm_nb.core import Agent, Team
from autoswarm_nb.testing import CallTool, FakeModel

from .helpers import MEAN, PLANTS, analysed, doubts, last_call, printing

TEST = "print(stats.ttest_1samp(plants.height, 6))"


@pytest.mark.parametrize(
    ("code", "printed", "answer", "untraced"),
    [
        (MEAN, "mean: 6.06375", "It is 6.06, and not 6.5.", ["6.5"]),
        ("print(len(plants), 42.17)", "8 42.17", "8 plants weigh 42.17.", ["42.17"]),
        ("print(len(plants), 'weight: 1,250')", "8 weight: 1,250", "They weigh 1,250.", ["1,250"]),
        ("x = 7; print(len(plants), x)", "8 7", "It is 7.", ["7"]),
        ("print(f'{plants.plot.nunique():.2f}', plants.shape[1])", "2.00 2", "There are 2.", []),
        (TEST, "low 5.1734 high 6.9541", "The 95% CI is 5.17 to 6.95, at the 0.05 level.", []),
        (TEST, "pvalue=0.0123", "The p-value is 0.021, which is below 0.05.", ["0.021"]),
        (TEST, "pvalue=0.0123", "The p-value is 0.0123, which is below 0.05.", []),
        (TEST, "pvalue=0.0312", "So p = 0.03, and not 0.04.", ["0.04"]),
        (TEST, "Time:    23:07:37   Log-Likelihood: -24.2", "There are 37.", ["37"]),
        (TEST, "pvalue=1.2345e-05", "So p = 1.23e-05.", []),
        (TEST, "pvalue=1.2345e-05", "So p = 1.23 × 10⁻⁵, or 1.2 x 10^-5.", []),
        (TEST, "pvalue=1.2345e-05", "So p = 1.23 × 10⁻⁸.", ["1.23 × 10⁻⁸"]),
        (TEST, "pvalue=1.2345e-120", "So p = 1.23e-120, and not 1.23e-121.", ["1.23e-121"]),
    ],
)
def test_a_number_is_traced_only_to_what_the_code_computed(monkeypatch, code, printed, answer, untraced):
    printing(monkeypatch, printed)
    run = analysed(answer, code)
    assert run.numbers
    assert [number.text for number in run.numbers if number.source is None] == untraced


@pytest.mark.parametrize(
    ("printed", "answer", "doubt"),
    [
        ("pvalue=0.31", "The difference is significant.", "calls the result significant"),
        ("pvalue=3e-05", "There is no significant difference.", "calls the result not significant"),
        ("pvalue=0.031", "They differ (p < 0.01).", "puts the p-value lower than the 0.031"),
        ("pvalue=0.31", "The difference isn't statistically significant.", None),
        ("pvalue=0.031", "No, they are not alike: the difference is significant (p < 0.05).", None),
        ("pvalue=0.031", "It is not significant at the 1% level.", None),
        ("pvalue=0.31 pvalue=0.001", "The difference is significant.", None),
        ("statistic=nan, pvalue=nan", "They do not differ.", "not a number"),
        ("Residual 7.0 NaN NaN", "They differ.", None),
        ("<StringDtype(na_value=nan)>", "They differ.", None),
        ("", "They differ.", "printed nothing"),
        ("1.5\n" * 9_000, "They differ.", "printed more than was read"),
    ],
    ids=lambda value: str(value)[:30],
)
def test_doubts_about_what_was_printed(monkeypatch, printed, answer, doubt):
    printing(monkeypatch, printed)
    found = doubts(analysed(answer, TEST))
    assert [doubt in text for text in found] == ([True] if doubt else []), found


def test_a_fault_goes_to_the_agent_and_counts_no_more_once_mended(monkeypatch):
    printing(monkeypatch, "mean: nan", "mean: 6.06375")
    run = analysed("It is 6.06.", TEST, MEAN)
    assert "dropna()" in run.steps[0].tool_calls[0].result
    assert (doubts(run), run.numbers[0].source) == ([], last_call(run))


def test_code_on_data_that_the_model_made_up_is_doubted(monkeypatch):
    printing(monkeypatch, "5.25")
    run = analysed("It is 5.25.", "plants = pd.DataFrame({'height': [5.0, 5.5]})\nplants.height.mean()")
    assert doubts(run) == ["The code read no table, so it worked only on numbers that the model typed in."]


@pytest.mark.parametrize(
    ("other", "agreed"), [("t = 3.3412, p = 0.0156", True), ("t = 3.3412, p = 0.0188", False), ("nothing", False)]
)
def test_a_cross_check_compares_what_was_printed(monkeypatch, other, agreed):
    printing(monkeypatch, "statistic=-3.34118273, pvalue=0.01559301", other)
    assert analysed("They differ.", TEST, architecture="CrossCheck").agreed is agreed


@pytest.mark.parametrize(
    ("task", "is_named"),
    [("Is the difference statistically significant?", True), ("Which plot has a significant share?", False)],
)
def test_without_python_the_agent_and_the_reader_are_told_of_it(task, is_named):
    def reply(request):
        return CallTool("sql", {"query": "FROM plants"}) if len(request.messages) < 3 else "Perhaps."

    with FakeModel(reply) as model:
        run = Team([Agent()]).run(task, context={"plants": PLANTS})
    assert "--python" in model.requests[0].tools[0].description
    assert "python" not in [tool.name for tool in model.requests[0].tools]
    assert any("--python" in text for text in doubts(run)) is is_named
