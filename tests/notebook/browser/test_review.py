from pathlib import Path

import pytest
from playwright.sync_api import expect

pytestmark = pytest.mark.slow

SETUP = f"""
import sys; sys.path.append({str(Path(__file__).parents[3])!r})
from tests.core.checking.frames import labelled
from autoswarm_nb import review
frame = labelled(given=20)
review(frame)
"""


def test_a_review_is_worked_by_keyboard_alone(lab):
    lab.open(SETUP, "print(*frame.topic[frame.answered_by == 'person'])")
    output = lab.run(0)
    output.get_by_label("Your answer").focus()
    lab.page.keyboard.type("del\n1\n\n")
    expect(output).to_contain_text("3 checked, 2 corrected")
    lab.page.keyboard.type("<\nacc\n")
    expect(output).to_contain_text("3 checked, 3 corrected")
    for key in ("Shift+Tab", "Enter"):
        lab.page.keyboard.press(key)
    expect(output).to_contain_text("4 checked")
    expect(lab.run(1)).to_have_text("delivery account account delivery")
