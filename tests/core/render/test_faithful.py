"""Rendering may add form, and never drops or changes a character that carries meaning."""

import random
import re

import pandas as pd
import pytest

from autoswarm_nb.core.render import brackets, prose
from autoswarm_nb.core.views.steps import gist
from tests.core.views.pages import cells, page, parsed, run_saying, texts

AS_TYPED = [
    *("2*3*4", "2**3 + 4**5", "(a+b)*(c+d)*(e+f)", "5 *3 and 4* 2", "a * b * c", "2~~3~~4", "~5 to ~7", "x_1 + x_2"),
    *("__init__", "_fit then coef_", "f(*args, **kwargs)", "COUNT(*), COUNT(*)", "*.csv, *.*", "src/**/*.py"),
    *(r"C:\data\_old\*.csv", r"\\server\share", r"^\d+\.\d+\$", r"s/\(abc\)/x/", r"see \[1\]", "&lt;b&gt; &#49;"),
    *("$5 to $12", "$5-$12", "US$5 or 6$", "$5 (in US$)", "5 $ or 6 $", "$5/$x", "$HOME/$USER", "${a}${b}"),
    *("$A$1:$B$2", "$$ to $$$", "handlers[0]()", "rows[i](x)", "<b>x</b>", "مرحبا", "价格是5元"),
    *(
        "12 $ × 3 = 36 $",
        "$10 (R$)",
        "$10+5$",
        "$5 x 3 = 15$",
        "$2k + 3k = 5k$",
        "$20/€18$",
        "A $ = 5, B $ = 3",
        "$$ = 10 to 20, $$ = 30",
    ),
    *("单价*数量*折扣", "find . -name '*test*'", "rm *log*", "2 *(3+4)* 5", "*p<0.01 and p<0.05*", "***-**-1234"),
]
WHOLE_LINES = [
    *("1945.", "42.", "7)", "1945. The war ended.", "007. Bond", "- 5", "+ 3", "-", "*", "#", "# of rows: 5", "## C #"),
    *("> 5", "> $100", ">= 3", ">>> 1 + 1", "* * * * *", "* * * * * backup", "___", "[1]: https://example.com"),
    *("- 5% on last year", "> €5", "10. 5. 2024", "# 1 seller"),
    *("100\n- 30\n= 70", "12\n* 3\n= 36", "12\n+ 30\n====", "make \\\nall", "> a\n>= b"),
    *("Revenue 100\n- Costs 40\n= Profit 60", "Opening: $9\n+ Sales: $5\n- Rent: $3\n- Tax: $1"),
]


def rendered(text):
    return parsed(prose.reply(text, 40_000))


def read(soup):
    """What a reader with no stylesheet sees, with the numbers that the browser puts before items."""
    for hidden in soup.select("[hidden]"):
        hidden.decompose()
    for item in soup.select("ol > li"):
        item.insert(0, f"{item['value']}. ")
    for block in soup.select("div, pre, h4, h5"):
        block.append(" ")
    return " ".join(soup.get_text().split())


@pytest.mark.parametrize("said", AS_TYPED + WHOLE_LINES)
def test_what_only_looks_like_markup_stays(said):
    soup = rendered(said)
    assert {tag.name for tag in soup.div.find_all()} <= {"p", "br"}
    assert read(soup) == " ".join(said.split())


