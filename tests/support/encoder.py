"""A stand-in for the embedding models: a text's vector is the sum of a random vector for each of its words."""

import zlib
from functools import cache

import numpy as np

from autoswarm_nb.core.data.nearness import vectors
from autoswarm_nb.core.data.nearness.words import words_of
from autoswarm_nb.core.models.local.encoders import DIMENSIONS
from autoswarm_nb.core.teams import lookups


class StandInEncoder:
    def __init__(self):
        self.synonyms = {"package": "parcel", "shipment": "parcel", "bill": "invoice", "passcode": "password"}
        self.texts = []

    def encode(self, texts):
        self.texts += texts
        return np.array([self._vector(text) for text in texts], np.float32)

    def _vector(self, text):
        return sum(_direction(self.synonyms.get(word, word)) for word in words_of(text) or [""])


def stand_in(monkeypatch):
    encoder = StandInEncoder()
    monkeypatch.delenv("AUTOSWARM_EMBEDDINGS", raising=False)
    monkeypatch.setattr(vectors, "_loaded", lambda name: encoder)
    monkeypatch.setattr(vectors, "_remembered", {})
    monkeypatch.setattr(lookups, "_kept", {})
    return encoder


@cache
def _direction(word):
    return np.random.default_rng(zlib.crc32(word.encode())).normal(size=DIMENSIONS)
