"""Seeded properties. Each oracle knows only what was written, and reads the HTML with code of its own."""

import math
import random
import re
import unicodedata

import pytest

from autoswarm_nb.core.render import markup
from tests.core.render.test_faithful import read, rendered
from tests.core.views.pages import cells

PRICES = ["${}", "{}$", "{} $", "$ {}", "R$ {}", "US${}", "€{}", "{} £", "-${}", "(${})", "{}%", "~{}", "{}", "¥{}"]
BETWEEN = [
    " × ",
    " = ",
    " + ",
    "+",
    " - ",
    "-",
    "/",
    "*",
    " * ",
    ", ",
    " | ",
    " < ",
    " > ",
    " or ",
    "/m^2, ",
    " (",
    ") ",
]
STARTS = ["", "", "", "> ", "+ ", "= ", "2024. ", "[1]: ", "3. ", "7. ", "07. ", "10. 5. "]


def figure(pick):
    return pick(PRICES).format(pick(["3", "12", "0.5", "1,200", "55"]))


def sum_of_money(pick, between=BETWEEN):
    return figure(pick) + "".join(pick(between) + figure(pick) for _ in range(pick([0, 1, 2, 3])))


def squeezed(text):
    return "".join(text.split())


def test_lines_of_prices_and_sums_read_character_for_character():
    for seed in range(800):
        pick = random.Random(seed).choice
        lines = [pick(STARTS) + sum_of_money(pick) for _ in range(pick([1, 2, 3]))]
        said = pick(["\n", "\n\n"]).join(lines)
        assert squeezed(read(rendered(said))) == squeezed(said), said


def test_prices_beside_a_formula_keep_their_signs_and_the_formula_is_set():
    for seed in range(200):
        pick = random.Random(seed).choice
        before, after = sum_of_money(pick), sum_of_money(pick)
        typed, shown = pick([("$x^2$", "x2"), (r"$\frac{1}{4}$", "1/4"), (r"\(n = 5\)", "n=5"), ("$$a+b$$", "a+b")])
        said = f"So {before} and {typed} and {after}"
        assert squeezed(read(rendered(said))) == squeezed(f"So {before} and {shown} and {after}"), said


def test_a_sign_before_a_figure_does_not_become_a_bullet():
    for seed in range(300):
        pick = random.Random(seed).choice
        terms = [f"{pick('-*')} {figure(pick)}{pick(['', ' rent', ' on last year'])}" for _ in range(3)]
        shapes = [
            terms[:1],
            ["Change:", terms[0]],
            [f"{figure(pick)} income", *terms],
            ["Income", *terms, f"= {figure(pick)}"],
            [f"+ {figure(pick)} North", *terms],
            [*terms, f"+ {figure(pick)} North"],
        ]
        said = "\n".join(pick(shapes))
        assert squeezed(read(rendered(said))) == squeezed(said), said


def test_every_cell_of_a_table_stands_in_its_own_column():
    oddities = ["", "$", "$$", "$$$", "-", "*", "`", "x", "n_1", "<5", "*.csv", "&amp;", "C:\\5"]
    for seed in range(250):
        pick = random.Random(seed).choice
        width, between = pick([2, 3, 5]), [" × ", " = ", "/", "*"]
        rows = [
            [pick([pick(oddities), sum_of_money(pick, between)]) for _ in range(pick([width, width, width - 1]))]
            for _ in range(3)
        ]
        rows = [row if len(row) == width else [cell.replace("`", "") for cell in row] for row in rows]
        bar = pick([" | ", "|"])
        lines = [bar.join(["", *row, ""]).strip() for row in [["h"] * width, ["---"] * width, *rows]]
        expected = [row + [""] * (width - len(row)) for row in rows]
        assert cells(rendered("\n".join(lines)).table)[1:] == expected, "\n".join(lines)