class Writer:
    """Writes Markdown, and beside it what that must read as."""

    def __init__(self, seed):
        self.random = random.Random(seed)

    def arithmetic(self):
        pick = self.random.choice
        terms = [pick(["2", "13", "0.5", "1,000", "x", "n_1", "(a+b)", "(-4)"]) for _ in range(pick([2, 3, 5]))]
        return "".join(term + pick(["*", "**", " * ", "/", "^", " - ", "+", "<", "_"]) for term in terms) + "7"

    def code(self):
        return "x" + "".join(self.random.choices("ab1 *_|$<>&#[]()~\"'", k=self.random.randint(1, 12))) + "y"

    def phrase(self, in_cell):
        word, sum_, code = self.random.choice(["net", "margin", "Größe"]), self.arithmetic(), self.code()
        literal, number = self.random.choice(AS_TYPED), self.random.randint(2, 999)
        return self.random.choice(
            [
                (literal, literal),
                (literal, literal),
                (sum_, sum_),
                (f"**{word} {sum_}**", f"{word} {sum_}"),
                (f"*{word} sales*", f"{word} sales"),
                (f"`{code}`", code),
                (f"[{word}](https://example.com/a_b)", word),
                (f"\\${number}", f"${number}"),
                (f"$x={number}$", f"x = {number}"),
                (rf"\(\frac{{a+1}}{{{number}}}\)", f"(a + 1)/{number}"),
                ("a\\|b" if in_cell else "a|b", "a|b"),
            ]
        )

    def line(self, in_cell=False):
        phrases = [("So", "So"), *(self.phrase(in_cell) for _ in range(self.random.randint(1, 3)))]
        return tuple(" and ".join(side) for side in zip(*phrases, strict=True))

    def lines(self, prefixes):
        rows = [(prefix, self.line()) for prefix in prefixes]
        typed = "\n".join(prefix + typed for prefix, (typed, _) in rows)
        return typed, " ".join(prefix * prefix[:1].isdigit() + shown for prefix, (_, shown) in rows)

    def table(self):
        columns = self.random.randint(1, 3)
        rows = [[self.line(True) for _ in range(self.random.randint(1, 4))] for _ in range(self.random.randint(1, 3))]
        typed = ["|" + " h |" * columns, "|" + "---|" * columns]
        shown = ["h"] * columns
        for row in rows:
            typed.append(f"| {' | '.join(cell for cell, _ in row)} |")
            shown += [cell for _, cell in row[: columns - 1]] + [" | ".join(cell for _, cell in row[columns - 1 :])]
        return "\n".join(typed), " ".join(shown)

    def fence(self):
        language = self.random.choice(["", "python", "sql", "json", "console", "html", "diff", "no such 1945"])
        code = "\n".join(self.random.choice([self.code(), *WHOLE_LINES]) for _ in range(3))
        return f"```{language}\n{code}\n```", f"{language} {code}"

    def block(self):
        numbers = [self.random.randint(1, 99), *self.random.choices([1, 2, 10, 1945], k=2)]
        kinds = [
            lambda: self.lines(["", ""]),
            lambda: self.lines(["## "]),
            lambda: self.lines(["> ", "> "]),
            lambda: self.lines([self.random.choice(["- ", "* "])] * 2),
            lambda: self.lines([f"{number}. " for number in numbers]),
            lambda: (self.random.choice(WHOLE_LINES),) * 2,
            lambda: ("$$\na\n- b\n+ 12\n$$", "a − b + 12"),
            self.table,
            self.fence,
        ]
        return self.random.choice(kinds)()


@pytest.mark.parametrize("first_seed", range(0, 400, 100))
def test_generated_answers_read_as_they_were_written(first_seed):
    for seed in range(first_seed, first_seed + 100):
        writer = Writer(seed)
        typed, shown = zip(*(writer.block() for _ in range(3)), strict=True)
        said = "\n\nThen\n\n".join(typed)
        assert read(rendered(said)) == " ".join(" Then ".join(shown).split()), said


def test_no_jumble_of_marks_loses_a_letter_or_a_digit():
    marks = [*"*_`$|#>-+[]()~\\^{}&%!<.", "**", "$$", "```", "\n", "\n", "\n\n", " ", " ", "    ", "\n|-|-|\n", "1. "]
    for seed in range(1_500):
        pieces = random.Random(seed).choices([*marks, *"QZ789" * 2], k=25)
        said = "Q" + "".join(pieces)
        assert re.findall("[QZ789]", read(rendered(said))) == re.findall("[QZ789]", said), said


