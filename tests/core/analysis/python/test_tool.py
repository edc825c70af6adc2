import base64
import io
import pickle
import shutil
import sqlite3
from contextlib import closing
from pathlib import Path

import pandas as pd
import pytest
from PIL import Image

from autoswarm_nb import cli
from autoswarm_nb.core import Agent, AutoSwarmBuilder, Data, DesignError, Python, Run, SwarmError, Team, tool, views
from autoswarm_nb.core.analysis.python.code_run import CodeRun
from autoswarm_nb.core.analysis.python.source import as_cell, tables_read, variable_for
from autoswarm_nb.core.tools import approval
from autoswarm_nb.core.tools.protocol import Decision
from autoswarm_nb.testing import CallTool, FakeModel

from .helpers import MEAN, PLANTS, analysed, coding, doubts, last_call, printing, team


def test_a_test_gives_scipys_figures_and_its_figure_is_shown_and_saved(tmp_path):
    from scipy import stats

    right = stats.ttest_ind(PLANTS.height[:4], PLANTS.height[4:])
    code = (
        "plants.boxplot('height', by='plot'); plt.show()  # <b>\n"
        "stats.ttest_ind(*(group for _, group in plants.groupby('plot')['height']))"
    )
    answer = f"They differ significantly (t = {right.statistic:.2f}, p = {right.pvalue:.4f}, so p < 0.05)."
    run = analysed(answer, code, task="Plot the heights. Is the difference statistically significant?")
    assert f"statistic={right.statistic}, pvalue={right.pvalue}" in last_call(run).result
    assert [number.source for number in run.numbers] == [last_call(run)] * 2
    assert doubts(run) == []
    (figure,) = last_call(run).attachment(CodeRun).figures
    assert Image.open(io.BytesIO(base64.b64decode(figure))).width > 300

    run.save(tmp_path / "run.json")
    run.save(tmp_path / "run.html")
    loaded = Run.load(tmp_path / "run.json")
    assert last_call(loaded).attachments == last_call(pickle.loads(pickle.dumps(run))).attachments
    for html in (
        views.bundle(run)["text/html"],
        views.bundle(loaded)["text/html"],
        (tmp_path / "run.html").read_text(),
    ):
        assert html.count(figure) == 1
        assert "Code 1" in html
        assert "# <b>" not in html


def test_an_error_names_its_line_and_the_frames_and_is_a_doubt():
    run = analysed("It is 6.06.", "print('so far')\nprint(df.height.mean())")
    assert last_call(run).error == (
        "NameError: name 'df' is not defined (line 2) These pandas DataFrames are already loaded: plants."
        "\n\nBefore that, it printed:\nso far"
    )
    assert doubts(run)[0].startswith("The last piece of code failed, so no code gave a result. The error: NameError")


def test_an_unknown_column_is_answered_with_the_known_ones(monkeypatch):
    printing(monkeypatch, "", error="KeyError: 'size'")
    assert last_call(analysed("No.", "plants['size']")).error.endswith("The columns of plants are: plot, height.")


def test_frames_keep_their_types_and_a_warning_is_a_doubt():
    frame = pd.DataFrame(
        {
            "n": pd.array([1, None], "Int64"),
            "size": pd.Categorical(["small", "large"], ["small", "large"], ordered=True),
            "day": pd.to_datetime(["2024-01-31", "2024-02-01"]),
        }
    )
    code = "print(t.n.dtype, t['size'].max(), t.day.dt.month.tolist()); x = np.log(np.zeros(1))"
    run = analysed("Done.", code, context={"t": frame})
    assert last_call(run).attachment(CodeRun).printed == "float64 large [1, 2]"
    assert doubts(run) == ["The code gave a warning: divide by zero encountered in log"]


