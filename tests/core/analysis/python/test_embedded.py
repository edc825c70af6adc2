"""The embedded model's way with Python, on a scripted stand-in for llama.cpp."""

import pytest

from autoswarm_nb.core import AutoSwarmBuilder, Python
from autoswarm_nb.core.analysis.python.process import Outcome
from autoswarm_nb.core.models.local import route
from autoswarm_nb.core.models.protocol import Reply

from .helpers import MEAN, PLANTS, doubts, printing

TEST = "print(stats.ttest_1samp(plants.height, 6))"


@pytest.fixture
def ask(monkeypatch):
    def ask(task, codes=(TEST,), needs="query", words="It is not significant (p = 0.87).", tools=None, plants=PLANTS):
        async def complete(self, request, on_text=None):
            ask.prompts.append(prompt := request.messages[-1]["content"])
            if "```python" in request.grammar:
                return Reply(f"```python\n{codes[-1] if 'went wrong' in prompt else codes[0]}\n```")
            if "```sql" in request.grammar:
                return Reply("```sql\nSELECT count(*) AS n FROM plants\n```")
            if "The task needs" in request.grammar:
                return Reply(f"The task needs a {needs}")
            return Reply(words)

        tools = [Python()] if tools is None else tools
        monkeypatch.setattr(route._Embedded, "complete", complete)
        return AutoSwarmBuilder(model_name="local/3b").design(task, context={"plants": plants}, tools=tools).run()

    ask.prompts = []
    return ask


def tools_used(run):
    return [call.name for call in run.steps[0].tool_calls]


def test_a_question_that_names_a_test_goes_straight_to_python(ask, monkeypatch):
    printing(monkeypatch, "statistic=0.1677, pvalue=0.87156")
    run = ask("Run a t-test against 6.")
    assert "already loaded: plants" in ask.prompts[0]
    assert "The p-value is 0.872, which is not below 0.05" in "".join(ask.prompts)
    assert (tools_used(run), run.agreed, doubts(run)) == (["python"], True, [])
    assert run.answer == "It is not significant (p = 0.87)."


@pytest.mark.parametrize(("needs", "tool"), [("query", "sql"), ("statistical test", "python")])
def test_otherwise_the_model_chooses(ask, monkeypatch, needs, tool):
    printing(monkeypatch, "pvalue=0.87156")
    assert tools_used(ask("Is that real?", needs=needs)) == [tool]


def test_code_is_mended_and_its_output_follows_words_without_figures(ask, monkeypatch):
    async def process(imports, code, frames, *, confined):
        return Outcome(printed="pvalue=nan" if code == TEST else "mean: 6.06375")

    printing(monkeypatch)
    monkeypatch.setattr("autoswarm_nb.core.analysis.python.process.run", process)
    run = ask("Run a t-test.", codes=(TEST, MEAN), words="They are tall.")
    assert tools_used(run) == ["python", "python"]
    assert run.answer == "They are tall.\n\n```\nmean: 6.06375\n```"


def test_rows_with_gaps_are_left_out_when_they_spoil_the_result(ask, monkeypatch):
    async def process(imports, code, frames, *, confined):
        return Outcome(printed="pvalue=0.87156" if "dropna" in code else "pvalue=nan")

    printing(monkeypatch)
    monkeypatch.setattr("autoswarm_nb.core.analysis.python.process.run", process)
    run = ask("Run a t-test.", plants=PLANTS.assign(height=[None, *PLANTS.height[1:]], unused=[1.5, None] * 4))
    (call,) = run.steps[0].tool_calls
    assert call.attachments[0].code == f"plants = plants.dropna(subset=['height'])\n{TEST}"
    assert (call.result.splitlines()[-1], doubts(run)) == ("[Rows with missing values were left out.]", [])
    assert ask("Run a t-test.").answer == "There is no answer, because the code gave no number."


def test_a_line_that_reads_a_loaded_table_from_a_file_is_left_out(ask, monkeypatch):
    ran = printing(monkeypatch, "pvalue=0.87156")
    ask("Run a t-test.", codes=[f"plants = pd.read_csv('plants.csv')\n{TEST}"])
    assert {code for code, _ in ran} == {TEST}


def test_code_that_only_fails_gives_no_answer(ask, monkeypatch):
    printing(monkeypatch, "", error="KeyError: 'weight'")
    assert ask("Run a t-test.").answer == "There is no answer, because the code failed."


def test_without_python_no_request_speaks_of_it_and_the_reader_is_told(ask):
    run = ask("Run a t-test against 6.", tools=(), words="There are 8.")
    assert "python" not in "".join(ask.prompts).lower()
    assert any("Add --python" in text for text in doubts(run))
