import json
from datetime import date
from types import SimpleNamespace

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from autoswarm_nb.core import Run
from autoswarm_nb.notebook.magic.interpolation import interpolate

VARIABLES = {
    "region": "EMEA {x}",
    "x": 3,
    "v": 1,
    "k": 2,
    "rate": 0.12345,
    "größe": "XL",
    "day": date(2026, 3, 1),
    "shop": SimpleNamespace(name="Corner", stock={"red hat": 4, "cap": [5, 6]}),
    "helper": len,
}
seeded = settings(derandomize=True, deadline=None, database=None, max_examples=300)


@pytest.mark.parametrize(
    ("typed", "sent"),
    [
        ("{region}", "EMEA {x}"),
        ("{x}{x}", "33"),
        ("{größe}", "XL"),
        ("{shop.name}", "Corner"),
        ("{shop.stock[red hat]} {shop.stock['cap'][-1]} {shop.stock[\"cap\"][0]}", "4 6 5"),
        ("{rate:.2f} {rate:.0%} {x:>3} {x:03d} {x:,}", "0.12 12%   3 003 3"),
        ("{day:%d %B %Y}", "01 March 2026"),
        ("{{x}} {{nobody}} {{shop.name}} {{rate:.2f}}", "{x} {nobody} {shop.name} {rate:.2f}"),
        ("from ${x} to ${v}", "from $3 to $1"),
        ("sales_{x}.csv", "sales_3.csv"),
        ('{"a": {x}}', '{"a": 3}'),
        ("the `{x}` column", "the `3` column"),
        (r"\frac{x}{v} is {x}", r"\frac{x}{v} is 3"),
        (r"\frac{unclosed and {x}", r"\frac{unclosed and 3"),
        ("```\n{x}\n```\n{x}", "```\n{x}\n```\n3"),
        ("```\r\n{x}\r\n```\r\n{x}", "```\r\n{x}\r\n```\r\n3"),
        ("```{x}``` and {x}", "```3``` and 3"),
    ],
)
def test_fields_are_filled_once(typed, sent):
    assert interpolate(typed, VARIABLES).text == sent


@pytest.mark.parametrize(
    "typed",
    [
        "{v: k for k, v in d.items()}",
        '{"a": 1} {"a": {"b": 2}} {x: 5} {k:v} {x, v} { x } {x:} {} } {',
        r"\frac{x}{2} \frac{\sqrt{v}}{x} \sqrt[3]{x} e^{x} a_{k} \sum_{k}^{x} \text{of {x}} \{x\} \hat{y}_{k}",
        "{helper(x)} {shop.name.upper()} {x + 1} {shop.stock[helper()]} {x!r}",
        "{nobody} {nobody.name}",
        "```python\nprint(f'{x}', '{{x}}')\n```",
        "1. Run:\n   ~~~\n   {x}\n   ~~~",
        "````\n```\n{x}\n```\n{x}\n````",
        "```\nnever closed {x}",
    ],
)
def test_everything_else_stays_as_typed(typed):
    assert interpolate(typed, VARIABLES).text == typed


def test_it_reports_what_it_did():
    filled = interpolate("{x} {rate:.1f} {regoin}", VARIABLES)
    assert (filled.values, filled.unknown) == ({"{x}": "3", "{rate:.1f}": "0.1"}, ["{regoin}"])


@pytest.mark.parametrize(
    ("typed", "message"),
    [
        ("{shop.nmae}", "shop has no attribute 'nmae'. Did you mean 'name'"),
        ("{shop.stock[cop]}", r"shop.stock has no item \[cop\]. Did you mean 'cap'"),
        ("{shop.stock[cap][9]}", r"has no item \[9\]"),
        ("{x[0]}", r"x has no item \[0\]"),
        ("{region:.2f}", "does not suit a value of type str"),
        ("{region.upper}", "is a function"),
    ],
)
def test_a_field_that_cannot_be_filled_is_an_error(typed, message):
    with pytest.raises(ValueError, match=message):
        interpolate(typed, VARIABLES)


NAMES = [f"n{number:04}" for number in range(2000)]


@pytest.mark.parametrize("value", [np.array(NAMES), pd.Index(NAMES), pd.Series(NAMES).unique(), set(NAMES)])
def test_an_array_or_set_arrives_whole_and_in_a_fixed_order(value):
    assert json.loads(interpolate("{names}", {"names": value}).text) == NAMES
    assert json.loads(interpolate("{held}", {"held": {"all": np.array(NAMES)}}).text) == {"all": NAMES}


@pytest.mark.parametrize(
    ("value", "message"),
    [
        (Run("Earlier"), r"write \{it.answer\}"),
        ({"q3": pd.DataFrame({"a": range(99)}), "note": 1}, r"holds tables.*\{it\[key\]\}"),
        (pd.DataFrame({"a": [1]}).groupby("a"), r"DataFrameGroupBy, which has no text.*\{\{it\}\}"),
        ((n for n in "ab"), "no text to send"),
    ],
)
def test_a_value_whose_printed_form_says_nothing_is_an_error(value, message):
    with pytest.raises(ValueError, match=message):
        interpolate("Use {it}", {"it": value})


pieces = st.sampled_from([*"{}[]`~\\^_$:.\"' \nab1", "{a}", "{b}", r"\frac", "```", "{a.b}", "{a[0]}", "{a:.2f}"])
bodies = st.lists(pieces, max_size=30).map("".join)
prose = st.text(st.characters(exclude_characters="{}`~\\^_"))


@seeded
@given(bodies.filter(lambda body: "{{" not in body))
def test_with_no_variables_any_text_is_unchanged(body):
    assert interpolate(body, {}).text == body


@seeded
@given(prose, st.one_of(bodies, st.text()), prose)
def test_a_value_arrives_whole_whatever_it_holds(before, value, after):
    assert interpolate(f"{before}{{a}}{after}", {"a": value, "b": "never"}).text == before + value + after


@seeded
@given(bodies.filter(lambda body: "~~~" not in body))
def test_any_fenced_text_is_unchanged(code):
    fenced = f"~~~\n{code}\n~~~\n"
    assert interpolate(fenced + "{a}", {"a": "A", "b": "B"}).text == fenced + "A"


@seeded
@given(bodies.filter(lambda body: "{{" not in body and "{b:" not in body))
def test_only_the_fields_change(body):
    try:
        text = interpolate(body, {"b": "§"}).text
    except ValueError:
        assert any(start in body for start in ("{b.", "{b["))
    else:
        assert text.replace("§", "{b}") == body


@seeded
@given(prose, st.sampled_from(["1", "3", ">4", "_^5", ".1"]), prose)
def test_a_field_with_a_format_changes_alone(before, spec, after):
    text = interpolate(f"{before} {{b:{spec}}}{after}", {"b": "§"}).text
    assert text == f"{before} {format('§', spec)}{after}"
