"""Whether texts need the embedding model that reads many languages, which is larger and weaker in English."""

from __future__ import annotations

import re
from collections.abc import Sequence

from ...models.local.encoders import ENGLISH, MULTILINGUAL

_SAMPLED_TEXTS, _SAMPLED_CHARS = 2000, 600
_FOREIGN_SHARE = 0.05
_WORD = re.compile(r"[^\W\d_]+")
_COMMON_IN_ENGLISH = """
    the and of to is are was were it that this with for not have has had you your my we our they from what why how when
    where can could would will be been does did but or at on by if there please i a an in me do no so as
"""
_COMMON_ELSEWHERE = """
    der das und ist nicht ich ein eine einen mein meine meinen mit von zu auf wie wo wir sie kann wurde habe bitte sehr
    le les et est je une des du pas mon mes pour que qui dans avec sur vous nous ne ce il au de la
    el los las es una mi por para como pero muy del se su puedo tengo quiero en
    di che non sono della mio mia ho gli questo molto posso um uma meu minha em foi muito
    het een ik niet mijn van voor op dat zijn heb och att jag som inte min och og jeg ikke det er har
    nie jest na czy jak moja moje jsem bir ve bu ama yang dan saya tidak ini untuk dengan ja ei olen nu este az nem egy
"""
_ENGLISH_WORDS, _OTHER_WORDS = frozenset(_COMMON_IN_ENGLISH.split()), frozenset(_COMMON_ELSEWHERE.split())


def encoder_for(texts: Sequence[str]) -> str:
    """The name of the model for these texts: the multilingual one if more than one in twenty is not English."""
    sample = texts[:: len(texts) // _SAMPLED_TEXTS + 1]
    foreign = sum(map(is_foreign, sample))
    return (MULTILINGUAL if foreign > _FOREIGN_SHARE * len(sample) else ENGLISH).name


def is_foreign(text: str) -> bool:
    """Whether more of the text points to another language than to English. Codes and names point to neither."""
    written = _WORD.findall(text[:_SAMPLED_CHARS])
    words = [word.lower() for word in written if not (word.isascii() and word.isupper() and len(word) > 1)]
    english = sum(word in _ENGLISH_WORDS for word in words)
    other = sum(word in _OTHER_WORDS or not word.isascii() for word in words)
    return other > english