def test_a_replay_runs_no_code_until_the_rows_change(monkeypatch, tmp_path):
    ran = printing(monkeypatch, "mean: 6.06375 at 10:01", "mean: 6.06375 at 10:02")
    first = analysed("It is 6.06.", MEAN, cache=tmp_path)
    again = analysed("Never asked.", MEAN, cache=tmp_path, approve=lambda call: pytest.fail("nothing is to run"))
    assert (len(ran), again.answer, again.usage.calls) == (1, "It is 6.06.", 0)
    assert last_call(again).attachments == last_call(first).attachments
    assert (last_call(first).status, last_call(again).status) == ("ran", "replayed")
    analysed("It is 6.06.", MEAN, cache=tmp_path, context={"plants": PLANTS[::-1]})
    assert len(ran) == 2


def test_the_sample_of_a_record_still_replays(monkeypatch, tmp_path):
    ran = printing(monkeypatch, "It ran again.")
    shutil.copytree(Path(__file__).parents[3] / "samples" / "python-1", tmp_path, dirs_exist_ok=True)
    assert (last_call(analysed("It is 6.06.", MEAN, cache=tmp_path)).result, ran) == ("mean: 6.06375", [])


@pytest.mark.parametrize("damage", ["", "[]", '{"autoswarm_python": 1, "outcome": {"figures": ["<"]}}'])
def test_code_with_a_damaged_record_runs_again(monkeypatch, tmp_path, damage):
    ran = printing(monkeypatch, "mean: 6.06375")
    analysed("It is 6.06.", MEAN, cache=tmp_path)
    next(tmp_path.glob("python-*.json")).write_text(damage)
    assert analysed("It is 6.06.", MEAN, cache=tmp_path).usage.calls == 0
    assert len(ran) == 2


def test_a_missing_library_gives_the_line_to_type_and_is_not_recorded(monkeypatch, tmp_path):
    printing(monkeypatch, "", error="ModuleNotFoundError: No module named 'scipy'")
    run = analysed("I cannot.", MEAN, cache=tmp_path)
    assert "pip install scipy statsmodels" in doubts(run)[0]
    assert not list(tmp_path.glob("python-*"))


@pytest.mark.parametrize(("approve", "why"), [(True, ""), (None, "only Linux and macOS can")])
def test_with_nobody_to_ask_code_that_needs_approval_does_not_run(monkeypatch, approve, why):
    ran = printing(monkeypatch, "", why_unconfined=why)
    with pytest.raises(SwarmError, match=f"nobody to ask.*{why}"):
        analysed("Done.", MEAN, approve=approve)
    assert ran == []


def test_each_piece_of_unconfined_code_is_put_to_the_person(monkeypatch):
    ran, asked = printing(monkeypatch, "mean: 6.06375", why_unconfined="no Landlock"), []

    async def person(question):
        asked.append(question.as_text())
        return Decision(len(asked) == 1, reason="" if len(asked) == 1 else "enough")

    with approval.asking(person):
        run = analysed("It is 6.06.", MEAN, "plants.height.max()")
    assert ran == [(MEAN, False)]
    assert MEAN in asked[0]
    assert "cannot confine the code (no Landlock)" in asked[1]
    assert (last_call(run).status, last_call(run).error[-6:]) == ("refused", "enough")
    assert doubts(run) == ["The last piece of code was not allowed to run, so the answer rests on earlier code."]


def test_approved_code_is_still_confined(monkeypatch):
    ran = printing(monkeypatch, "mean: 6.06375")
    run = analysed("It is 6.06.", MEAN, approve=lambda call: call.arguments == {"code": MEAN})
    assert (ran, last_call(run).decision) == ([(MEAN, True)], Decision(True, "function"))


def test_wrong_uses_are_refused():
    with pytest.raises(TypeError, match="approve must be None, True or a function"):
        Python(approve=False)
    with coding("Done.", MEAN), pytest.raises(SwarmError, match="Give it as it is"):
        Agent(tools=[tool(Python(), description="Mine")]).run("Go")


