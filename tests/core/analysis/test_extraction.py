from dataclasses import dataclass
from datetime import date, datetime, time
from decimal import Decimal
from enum import StrEnum
from typing import Literal

import pytest
from pydantic import BaseModel, ConfigDict, Field
from typing_extensions import TypedDict

from autoswarm_nb.core.analysis.extraction.check import check
from autoswarm_nb.core.analysis.extraction.fields import looked_for
from autoswarm_nb.core.analysis.extraction.row_text import RowText

MARCH_5 = date(2024, 3, 5)


def unverified(answer, text, schema=None):
    return [field.path for field in check(answer, schema or type(answer), RowText([text])).unverified]


@pytest.mark.parametrize(
    ("text", "right", "wrong"),
    [
        ("Total $1,234.50", 1234.5, 234.5),
        ("Summe 1.234,50 €", 1234.5, 1.2345),
        ("Miete 1.500 €, Strom 80,00 €, siehe 4.2", 1500, 1.5),
        ("Weight 1.500 kg at 3.20 each", 1.5, 1500),
        ("Rent 2,400", 2400, 2.4),
        ("Total 1\u202f234,50 €", 1234.5, 234.5),
        ("Bolts 2 150.00 300.00", 150, 15),
        ("CHF 1'234.50", 1234.5, 1234),
        ("Rs.1,23,456.00", 123456, 23456),
        ("Refund (45.00)", -45, 4500),
        ("VAT 19 %", 0.19, 1.9),
        ("capped at $1.2 million", 1_200_000, 1_000_000),
        ("保証金は30万円", 300_000, 3_000),
        ("المبلغ ١٢٥٠", 1250, 125),
        ("a term of twenty-four months", 24, 20),
        ("3,12.50,37.50", 37.5, 3.12),
        ("Sent 05.03.2024 at 10:30, 2 boxes", 2, 5),
        ("Founded on 5 March 1998", 1998, 5),
        ("Total 1,234.56", Decimal("1234.56"), Decimal("1235")),
        ("Total 1.234,50 €", "$1,234.50", "123,450"),
        *((spelt, MARCH_5, date(2024, 5, 3)) for spelt in ("5 March 2024", "Mar. 5th, 2024", "5-Mar-24", "2024/03/05")),
        *((spelt, MARCH_5, date(2023, 3, 5)) for spelt in ("5. März 2024", "5 de marzo de 2024", "5 марта 2024")),
        ("August 3 , 2014, since 2009", date(2014, 8, 3), date(2009, 8, 3)),
        ("IBAN FR76 10107 00245 00617052317 39 - BIC", "FR7610107002450061705231739", "FR76101070024500617052317"),
        ("NL91 ABNA 0417 1643 00 12.03.2024", "NL91ABNA0417164300", "NL91ABNA04171643"),
        ("23 December 2024", date(2024, 12, 23), date(2024, 12, 24)),
        ("2024年3月5日", MARCH_5, date(2024, 5, 3)),
        ("the 5th day of\nMarch, 2024", MARCH_5, date(2024, 3, 1)),
        ("05.03.24", MARCH_5, date(2024, 5, 3)),
        ("From 05/03/2024 to 19/03/2024", MARCH_5, date(2024, 5, 3)),
        ("From 03/05/2024 to 03/19/2024", MARCH_5, date(2024, 5, 3)),
        ("£40 due 05/03/2024", MARCH_5, date(2024, 5, 3)),
        ("Statement 2024\n| 5 Mar | Rent | 900 |", MARCH_5, date(2025, 3, 5)),
        ("Due 5 March 2024, from 2023", "2024-03-05", "2023-03-05"),
        ("5 March 2024, 2:30 pm", datetime(2024, 3, 5, 14, 30), datetime(2024, 3, 5, 2, 30)),
        ("Doors open at 7pm", time(19), time(7)),
        ("SMITH & SÖHNE LIMITED", "Smith and Sohne Ltd.", "Smith & Sons"),
        ("IBAN DE89 3704 0044\n0532 0130 00", "DE89370400440532013000", "DE89370400440532013100"),
        ("No. INV-2024-017", "INV-2024-017", "INV-2024"),
        ("Order 00123", "00123", "0123"),
        ("Annabel Lee", "Lee, Annabel", "Anna"),
        ("4 Mill Lane | Order 7\nLeeds | Net 30", "4 Mill Lane, Leeds", "4 Mill Lane, York"),
        ("Net 1.5 kg", "1.5kg", "15 kg"),
        ("Pay 40 €", "EUR", "USD"),
        ("貸主は山田太郎です", "山田太郎", "山田次郎"),
        ("Rent is 900 from 5 March 2024", "The rent is 900 from March 5, 2024.", "The rent is 950 from March 5, 2024."),
    ],
)
def test_a_value_is_found_in_any_spelling_and_its_near_miss_is_not(text, right, wrong):
    assert (unverified(right, text), unverified(wrong, text)) == ([], ["answer"])
    row = RowText([text])
    (evidence,) = map(row.evidence_at, check(right, type(right), row).found.values())
    assert evidence["text"] in evidence["passage"]


class Size(StrEnum):
    SMALL = "small"


class Party(TypedDict):
    name: str
    role: Literal["buyer"]


@dataclass
class Item:
    name: str
    quantity: int
    amount: float