@pytest.mark.parametrize(
    ("said", "tag", "inside"),
    [
        ("**Total:** 5", "strong", ["Total:"]),
        ("(*net of tax*), **a**/**b**, **$5**-**$7**.", "em", ["net of tax"]),
        ("*Note:* rest on *Friday*: yes. *Smiles.*", "em", ["Note:", "Friday", "Smiles."]),
        ("Take:\n- 2 eggs\n  - beaten\n\n- 1 onion", "ul > li > p", ["2 eggs", "1 onion"]),
        ("5 sizes:\n- 5%\n- 6%", "li", ["5%", "6%"]),
        ("Sales for محمد 10, علي 20", "bdi", ["محمد", "علي"]),
        ("这是**重点：**内容", "strong", ["重点："]),  # noqa: RUF001
        ("***both*** and ~~old~~", "em > strong, s", ["both", "old"]),
        ("Sizes:\n- 5\n- 6", "li", ["5", "6"]),
        ("> 1. One\n>\n> Two", "blockquote :is(li, p)", ["One", "Two"]),
    ],
)
def test_markup_still_gives_form(said, tag, inside):
    assert texts(rendered(said), tag) == inside


@pytest.mark.parametrize(
    ("said", "tag", "line"),
    [
        ("$a*b*c$", "mo", "a*b*c"),
        ("$x_1 + x_2$", "msub", "x<sub>1</sub> + x<sub>2</sub>"),
        (r"\(2^10\)", "msup", "2<sup>10</sup>"),
        (r"$ 2\frac{1}{2} $", "mfrac", "2(1/2)"),
        (r"$\frac{1}{2a} = \frac{\frac{1}{2}}{a}$", "mfrac", "1/(2a) = (1/2)/a"),
        ("$$\n\\sqrt{a}\n- b\n$$", "msqrt", "√(a) − b"),
        (r"\[\text{Net margin} = \frac{\$1,200}{n} = 5% + 1\]", "mfrac", "Net margin = ($1,200)/n = 5% + 1"),
        (r"$$total cost = unit_price \times 2$$", "mtext", "total cost = unit_price × 2"),
        (r"$$\begin{aligned}a&=1\\b&=\boxed{2}\end{aligned}$$", "mtr", "a = 1<br/>b = 2"),
        (r"$\bar{x} < \text{<b>}$", "mover", "x̄ &lt; &lt;b&gt;"),
        (r"$\frac{1}{\sin x \cos x}$", "mfrac", "1/(sin x cos x)"),
        (r"$2{\frac12 + 1} = 1,\!000$", "mfrac", "2(1/2) + 1 = 1,000"),
        (r"$$\begin{aligned}x&=1&2y&=3\end{aligned}$$", "mtr", "x = 1 2y = 3"),
        ("$2x + 3 = 7$", "mn", "2x + 3 = 7"),
        ("$136$", "mn", "136"),
        (r"$\binom{5}{2}$", "mfrac", r'<code dir="ltr">$\binom{5}{2}$</code>'),
    ],
)
def test_a_formula_is_typeset_and_has_a_line_for_pages_without_styles(said, tag, line):
    soup = rendered(f"From $5 to $12, so\n{said}\nholds.")
    assert soup.select(f"[hidden] > math {tag}")
    assert soup.select_one(".asw-one-line").decode_contents().replace("\u00a0", " ") == line
    assert read(soup).startswith("From $5 to $12, so")


@pytest.mark.parametrize(
    "said",
    [r"$\unknown{5}$", r"$\frac{1}$", r"$\phantom{5}1$", r"$\cancel{5}$", r"$\href{javascript:x()}{a}$", "$x^2^3$"],
)
def test_a_formula_that_cannot_be_set_in_full_stays_as_typed(said):
    soup = rendered(said)
    assert (texts(soup, "code"), soup.math) == ([said], None)


def test_a_row_keeps_every_bar_that_ends_no_cell():
    table = rendered("| a | b |\n|-|-|\n| `x|y` | $|z|$ |\n| 1 | P(A|B) | 3 |\n| 4 |").table
    table.select_one("[hidden]").decompose()
    assert cells(table)[1:] == [["x|y", "|z|"], ["1", "P(A|B) | 3"], ["4", ""]]