def test_no_jumble_loses_or_moves_a_digit_or_a_currency_sign():
    marks = [
        *"*_`|#>-+[]()~&;%!<.=:,",
        "**",
        "~~",
        "```",
        "\n",
        "\n",
        "\n\n",
        " ",
        " ",
        "    ",
        "\n|-|-|\n",
        "1. ",
        "- ",
    ]
    for seed in range(1_000):
        said = "".join(random.Random(seed).choices([*marks, *"0789€£" * 2, "$5", "6$ ", "\n\n00. "], k=25))
        if not re.search(r"\$[\d.]*\$", said):  # $$ and $5$ are no way to write money
            assert re.findall(r"[\d$€£]", read(rendered(said))) == re.findall(r"[\d$€£]", said), said


def expression(pick, depth):
    """Random LaTeX, and its value."""
    if not depth:
        return (digits := pick(["2", "3", "12", "1.5"])), float(digits)
    (a, x), (b, y) = expression(pick, depth - 1), expression(pick, pick(range(depth)))
    forms = [
        (rf"\frac{{{a}}}{{{b}}}", x / y),
        (rf"\frac{{{a} + 1}}{{2 \cdot {b}}}", (x + 1) / (2 * y)),
        (rf"\frac{{{a}}}{{\sqrt{{2}} \sqrt{{{b}}}}}", x / math.sqrt(2 * y)),
        (rf"\frac{{{a}}}{{\ln e \exp \pi}}", x / math.exp(math.pi)),
        (rf"\sqrt{{{a} + {b}}}", math.sqrt(x + y)),
        (rf"2\sqrt[3]{{{a}}}", 2 * x ** (1 / 3)),
        (rf"\left({a} + {b}\right)^2", (x + y) ** 2),
        (rf"{{\left({a}\right)^2}}^3", x**6),
        (rf"\left({a}\right)^{{\frac{{1}}{{2}}}}", x**0.5),
        (rf"\left({a}\right)^-1", 1 / x),
        (rf"\left({a}\right)^0.5", x**0.5),
        (rf"\left(6 \div \frac{{{a}}}{{{b}}}\right)", 6 / (x / y)),
        (rf"\left(6 \div {{\frac{{{a}}}{{{b}}} + 1}}\right)", 6 / (x / y) + 1),
        (rf"\left({a} \times {b}\right)", x * y),
    ]
    return pick(forms)


def value_of(line):
    """What a person makes of one line: a raised number is a power after a term, and otherwise a root's index."""
    code = re.sub(r"(?<![\d)>])<sup>3</sup>√", "cbrt", line).replace("<sup>", "**(").replace("</sup>", ")")
    assert ")**(" not in re.sub(r"(?<!</sup>)<sup>", "", line).replace("</sup><sup>", ")**("), "two powers run together"
    code = code.replace("ln e", "log(e)").replace("exp π", "exp(pi)").replace("√", "sqrt")
    code = squeezed(code).translate(str.maketrans("×·⋅÷−", "***/-"))
    return eval(re.sub(r"(?<=[\d)])(?=[(a-z])|(?<=\))(?=\d)", "*", code), dict(vars(math)))


def test_a_formula_on_one_line_has_the_value_that_was_written():
    for seed in range(300):
        pick = random.Random(seed).choice
        latex, value = expression(pick, pick([1, 2, 3]))
        line = rendered(rf"\({latex}\)").select(".asw-formula > span")[-1].decode_contents()
        assert value_of(line) == pytest.approx(value), (latex, line)


@pytest.mark.parametrize("mark", "\u200f\u061c\u202b\u202e\u2067")
def test_no_unseen_mark_turns_figures_round(mark):
    for said in (f"{mark}10 - 5 = 5", f"Net {mark}120 45", f"|a|\n|-|\n|{mark}-5|"):
        assert not {unicodedata.bidirectional(c) for c in read(rendered(said))} & {"R", "AL", "RLE", "RLO", "RLI"}


def test_a_long_text_is_not_cut_inside_a_number():
    for most in range(40, 80):
        start, _, end = markup.clipped("-$1,234,567.89 " * 20, most).split("\n\n")
        assert {*start.split(), *end.split()} <= {"-$1,234,567.89"}
