import numpy as np
import pytest

from autoswarm_nb.core.data.nearness import index, vectors
from autoswarm_nb.core.data.nearness.index import WORDS, Index, nearest_vectors
from autoswarm_nb.core.data.nearness.language import encoder_for
from autoswarm_nb.core.models.local.encoders import ENGLISH, MULTILINGUAL
from autoswarm_nb.core.models.wrappers.cache import Store

TEXTS = ["wrong invoice", "lost parcel", "forgotten password"]


def test_a_synonym_is_near_by_meaning_and_not_by_words(meaning):
    positions, likeness = Index(TEXTS).nearest(["package", "bill"], 5)
    assert positions.shape == (2, 3)
    assert positions[:, 0].tolist() == [1, 0]
    assert likeness[:, 0].min() > 0.5
    assert Index(TEXTS, by=WORDS).nearest(["package"], 1)[1].tolist() == [[0]]


def test_with_no_network_words_are_used_and_the_note_says_why(monkeypatch, tmp_path, real_meaning):
    monkeypatch.setenv("AUTOSWARM_MODELS_DIR", str(tmp_path))
    monkeypatch.setenv("HF_HUB_CACHE", str(tmp_path / "hub"))
    monkeypatch.setenv("HF_HUB_OFFLINE", "1")
    found = Index(TEXTS)
    assert found.by == WORDS
    assert "by their words" in found.note
    assert "huggingface.co cannot be reached" in found.note
    assert found.nearest(["my parcel"], 1)[0].tolist() == [[1]]
    monkeypatch.setattr(vectors, "install", lambda model: pytest.fail("tried again at once"))
    assert Index(TEXTS).note == found.note


def test_a_damaged_model_file_is_named(monkeypatch, tmp_path, real_meaning):
    monkeypatch.setenv("AUTOSWARM_MODELS_DIR", str(tmp_path))
    ENGLISH.path.write_bytes(b"cut short")
    assert f"{ENGLISH.path} does not load" in Index(TEXTS).note


def test_vectors_in_the_cache_replay_with_no_model(meaning, monkeypatch, tmp_path):
    store = Store(tmp_path / "replies")
    recorded = Index(TEXTS, store=store).nearest(["package"], 3)
    monkeypatch.setattr(vectors, "_remembered", {})
    monkeypatch.setenv("AUTOSWARM_REPLAY_ONLY", "1")
    replayed = Index(TEXTS, store=store)
    np.testing.assert_equal(replayed.nearest(["package"], 3), recorded)
    assert len(meaning.texts) == 4
    assert replayed.nearest(["a new password"], 1)[0].tolist() == [[2]]
    assert "AUTOSWARM_REPLAY_ONLY" in replayed.note


def test_a_damaged_cache_only_costs_time(meaning, tmp_path):
    (tmp_path / vectors.STORED_AS).write_text("not a database")
    assert Index(TEXTS, store=Store(tmp_path)).nearest(["package"], 1)[0].tolist() == [[1]]


def test_blocks_give_what_one_product_gives_and_ties_go_to_the_earlier(monkeypatch):
    monkeypatch.setattr(index, "_PAIRS_AT_ONCE", 200)
    rows = np.random.default_rng(0).normal(size=(30, 8)).astype(np.float32)
    rows /= np.linalg.norm(rows, axis=1, keepdims=True)
    positions, _ = nearest_vectors(rows, np.vstack([rows, rows]), 3)
    second = np.argsort(-rows @ rows.T)[:, 1]
    assert positions.tolist() == [[at, at + 30, second[at]] for at in range(30)]


@pytest.mark.parametrize("by", [None, WORDS])
def test_no_texts_and_no_queries(meaning, by):
    assert Index([], by=by).nearest(["a"], 3)[0].shape == (1, 0)
    assert Index(TEXTS, by=by).nearest([], 2)[0].shape == (0, 2)


@pytest.mark.parametrize(
    ("text", "encoder"),
    [
        ("I paid at the café and it was declined", ENGLISH),
        ("Sony DE-200 16GB LA", ENGLISH),
        ("Wo ist mein Paket?", MULTILINGUAL),
        ("No puedo entrar en mi cuenta", MULTILINGUAL),
        ("Paket saya belum sampai", MULTILINGUAL),
        ("Я забыл пароль", MULTILINGUAL),
        ("荷物が届きません", MULTILINGUAL),
    ],
)
def test_the_language_chooses_the_model(text, encoder):
    assert encoder_for([text]) == encoder.name


@pytest.mark.slow
def test_the_real_model_finds_a_paraphrase_whatever_stands_beside_it(real_meaning):
    positions, _ = Index(TEXTS).nearest(["My package never came", "I was overcharged", "", "\ud83d" + "x " * 9000], 1)
    assert positions[:2, 0].tolist() == [1, 0]


@pytest.mark.slow
def test_the_real_multilingual_model_reads_across_languages(real_meaning):
    found = Index(["Die Rechnung ist falsch", "荷物が届きません", "Я забыл пароль"])
    assert found.nearest(TEXTS, 1)[0][:, 0].tolist() == [0, 1, 2]