def test_a_bar_within_a_label_moves_no_value_to_the_next_column():
    table = rendered("| | 2023 | 2024 |\n|-|-|-|\n| P(A|B) | 0.3 | 0.4 |\n| |x| | $5 | $6 |\n| a |1| 2 |").table
    assert cells(table)[1:] == [["P(A|B)", "0.3", "0.4"], ["|x|", "$5", "$6"], ["a", "1", "2"]]


def test_code_is_highlighted_and_keeps_its_indent_with_or_without_a_fence():
    code = 'def f():\n    return "a" * 2  # twice\n'
    soup = rendered(f"```Python\n{code}```")
    assert soup.pre.text == code
    assert texts(soup, "pre b, pre span, pre i") == ["def", "return", '"a"', "2", "# twice"]
    assert rendered(code).p.text.replace("\u00a0", " ") == code.strip()


def test_each_block_has_its_own_direction_and_code_runs_left_to_right():
    soup = rendered("مرحبا `f(x)`\n\nHello\n\n- واحد\n\n```\n# تعليق\n```")
    directions = [(tag.name, tag["dir"]) for tag in soup.select("[dir]")]
    assert directions == [("p", "auto"), ("code", "ltr"), ("p", "auto"), ("ul", "auto"), ("pre", "ltr")]


def test_a_citation_of_a_file_with_an_arabic_name_can_still_be_marked():
    html = prose.reply(f"The rent is in {chr(brackets.FIRST)}[عقد.pdf, p. 5]{brackets.CLOSE}.", 1_000)
    assert re.search(brackets.PAIR, html)[2] == "[عقد.pdf, p. 5]"


def test_json_keeps_its_spelling_and_a_key_that_comes_twice():
    assert cells(rendered('{"version": 1.10, "big": 1e400}').table) == [["version", "1.10"], ["big", "1e400"]]
    assert read(rendered('{"a": 1, "a": 2}')) == '{"a": 1, "a": 2}'


def test_text_nested_too_deeply_for_the_parser_is_whole():
    said = "\n".join(f"{'  ' * depth}- level {depth}" for depth in range(15))
    assert "level 14" in read(rendered(said))


def test_the_raw_text_is_among_a_views_details_and_a_report_typesets_too(tmp_path):
    said = "\n**Area** is $\\pi r^2$ <b>\n\n1. one"
    (run := run_saying(said)).save(file := tmp_path / "report.html")
    for soup in (page(run), parsed(file.read_text("utf-8"))):
        assert soup.select(".asw-answer math msup")
    raw = page(run).select_one(".asw-details > .asw-in > details.asw-raw")
    assert not raw.has_attr("open")
    assert raw.pre.text == "\n" + said, "a browser drops the first line feed"
    assert page(run_saying("Just words.\n\nAnd more.")).select(".asw-raw") == []


@pytest.mark.parametrize(
    ("said", "shown", "marked"),
    [
        ("It is 21*31*41", "It is 21*31*41", ["21", "31", "41"]),
        ("$512 to $613, or \\$714", "$512 to $613, or $714", ["$512", "$613", "714"]),
        (r"$512 + \frac{613}{x} = \text{about 714}$", "512 + 613/x = about 714", ["512", "613", "714"]),
        ('```json\n{"a": 512}\n```', 'json {"a": 512}', ["512"]),
    ],
)
def test_marking_numbers_changes_no_reading(said, shown, marked):
    answer = page(run_saying(said, context={"t": pd.DataFrame({"a": ["x"]})})).select_one(".asw-answer")
    assert read(answer) == shown
    assert texts(answer, ".asw-untraced") == marked


@pytest.mark.parametrize("said", [*AS_TYPED, *WHOLE_LINES[:-1], "|x| > 2", "a --- b"])
def test_the_preview_of_a_step_changes_nothing_either(said):
    assert gist(run_saying(said).steps[0]) == " ".join(said.split()).removeprefix("## ")


def test_a_preview_leaves_out_what_is_surely_form():
    assert (
        gist(run_saying("## Total\n**2*3** is **six**.\n```sql\nFROM t\n```").steps[0])
        == "Total **2*3** is six. FROM t"
    )
