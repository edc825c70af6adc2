import pytest
from pydantic import BaseModel

from autoswarm_nb import core
from autoswarm_nb.core import views
from autoswarm_nb.core.api import results
from autoswarm_nb.core.base.figures import money
from autoswarm_nb.notebook import frontend  # noqa: F401  (importing it gives results their views)
from autoswarm_nb.testing import CallTool, FakeModel
from tests.core.views.pages import cells, page, parsed, run_saying, texts

MARKUP = '"><script>x()</script><img src=x onerror=x()></pre></details>'


def test_markdown_has_tables_code_and_links():
    answer = page(
        run_saying("# Title\n\n| a | b |\n|-|-|\n| 1 | 2 |\n\n```py\n1 < 2\n```\n[site](https://example.com)")
    )
    assert texts(answer, ".asw-answer h4.jp-toc-ignore") == ["Title"]
    assert cells(answer.select_one(".asw-answer table")) == [["a", "b"], ["1", "2"]]
    assert texts(answer, ".asw-answer pre code") == ["1 < 2"]
    assert answer.a["href"] == "https://example.com"


def test_prices_stay_as_typed_and_mathjax_is_kept_out():
    said = "Revenue rose from $5 to $12."
    run = run_saying(said)
    assert texts(page(run), ".tex2jax_ignore.mathjax_ignore .asw-answer") == [said]
    assert run.answer == said


@pytest.mark.parametrize("address", ["javascript:x()", "JaVaScRiPt:x()", "data:image/png;base64,AA", "/api/x", "//a.b"])
def test_only_web_and_mail_addresses_become_links(address):
    assert page(run_saying(f"[a]({address}) ![b]({address}) <{address}>")).select(".asw-answer :is(a, img)") == []


def test_an_image_becomes_a_link_and_a_list_of_sources_stays():
    answer = page(run_saying("![chart](https://example.com/c.png)\n\n[1]: https://example.com")).select_one(
        ".asw-answer"
    )
    assert answer.img is None
    assert texts(answer, "p") == ["[image: chart]", "[1]: https://example.com"]


def test_markup_in_any_field_stays_text():
    def echo(text: str) -> str:
        return f"{text},b\n{text},2"

    def reply(request):
        called = request.messages[-1]["role"] == "tool"
        return MARKUP if called or not request.tools else CallTool("echo", {"text": MARKUP})

    fields = dict.fromkeys(("agent_description", "system_prompt", "model_name", "role", "goal"), MARKUP)
    agent = core.Agent(MARKUP, tools=[echo], **fields)
    team = core.Team([agent], "MajorityVoting", name=MARKUP, description=MARKUP, rules=MARKUP, task=MARKUP)
    with FakeModel(reply):
        run = team.run(context={"notes": MARKUP})
    builder = core.AutoSwarmBuilder(MARKUP, model_name=MARKUP, system_prompt=MARKUP)
    config = {"name": MARKUP, "agents": [{"agent_name": MARKUP, MARKUP: 1}], "swarm_type": MARKUP, MARKUP: MARKUP}
    soups = [page(subject, notices=[MARKUP]) for subject in (agent, team, run, builder)]
    soups += [parsed(views.live(run, [MARKUP])), page(results.present("config", config, []))]
    soups.append(parsed(views.table(MARKUP, [MARKUP], [[MARKUP]], MARKUP)["text/html"]))
    for soup in soups:
        assert MARKUP in soup.text
        assert soup.select("script, [onerror], img:not([src^='data:image/svg+xml'])") == []
        assert len(soup.find_all(recursive=False)) == 1


def test_half_an_emoji_and_control_characters_can_be_saved():
    for text in views.bundle(run_saying("a\ud83d\x1b[2Jb")).values():
        assert "a\ufffd\ufffd[2Jb".encode() in text.encode()


def test_a_typed_answer_is_a_table():
    class Line(BaseModel):
        item: str
        amount: float

    class Invoice(BaseModel):
        paid: bool
        tags: list[str]
        lines: list[Line]

    invoice = {"paid": True, "tags": ["a", "b"], "lines": [{"item": "*Plan*", "amount": 12.5}]}
    answer = page(run_saying(invoice, schema=Invoice)).select_one(".asw-answer")
    assert cells(answer.table)[:2] == [["paid", "true"], ["tags", "a, b"]]
    assert cells(answer.table.table) == [["item", "amount"], ["*Plan*", "12.5"]]


@pytest.mark.parametrize(
    "said",
    [
        "word " * 400_000,
        "|a" * 2_000 + "\n" + "|-" * 2_000 + "\n" + "|b\n" * 2_000,
        '{"a":' * 50_000,
        (">" * 9 + "a\n\n") * 9_000,
    ],
    ids=["prose", "sparse table", "deep JSON", "nested quotes"],
)
def test_long_text_is_capped_on_screen_and_whole_in_the_run(said):
    run = run_saying(said + "THE END")
    bundle = views.bundle(run)
    assert len(bundle["text/html"]) < 150_000
    assert len(bundle["text/plain"]) < 11_000
    assert "THE END" in texts(parsed(bundle["text/html"]), ".asw-answer")[0]
    assert run.answer == said + "THE END"


def test_nothing_paid_for_or_unknown_reads_as_zero():
    amounts = [None, 0.0, 0.0000042, 0.0041, 0.5, 1234.5]
    assert list(map(money, amounts)) == ["cost unknown", "free", "$0.0000042", "$0.0041", "$0.50", "$1,234.50"]
