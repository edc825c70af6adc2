import pytest

from autoswarm_nb import Agent, Team
from autoswarm_nb.core.data.documents import PageRef
from autoswarm_nb.core.data.nearness import vectors
from autoswarm_nb.core.data.search import PageIndex
from autoswarm_nb.testing import CallTool, FakeModel
from tests.core.data.helpers import pdf

FILLER = "The parties agree to act in good faith and to keep records of their work.\n" * 30
SAID = {
    "보증금": "임차인은 보증금을 지급한다.",
    "보증금은": "임차인은 보증금을 지급한다.",
    "залог": "Размер залога указан ниже.",
    "арендой": "Срок аренды истёк.",
    "押金": "承租人应支付押金两千元。",
    "敷金": "賃借人は敷金を支払う。",
    "มัดจำ": "ผู้เช่าต้องจ่ายเงินมัดจำ",
    "किराया": "किराए और किरायों की सूची",
    "إيجار": "يدفع المستأجر وَالإِيجَار شهريا",
    "פיקדון": "השוכר ישלם את הפיקדון",
    "Kaution": "Die Mietkaution ist fällig.",
    "kira": "Aylık kirası bellidir.",  # noqa: RUF001
    "deliveries": "Late delivery costs extra.",
}


def pages_found(texts, query):
    index = PageIndex({PageRef("a.pdf", "p.", number): text for number, text in enumerate(texts, 1)})
    return [(ref.number, passage) for ref, passage in index.search(query, 8, 400).passages]


@pytest.mark.parametrize("query", SAID)
def test_a_word_is_found_in_another_form_in_any_script(query):
    texts = [f"{FILLER}{text}\n{FILLER}" for text in dict.fromkeys(SAID.values())]
    (number, passage), *others = pages_found(texts, query)
    assert SAID[query] in texts[number - 1]
    assert SAID[query] in passage
    assert not others


def test_the_very_word_comes_before_its_other_forms_and_a_number_has_none():
    assert [number for number, _ in pages_found(["rental", "rent", "parent"], "rent")] == [2, 1]
    assert [number for number, _ in pages_found(["1200", "120"], "120")] == [2]
    assert pages_found(["", "…"], "rent") == pages_found(["rent"], " ") == []


def test_the_meaning_is_asked_only_when_the_words_do_not_settle_it(meaning):
    texts = [FILLER, FILLER + "Parcel parcel parcel. " * 30 + FILLER]
    assert pages_found(texts, "parcels")[0][0] == 2
    assert not meaning.texts
    ((number, passage),) = pages_found(texts, "shipment")
    assert number == 2
    assert "Parcel parcel" in passage


def searched(path, query, **settings):
    script = iter([CallTool("search_documents", {"query": query}), "Done."])
    with FakeModel(lambda request: next(script)):
        run = Team([Agent("Reader")], **settings).run("Where is it?", context={"terms": path})
    return run.steps[0].tool_calls[0].result


def test_a_search_by_meaning_gives_the_same_from_the_cache_with_no_model(meaning, saved, tmp_path, monkeypatch):
    path = saved(pdf(*[FILLER] * 60, "Parcel."), "terms.pdf")
    assert searched(path, "shipment", cache=tmp_path / "replies") == "[terms.pdf, p. 61]\nParcel."
    monkeypatch.setattr(vectors, "_make", None)
    assert searched(path, "shipment", cache=tmp_path / "replies") == "[terms.pdf, p. 61]\nParcel."


def test_a_search_says_when_it_had_only_the_words(saved):
    path = saved(pdf(*[FILLER] * 60, "Parcel."), "terms.pdf")
    assert searched(path, "lost parcel").startswith("(Only the words were matched")


@pytest.mark.slow
def test_the_real_model_finds_a_passage_that_shares_no_word(real_meaning):
    texts = ["Dogs and cats are forbidden on these premises.", "Payment falls due monthly.", "Heating is included."]
    assert pages_found(texts, "pets allowed?")[0][0] == 1
