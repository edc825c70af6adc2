"""Examples that are matched by meaning, and the classifier that is fitted on them."""

import json
import shutil
from typing import Literal

import pandas as pd
import pytest
from pydantic import BaseModel

from autoswarm_nb.core import DesignError, Team
from autoswarm_nb.core.data.nearness import vectors
from autoswarm_nb.core.models.local.encoders import ENGLISH, MULTILINGUAL
from autoswarm_nb.core.models.protocol import ModelFault
from tests.core.bulk.helpers import team_of
from tests.support.paths import SAMPLES

TEXTS = {
    "delivery": ["my parcel is late", "parcel lost", "parcel broken", "the parcel never came"],
    "billing": ["my invoice is wrong", "invoice twice", "send an invoice", "the invoice is late"],
}
EXAMPLES = [{"task": text, "answer": label} for label, texts in TEXTS.items() for text in texts]


def test_a_synonym_gets_its_label_and_an_unlike_text_a_low_confidence(meaning):
    frame = Team([], examples=EXAMPLES).map(["package", "bill", "zzz"], "{text}")
    assert list(frame.answer[:2]) == ["delivery", "billing"]
    assert frame.confidence[:2].min() > 0.8 > 0.7 > frame.confidence[2]


def test_agents_are_shown_the_examples_that_are_nearest_in_meaning(meaning, server):
    team_of(server, examples=EXAMPLES).run("bill twice")
    assert server.requests[0].prompt.endswith("Example: invoice twice\nRight answer: billing\n\nTask: bill twice")


def test_an_odd_label_carries_over_to_the_same_text_and_to_it_under_another_number(meaning):
    odd = {"task": "ticket 4411 my parcel is very very late again", "answer": "billing"}
    texts = ["Ticket 4411: my parcel is very, very late again!", "ticket 9072 my parcel is very very late again"]
    frame = Team([], examples=[*EXAMPLES * 20, odd]).map(texts, "{text}")
    assert list(frame.answer) == ["billing", "billing"]
    assert frame.confidence[0] == 1


def test_tags_and_several_fields_are_each_learnt(meaning):
    class Sorted(BaseModel):
        tags: list[Literal["billing", "delivery"]]
        urgent: bool

    words = {"parcel": ["delivery"], "invoice": ["billing"], "invoice parcel": ["delivery", "billing"]}
    examples = [
        {"task": f"{text} {when} {who}", "answer": {"tags": tags, "urgent": when == "now"}}
        for text, tags in words.items()
        for when in ("now", "someday")
        for who in ("please", "thanks", "hello")
    ]
    frame = Team([], examples=examples).map(["package bill now", "bill someday"], "{text}", schema=Sorted)
    assert frame[["tags", "urgent"]].to_numpy().tolist() == [[["billing", "delivery"], True], [["billing"], False]]


def test_a_row_that_is_scored_was_not_fitted(meaning):
    rows = pd.DataFrame({"text": [f"word{n}a word{n}b" for n in range(60)], "label": ["yes", "no"] * 30})
    team = Team([], examples=[{"task": row.text, "answer": row.label} for row in rows.itertuples()])
    assert list(team.map(rows, "{text}").answer) == list(rows.label)
    assert team.compare(rows, "{text}", expected="label", against={"itself": team}).scores[0].accuracy < 0.7


def test_it_is_saved_as_data_and_answers_the_same_when_loaded(meaning, server, tmp_path):
    clerk = team_of(server, examples=EXAMPLES, name="Clerk")
    clerk.shows_examples = False
    team = Team([], examples=EXAMPLES, escalate=clerk, name="Classifier")
    team.save(path := tmp_path / "team.json")
    assert path.read_text() == (SAMPLES / "team-3.json").read_text()
    loaded = Team.load(path, llm_args=server.args)
    before, after = (each.map(["package", "zzz"], "{text}") for each in (team, loaded))
    pd.testing.assert_frame_equal(before, after)
    assert list(after.answered_by) == ["Classifier", "Clerk"]
    assert "Right answer" not in server.requests[-1].prompt


def test_a_file_that_names_an_unknown_model_is_refused(tmp_path):
    saved = json.loads((SAMPLES / "team-3.json").read_text()) | {"matched_by": "../other"}
    (path := tmp_path / "team.json").write_text(json.dumps(saved))
    with pytest.raises(DesignError, match="matched_by must be one of words, all-MiniLM"):
        Team.load(path)


def test_a_team_that_was_saved_with_examples_still_goes_by_words(meaning, server, tmp_path):
    team = Team.load(shutil.copy(SAMPLES / "team-2.json", tmp_path), llm_args=server.args)
    assert team.run("Sort this: package").answer == "Clerk says so"
    assert meaning.texts == []


def test_offline_the_words_answer_and_each_map_says_so(real_meaning, monkeypatch, tmp_path, capsys):
    def unreachable(model):
        raise ModelFault("huggingface.co cannot be reached.")

    monkeypatch.setenv("AUTOSWARM_MODELS_DIR", str(tmp_path))
    monkeypatch.setattr(vectors, "install", unreachable)
    for _ in range(2):
        assert list(Team([], examples=EXAMPLES).map(["a parcel", "an invoice"], "{text}").answer) == list(TEXTS)
        assert capsys.readouterr().err.count("by their words and not their meaning: huggingface.co cannot") == 1


def test_what_an_earlier_release_recorded_replays_by_words_with_no_embedding(meaning, server, tmp_path):
    team = Team([], examples=EXAMPLES, escalate=team_of(server, examples=EXAMPLES), cache=tmp_path)
    team.matched_by = team.escalate.matched_by = "words"
    recorded = team.map(["parcel lost", "package", "bill"], "{text}")
    for path in tmp_path.glob("*.json"):
        path.write_text(json.dumps(json.loads(path.read_text()) | {"edition": 0}))
    team.matched_by = team.escalate.matched_by = None
    replayed = team.map(["parcel lost", "package", "bill"], "{text}")
    assert (list(replayed.answer), list(recorded.calls)) == (list(recorded.answer), [0, 1, 1])
    assert (replayed.calls.sum(), meaning.texts) == (0, [])


def test_rows_in_another_language_get_the_model_that_reads_it_or_a_note(meaning, monkeypatch, capsys):
    asked, team = [], Team([], examples=EXAMPLES)
    monkeypatch.setattr(vectors, "_loaded", lambda name: asked.append(name) or meaning)
    rows = ["Wo ist mein Paket?", "Die Rechnung ist falsch"]
    team.map(rows, "Which of the teams is this for? {text}")
    assert (set(asked), capsys.readouterr().err) == ({MULTILINGUAL.name}, "")
    team.matched_by = ENGLISH.name
    team.map(rows, "{text}")
    assert "reads only English" in capsys.readouterr().err