class Order(BaseModel):
    model_config = ConfigDict(use_enum_values=True)

    party: Party | None = None
    items: list[Item] = []
    subtotal: float | None = None
    total: float | None = None
    fee_cents: int | None = None
    paid: bool = True
    size: Size = Field(Size.SMALL, validate_default=True)
    flags: list[Literal["late"]] = ["late"]
    short_summary: str = "Nowhere 77"
    about: str = Field("Nowhere 78", description="In one sentence")
    reference: str = "N/A"


ORDER = """Ada Byron
| Item | Quantity | Total |
| Bolts | 2 | 10.00 |
| Nuts | 3 | 12.00 |
| Washers | 2 | 8.00 |
Subtotal 30.00
VAT (20%) 6.00
Total 36.00"""
ITEMS = [Item("Bolts", 2, 10), Item("Nuts", 3, 12), Item("Washers", 2, 8)]


def test_labels_flags_summaries_and_gaps_are_not_looked_for():
    assert unverified(Order(party={"name": "Bob", "role": "buyer"}, fee_cents=600), ORDER) == ["party.name"]
    left_out = [name for name, is_looked_for in looked_for(Order).items() if not is_looked_for]
    assert left_out == ["party.role", "paid", "size", "flags", "short_summary", "about"]


def test_an_items_value_is_shown_on_its_own_line_and_a_neighbours_is_named():
    found = check(Order(items=ITEMS), Order, text := RowText([ORDER])).found
    passages = {field.path: text.evidence_at(place)["passage"] for field, place in found.items()}
    assert passages["items[2].quantity"] == "| Washers | 2 | 8.00 |"
    assert unverified(Order(items=[*ITEMS[:2], Item("Washers", 2, 12)]), ORDER) == ["items[2].amount"]
    assert not unverified(Order(items=ITEMS), ORDER.replace(" | ", "\n"))


def test_a_value_copied_from_another_field_is_named():
    assert unverified(Order(subtotal=300, total=300), "Subtotal 300.00\nTo pay 360.00") == ["total"]
    assert not unverified(Order(subtotal=30, total=36), ORDER)
    assert not unverified(Order(subtotal=300, total=300), "Net 300.00\nNo tax is due.\nTo pay 300.00")
    assert unverified(Order(subtotal=300, total=300), "Bolts 300.00\nSubtotal 300.00\nTotal 360.00") == ["total"]
    assert unverified(Order(subtotal=300, total=300), "Netto 300,00\nGesamt 360,00") == ["subtotal", "total"]


@pytest.mark.parametrize(
    ("field", "value", "refutes", "allows"),
    [
        ("ends", MARCH_5, "It runs for 18 months from 5 March 2024.", "It ends with effect from 5 March 2024."),
        ("start_date", MARCH_5, "Valid until 5 March 2024", "From 5 March 2024 until 4 May 2024"),
        ("total", 300, "Subtotal 300.00", "Subtotal 300.00\nTo pay 300.00"),
        ("supplier", "Acme", "Bill to:\nAcme", "Each month the customer pays Acme"),
    ],
)
def test_a_label_can_rule_a_value_out(field, value, refutes, allows):
    assert (unverified({field: value}, refutes), unverified({field: value}, allows)) == ([field], [])


def test_json_without_a_schema_is_checked_by_field():
    result = check('```json\n{"total": 37, "buyer": "Ada Byron"}\n```', None, RowText([ORDER]))
    assert [field.path for field in result.unverified] == ["total"]


@pytest.mark.parametrize(
    ("answer", "text", "named"),
    [
        ({"total": 233.47}, "Total TTC -233,47 €", ["total"]),
        ({"total_amount": 8.79}, "Total -$8.79", ["total_amount"]),
        ({"total": -233.47}, "Total TTC -233,47 €", []),
        ({"total": 8.79}, "Total - 8.79", []),
        ({"total": 8.79}, "Total 8.79, paid -8.79", []),
        ({"total_discount": 5}, "Discount -5.00", []),
        ({"net": 127.5, "total": 127.5}, "Terms: Net 30\nSubtotal $127.50\nTotal $127.50", []),
    ],
)
def test_a_sum_is_named_if_it_lost_its_minus(answer, text, named):
    assert unverified(answer, text) == named


@pytest.mark.parametrize(
    ("field", "value", "refutes", "allows"),
    [
        ("total", -45, "Total 45.00", "Total (45.00)"),
        ("total", -45, "Total $45.00 - thank you", "Total $45.00-"),
        ("balance", -45, "Balance: EUR 45", "Balance: -EUR 45"),
        ("profit", -4.2, "A profit of 4.2 million", "A loss of 4.2 million"),
        ("temperature", -5, "It is 5 degrees", "It is 5 degrees below zero"),
        ("total", 0, "Total 45.00\nChange 0.00", "Subtotal 45.00\nTotal 0.00"),
        ("total", 0, "Total GST 0.00\nTotal 45.00", "Total due 0.00"),
        ("tax", 0, "Rounding 0.00", "Total 45.00\nVAT 19% 0.00"),
        ("tax", 0, "Summe 45,00\nRückgeld 0,00", "Summe 45,00\nUmsatzsteuer 0,00"),
        ("discount", 0, "Remise 5,00\nLivraison 0,00", "Remise 0,00\nLivraison 5,00"),
        ("shipping_cost", 0, "Descuento 0,00", "Gastos de envío 0,00"),
        ("injuries", 0, "Call 0 800 123", "Injuries: 0"),
    ],
)
def test_an_invented_minus_and_another_fields_zero_are_named(field, value, refutes, allows):
    assert (unverified({field: value}, refutes), unverified({field: value}, allows)) == ([field], [])
