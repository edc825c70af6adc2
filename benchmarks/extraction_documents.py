"""Invoices in varied layouts and locales, typeset by LibreOffice, each with the values that a right extraction has.

Babel spells their numbers and dates, so that neither comes from the code that reads them.
"""

import subprocess
from datetime import date, timedelta
from html import escape

from babel.dates import format_date
from babel.numbers import format_currency, format_decimal

ENGLISH = "Invoice no.|Date|Due date|Bill to|Item|Qty|Price|Amount|Subtotal|Tax|Total"
GERMAN = "Rechnung Nr.|Datum|Fällig am|Kunde|Artikel|Menge|Preis|Betrag|Netto|MwSt.|Gesamt"
LOCALES = {
    "en_US": ("USD", ENGLISH),
    "en_GB": ("GBP", "Our ref|Tax point|Pay by|Customer|Description|Units|Each|Total|Net|VAT|Amount payable"),
    "en_IN": ("INR", ENGLISH),
    "en_AU": ("AUD", ENGLISH),
    "de_DE": ("EUR", GERMAN),
    "de_CH": ("CHF", GERMAN),
    "fr_FR": ("EUR", "Facture n°|Date|Échéance|Client|Article|Qté|Prix|Montant|Total HT|TVA|Total TTC"),
    "es_ES": ("EUR", "Factura|Fecha|Vencimiento|Cliente|Concepto|Uds.|Precio|Importe|Base|IVA|Total"),
    "nl_NL": ("EUR", "Factuur|Datum|Vervaldatum|Klant|Artikel|Aantal|Prijs|Bedrag|Subtotaal|Btw|Totaal"),
    "pl_PL": ("PLN", "Faktura|Data|Termin|Nabywca|Towar|Ilość|Cena|Wartość|Netto|VAT|Razem"),
    "sv_SE": ("SEK", "Faktura|Datum|Förfaller|Kund|Vara|Antal|Pris|Belopp|Netto|Moms|Att betala"),
}
NAMES = ["Müller & Söhne", "O’Hara", "Northfield", "Côté-Leblanc", "Łukasik", "Brightwater", "Van der Berg", "Okafor"]
TRADES = ["Office Supplies Ltd.", "Logistik GmbH", "Engineering, Inc.", "S.A.R.L.", "Trading Co."]
STREETS = ["Mill Lane", "Hauptstraße", "Rue de l’Église", "Harbour Road, Unit 4", "Fifth Avenue"]
TOWNS = ["Leeds LS1 4AP", "50667 Köln", "75011 Paris", "Austin, TX 78701"]
GOODS = [
    *("Copy paper A4, 80 g", "Toner TN-2420", "Office chair", "Installation", "USB-C cable 1.5 m", "Freight"),
    *("Quarterly maintenance of the air-conditioning and fire-safety fittings", "Hex bolts M8 x 40", "Consulting"),
]
SMALL_PRINT = (
    "<p>Goods remain ours until they are paid for. Complaints must reach us within 14 days. Late payment bears "
    "interest at 8% a year. Telephone 0113 496 0{0:03}, weekdays 9:00 to 17:30. Company number 0{0:03}4417.</p>"
)


def invoice(random):
    """The right extraction."""
    items = []
    for name in random.sample(GOODS, random.randint(1, 6)):
        quantity, price = random.choice([1, 1, 2, 3, 5, 12, 40]), round(10 ** random.uniform(0.3, 3.4), 2)
        items.append({"name": name, "quantity": quantity, "amount": round(quantity * price, 2)})
    subtotal = round(sum(item["amount"] for item in items), 2)
    issued = date(2023, 1, 1) + timedelta(random.randrange(900))
    supplier, buyer = (f"{name} {random.choice(TRADES)}" for name in random.sample(NAMES, 2))
    return {
        "supplier": supplier,
        "buyer": buyer,
        "address": f"{random.randint(1, 240)} {random.choice(STREETS)}, {random.choice(TOWNS)}",
        "number": random.choice(["INV-{0}-{1:04}", "{0}/{1}", "R{1:06}"]).format(issued.year, random.randint(1, 9999)),
        "issued": issued,
        "due_date": issued + timedelta(random.choice([0, 14, 30, 45])),
        "items": items,
        "subtotal": subtotal,
        "total": round(subtotal * random.choice([1, 1.07, 1.19, 1.2]), 2),
    }