def test_colleagues_and_follow_ups_see_the_code_and_its_output(monkeypatch):
    printing(monkeypatch, "mean: 6.06375")
    pair = Team([Agent("Analyst", tools=[Python()]), Agent("Writer")])
    with coding("It is 6.06.", MEAN) as model:
        run = pair.run("How tall?", context={"plants": PLANTS})
    writer = next(request for request in model.requests if "python" not in [tool.name for tool in request.tools])
    with coding("About 6.064.") as model:
        later = run.ask("And to three places?")
    for request in (writer, model.requests[0]):
        assert f"{MEAN}\nResult:\nmean: 6.06375" in "".join(str(message["content"]) for message in request.messages)
    assert (later.numbers[0].source.name, doubts(later)) == ("python", [])


def test_a_file_never_brings_python_by_itself(monkeypatch, tmp_path, capsys):
    printing(monkeypatch, "mean: 6.06375")
    team().save(path := tmp_path / "team.json")
    with pytest.raises(DesignError, match=r"tools=\[Python\(\)\]"):
        Team.load(path)
    assert Team.load(path, tools=[Python(approve=True)]).agents[0].tools == [Python(approve=True)]
    analysed("It is 6.06.", MEAN).save(tmp_path / "run.json")
    with coding("No."), pytest.raises(DesignError, match=r"tools=\[Python\(\)\]"):
        Run.load(tmp_path / "run.json", context={"plants": PLANTS}).ask("Why?")

    PLANTS.to_csv(tmp_path / "plants.csv", index=False)
    command = ["How tall?", "--team", str(path), "--with", str(tmp_path / "plants.csv")]
    with coding("It is 6.06.", MEAN) as model:
        assert cli.main(command) != 0
        assert "Add --python" in capsys.readouterr().err
        assert cli.main([*command, "--python"]) == 0
    assert model.requests[-1].messages[-1]["content"] == "mean: 6.06375"


def test_every_designed_agent_gets_python():
    design = {"agents": [{"agent_name": "A"}, {"agent_name": "B"}], "swarm_type": "CrossCheck"}
    with FakeModel(lambda request: design):
        designed = AutoSwarmBuilder().design("How tall?", context={"plants": PLANTS}, tools=[Python()])
    assert [agent.tools for agent in designed.agents] == [[Python()]] * 2


@pytest.mark.parametrize(
    ("code", "read"),
    [
        ("plants = plants.dropna()", ["plants"]),
        ("plants = pd.DataFrame({'height': [1.5]}); plants.mean()", []),
        ("print('plants', _2024_sales, _class)", ["2024 sales", "class"]),
        ("print(plants", []),
    ],
)
def test_only_the_tables_that_code_uses_are_read(code, read):
    assert tables_read(code, ["plants", "2024 sales", "class"]) == read


def test_a_cell_has_the_imports_that_the_code_relies_on():
    assert as_cell("np.mean(stats.x)", ["stats"]) == "import numpy as np\n\nnp.mean(stats.x)"
    assert as_cell("import numpy as np\nnp.e") == "import numpy as np\nnp.e"
    assert variable_for("größe") == "größe"


def test_code_gets_a_databases_tables_and_named_results_without_hidden_columns(tmp_path):
    with closing(sqlite3.connect(path := tmp_path / "farm.sqlite")) as connection:
        PLANTS.assign(owner="ann@example.com").to_sql("plants", connection, index=False)
    replies = [
        CallTool("sql", {"query": "CREATE TEMP VIEW tall AS SELECT * FROM plants WHERE height > 7"}),
        CallTool("python", {"code": "print(list(plants), len(plants), tall.to_dict('list'))"}),
        "Done.",
    ]
    with FakeModel(lambda request: replies.pop(0)):
        run = team().run("Which are tall?", context={"farm": Data(path, hide=["owner"])})
    assert last_call(run).result == "['plot', 'height'] 8 {'plot': ['b', 'b'], 'height': [7.12, 7.5]}"
