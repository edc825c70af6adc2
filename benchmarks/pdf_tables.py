"""How well tables in other people's PDFs keep their rows and columns: python -m benchmarks.pdf_tables FOLDER [PREFIX]

FOLDER has the files of the ICDAR 2013 table competition: NAME.pdf, and its true cells in NAME-str.xml. As there, the
measure is the pairs of a cell and its next filled neighbour to the right or below. The baseline takes each line of
PDFium's text as a row, and each word in it as a cell.
"""

import re
import sys
from collections import Counter
from itertools import pairwise, zip_longest
from pathlib import Path

import pypdfium2
from lxml import etree

from autoswarm_nb.core.data.readers.input_file import InputFile
from autoswarm_nb.core.data.readers.pdf import read_pdf


def neighbours(rows):
    pairs = Counter()
    for direction, lines in (("right", rows), ("below", zip_longest(*rows, fillvalue=""))):
        for line in lines:
            cells = filter(None, (re.sub(r"[\W_]", "", cell).lower() for cell in line))
            pairs.update((direction, one, other) for one, other in pairwise(cells) if one != other)
    return pairs


def true_tables(path):
    for region in etree.parse(path, etree.XMLParser(recover=True)).iter("region"):
        cells = {(int(c.get("start-row")), int(c.get("start-col"))): c.findtext("content") for c in region.iter("cell")}
        height, width = (max(numbers) + 1 for numbers in zip(*cells, (0, 0), strict=True))
        yield [[cells.get((row, column)) or "" for column in range(width)] for row in range(height)]


def our_tables(path):
    return [table.rows for table in read_pdf(InputFile(path.name, path)).tables if table.is_worth_a_query]


def plain_lines(path):
    with pypdfium2.PdfDocument(path) as pdf:
        return [[line.split() for line in page.get_textpage().get_text_range().splitlines()] for page in pdf]


def main(folder, prefix=""):
    truths = {path: path.with_name(f"{path.stem}-str.xml") for path in sorted(Path(folder).glob(f"{prefix}*.pdf"))}
    truths = {path: sum(map(neighbours, true_tables(xml)), Counter()) for path, xml in truths.items() if xml.exists()}
    wanted = sum(pairs.total() for pairs in truths.values())
    print(f"{len(truths)} files, {wanted:,} pairs\n")
    print("| Reading | True pairs found | Found pairs that are true |\n|---|---|---|")
    for name, read in (("Tables given to SQL", our_tables), ("Lines and words of the plain text", plain_lines)):
        found = {path: sum(map(neighbours, read(path)), Counter()) for path in truths}
        right = sum((found[path] & truths[path]).total() for path in truths)
        print(f"| {name} | {right / wanted:.0%} | {right / sum(pairs.total() for pairs in found.values()):.0%} |")


if __name__ == "__main__":
    main(*sys.argv[1:])
