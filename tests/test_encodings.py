"""Nothing depends on the locale's encoding, which on Windows is a code page such as cp949 or gbk."""

import ast
import json
import subprocess
import sys
from pathlib import Path

import pytest

import autoswarm_nb
from tests.notebook.kernel import environment
from tests.support.scripts import is_boss, obliging
from tests.support.server import Say

WORDS = "Café: 5 € → 한글 汉字 🙂"
ASCII = {"LC_ALL": "C", "PYTHONUTF8": "0", "PYTHONCOERCECLOCALE": "0"}
PROGRAM = """
import json, sys, warnings
import pandas as pd
from autoswarm_nb import Agent, Run, Team
from autoswarm_nb.notebook.widgets.plain import styles

warnings.filterwarnings("error", category=EncodingWarning, module="autoswarm_nb")
words, args = json.loads(sys.argv[1])
settings = {"system_prompt": words, "model_name": "openai/mock", "llm_args": args}
team = Team([Agent("A", **settings)], cache=True)
for _ in ("paid", "replayed"):
    run = team.run(words, context={"t": pd.DataFrame({"name": [words]})})
for name in ("run.json", "run.html", "run.ipynb"):
    run.save(name)
team.save("team.yaml")
assert Run.load("run.json").answer == Team.load("team.yaml").agents[0].system_prompt == words
assert words in run._repr_mimebundle_()["text/plain"] and styles()
Agent("B", print_on=True, **settings).run(words)
"""


def python(*words, cwd, typed=None, **settings):
    command = [sys.executable, "-X", "warn_default_encoding", *words]
    done = subprocess.run(command, cwd=cwd, env=environment(**ASCII, **settings), input=typed, capture_output=True)
    assert done.returncode == 0, done.stderr.decode(errors="replace")
    return done


def uses_the_default_encoding(call):
    name = getattr(call.func, "attr", getattr(call.func, "id", ""))
    keywords = {keyword.arg for keyword in call.keywords}
    texts = [node.value for node in call.args if isinstance(node, ast.Constant) and isinstance(node.value, str)]
    if "encoding" in keywords or "utf-8" in texts:
        return False
    has_a_text_mode = any(set(text) <= set("rwaxt+") for text in texts)
    return (
        name in ("read_text", "write_text", "TextIOWrapper")
        or (name in ("open", "fdopen", "TemporaryFile", "NamedTemporaryFile") and has_a_text_mode)
        or (name == "open" and len(call.args) + len(keywords) == isinstance(call.func, ast.Name))
        or (name in ("run", "Popen", "check_output") and bool(keywords & {"text", "universal_newlines"}))
    )


def lines_with_the_default_encoding(source):
    calls = (node for node in ast.walk(ast.parse(source)) if isinstance(node, ast.Call))
    return [call.lineno for call in calls if uses_the_default_encoding(call)]


def test_no_source_file_opens_text_without_an_encoding():
    faulty = "path.read_text()\nopen(name)\npath.open('w')\nrun(command, text=True)\npath.open('rb')"
    assert lines_with_the_default_encoding(faulty) == [1, 2, 3, 4]
    files = Path(autoswarm_nb.__file__).parent.rglob("*.py")
    assert {path: lines for path in files if (lines := lines_with_the_default_encoding(path.read_bytes()))} == {}


def test_a_program_queries_replays_saves_and_prints_in_an_ascii_locale_with_a_korean_stdout(server, tmp_path):
    def reply(request):
        may_query = "sql" in json.dumps(request.body.get("tools", [])) and request.messages[-1]["role"] != "tool"
        return (
            Say(tool_calls=[("sql", {"query": f"SELECT name FROM t WHERE name = '{WORDS}'"})]) if may_query else WORDS
        )

    server.reply = reply
    done = python("-c", PROGRAM, json.dumps([WORDS, server.args]), cwd=tmp_path, PYTHONIOENCODING="cp949")
    assert "Caf\\xe9: 5 € → 한글" in done.stdout.decode("cp949")
    assert len(server.requests) == 3
    assert WORDS in server.requests[1].messages[-1]["content"]
    assert WORDS in (tmp_path / "run.html").read_text("utf-8")


@pytest.mark.parametrize(("task", "typed"), [(WORDS, None), ("-", WORDS.encode("utf-16"))], ids=["argument", "piped"])
def test_the_command_reads_and_prints_every_character(server, tmp_path, task, typed):
    server.reply = lambda request: obliging(request) if is_boss(request) else WORDS
    model = ("--model", server.model, "--api-base", server.url)
    done = python("-m", "autoswarm_nb", task, *model, cwd=tmp_path, typed=typed)
    assert WORDS in server.requests[0].prompt
    assert done.stdout.decode() == f"{WORDS}\n"
    assert b"EncodingWarning" not in done.stderr
