"""The searches that do not look at every pair."""

import numpy as np

from autoswarm_nb.core.data.nearness import index, letters


def test_a_text_with_a_typo_is_found_though_few_postings_are_read(monkeypatch):
    monkeypatch.setattr(letters, "_MOST_POSTINGS", 20)
    rng = np.random.default_rng(0)
    texts = ["common start " + "".join(rng.choice([*"abcdefghij"], 12)) for _ in range(300)]
    found = letters.LetterIndex(texts, [text[:18] + text[19:] for text in texts])
    assert [found.nearest(number, 1)[0][0] for number in range(300)] == list(range(300))


def test_a_search_can_keep_to_earlier_texts():
    texts = ["acme", "zeta", "acmes", "acme"]
    found = letters.LetterIndex(texts, texts)
    assert [position for position, _ in found.nearest(2, 5, before=2)] == [0]
    assert found.nearest(3, 1) == [(0, 1.0)]


def test_a_rough_search_finds_close_vectors(monkeypatch):
    monkeypatch.setattr(index, "_REGION", 10)
    rng = np.random.default_rng(0)
    vectors = rng.normal(size=(600, 16)).astype(np.float32)
    vectors /= np.linalg.norm(vectors, axis=1, keepdims=True)
    positions, likeness = index.roughly_nearest(vectors + rng.normal(0, 0.02, vectors.shape), vectors, 3)
    assert positions[:, 0].tolist() == list(range(600))
    assert (np.diff(likeness) <= 0).all()
