import shutil
from pathlib import Path

import pytest

from autoswarm_nb.core.base.usage import Usage
from autoswarm_nb.core.models.protocol import Reply
from autoswarm_nb.core.models.wrappers import reply_files
from autoswarm_nb.core.models.wrappers.cache import Store

SAMPLE = Path(__file__).parents[2] / "samples" / "cache-packed-1"


def keep(store, key, text):
    store.write(key, Reply(text, "", (), "stop", Usage(1, 20, 5)), model="openai/mock", place="0")


@pytest.fixture
def crowded(tmp_path, monkeypatch):
    monkeypatch.setattr(reply_files, "MOST_SINGLE_FILES", 5)
    monkeypatch.setattr(reply_files, "_WRITES_BETWEEN_COUNTS", 1)
    monkeypatch.setattr(reply_files, "_PACKED_FILES", 2)
    store = Store(tmp_path)
    for number in range(40):
        keep(store, f"key{number}", f"Reply\nkey1 {number}")
    return store


def test_a_crowded_cache_stops_adding_files_and_replays_old_and_new(crowded):
    assert len(list(crowded.directory.rglob("*.*"))) == 5 + 2
    assert [crowded.read(f"key{n}").text for n in range(40)] == [f"Reply\nkey1 {n}" for n in range(40)]


@pytest.mark.parametrize("key", ["key0", "key30"])
def test_an_entry_can_be_replaced_and_discarded_wherever_it_is(crowded, key):
    keep(crowded, key, "Newer")
    assert crowded.read(key).text == "Newer"
    crowded.discard(key)
    assert crowded.read(key) is None


def test_a_line_that_was_cut_short_costs_only_its_own_reply(crowded):
    file = reply_files._packed_file(crowded.directory, "key39")
    file.write_bytes(file.read_bytes()[:-9])
    for number in range(40, 50):
        keep(crowded, f"key{number}", "Later")
    assert [number for number in range(50) if crowded.read(f"key{number}") is None] == [39]


def test_packed_1_replays(tmp_path):
    shutil.copytree(SAMPLE, tmp_path / "cache")
    assert Store(tmp_path / "cache").read("0123456789abcdef0123456789abcdef").text == "Zürich\nBern"