class Wording:
    """One invoice's parts, as its locale writes them."""

    def __init__(self, right, random):
        self.locale = locale = random.choice(list(LOCALES))
        currency, labels = LOCALES[locale]
        number, issued, due, self.to, *self.columns, subtotal, tax, total = labels.split("|")
        style, has_signs = random.choice(["short", "medium", "long"]), random.random() < 0.5

        def money(amount, has_sign=has_signs):
            return format_currency(amount, currency, locale=locale) if has_sign else plain(amount)

        def plain(amount):
            return format_decimal(amount, "#,##0.00", locale=locale)

        self.supplier = escape(right["supplier"].upper() if random.random() < 0.4 else right["supplier"])
        self.buyer = f"{escape(right['buyer'])}<br>{escape(right['address']).replace(', ', '<br>', 1)}"
        self.facts = [
            (number, right["number"]),
            (issued, format_date(right["issued"], style, locale)),
            (due, format_date(right["due_date"], style, locale)),
        ]
        self.items = [
            (escape(item["name"]), item["quantity"], money(item["amount"] / item["quantity"]), money(item["amount"]))
            for item in right["items"]
        ]
        self.sums = [
            (subtotal, money(right["subtotal"])),
            (tax, money(right["total"] - right["subtotal"])),
            (total, money(right["total"], has_sign=True)),
        ]
        self.small_print = SMALL_PRINT.format(random.randrange(1000))


def table(rows, border=0, width=100):
    def cell(place, text):
        return f'<td valign="top" align="{"right" if place else "left"}">{text}</td>'

    body = "".join(f"<tr>{''.join(cell(*placed) for placed in enumerate(row))}</tr>" for row in rows)
    return f'<table border="{border}" cellspacing="0" cellpadding="3" width="{width}%">{body}</table>'


def lines(pairs):
    return "<p>" + "<br>".join(f"{label}: {value}" for label, value in pairs) + "</p>"


def ruled(w):
    rows = [w.columns, *w.items, *((label, "", "", value) for label, value in w.sums)]
    return f"<h1>{w.supplier}</h1><p>{w.to}<br>{w.buyer}</p>{lines(w.facts)}{table(rows, 1)}{w.small_print}"


def side_by_side(w):
    top = table([(f"<b>{w.supplier}</b><br><br>{w.buyer}", lines(w.facts))])
    return f"{top}<br>{table([w.columns, *w.items])}<hr>{table([(w.small_print, lines(w.sums))])}"


def labels_above(w):
    facts, sums = (table(list(zip(*pairs, strict=True)), 1) for pairs in (w.facts, w.sums))
    return f"<h2>{w.supplier}</h2>{facts}<p>{w.buyer}</p>{table([w.columns, *w.items], width=70)}<br>{sums}"


def letter(w):
    goods = "; ".join(f"{quantity} × {name} at {price}, making {amount}" for name, quantity, price, amount in w.items)
    facts, sums = (", ".join(f"{label.lower()} {value}" for label, value in pairs) for pairs in (w.facts, w.sums))
    body = f'<p align="justify">With reference to {facts}, we have supplied {goods}. That is {sums}.</p>'
    return f"<p>{w.buyer}</p>{body}{w.small_print}<p>{w.supplier}</p>"


def two_columns(w):
    return (
        f'<div style="column-count: 2"><multicol cols="2" gutter="30">{letter(w)}{w.small_print * 3}</multicol></div>'
    )


def till_roll(w):
    goods = [
        row for name, quantity, price, amount in w.items for row in ((name, ""), (f"{quantity} x {price}", amount))
    ]
    return f"<tt><p>{w.supplier}</p>{table([*w.facts, *goods, *w.sums], width=45)}<p>{w.buyer}</p></tt>"


def three_pages(w):
    page = '<p style="page-break-before: always">'
    first = f"<h1>{w.supplier}</h1>{table(w.facts, width=50)}<p>{w.buyer}</p>{w.small_print * 4}"
    return f"{first}{page}{w.columns[0]}</p>{table([w.columns, *w.items], 1)}{page}{w.to}</p>{table(w.sums, width=50)}"


LAYOUTS = [ruled, side_by_side, labels_above, letter, two_columns, till_roll, three_pages]


def made(folder, count, random):
    """Write the documents, three PDFs to each Word file, and return each one's path and right extraction."""
    rights, sources = {}, {"pdf:writer_pdf_Export": [], "docx:MS Word 2007 XML": []}
    for number in range(count):
        right, layout = invoice(random), LAYOUTS[number % len(LAYOUTS)]
        wording, kind = Wording(right, random), list(sources)[number % 4 == 3]
        font = random.choice(["serif", "sans-serif"])
        style = f"<style>body, p, td {{font: {random.randint(8, 12)}pt {font}}}</style>"
        source = folder / f"{number:03}-{layout.__name__}-{wording.locale}.html"
        source.write_text(
            f'<html><head><meta charset="utf-8">{style}</head><body>{layout(wording)}</body></html>', "utf-8"
        )
        sources[kind].append(source)
        rights[source.with_suffix(f".{kind.partition(':')[0]}")] = right
    for kind, paths in sources.items():
        office = ["soffice", f"-env:UserInstallation={(folder / 'profile').as_uri()}", "--headless"]
        options = ["--infilter=HTML (StarWriter)", "--convert-to", kind, "--outdir", folder]
        if missing := [path for path in paths if not path.with_suffix(f".{kind.partition(':')[0]}").exists()]:
            subprocess.run([*office, *options, *missing], check=True, capture_output=True)
    return rights
