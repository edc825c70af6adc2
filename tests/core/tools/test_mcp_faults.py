"""Servers that change, die or write what they should not."""

import os
import signal
import sys
from pathlib import Path

import pandas as pd
import psutil
import pytest

from autoswarm_nb.core import Agent, DesignError, MCPServer, SwarmError, Team
from autoswarm_nb.core.tools.mcp import serving, stdout
from tests.core.tools.helpers import calling, calls_of, eventually, team_of
from tests.core.tools.test_mcp import answer_of, is_gone


@pytest.fixture
def unruly(tmp_path, monkeypatch):
    monkeypatch.setattr(serving, "IDLE_SECONDS", 3)
    monkeypatch.setattr(serving, "PAUSE_SECONDS", 0)
    monkeypatch.setenv("AUTOSWARM_TOOL_SECONDS", "10")
    command = (sys.executable, "-S", Path(__file__).with_name("unruly_server.py"), tmp_path)
    return MCPServer(*command, env={"TOKEN": "hush-hush-1234"}, approve=False)


def events(folder):
    return (folder / "events").read_text(encoding="utf-8").splitlines()


def mapped(server, tool, rows, fatal, then):
    def arguments(request):
        row = request.messages[-1]["content"]
        return {"text": row, "then": then if row == fatal else ""}

    with calling((tool, arguments)):
        return team_of(server).map(rows, "{text}")


ROWS = [f"row {number}" for number in range(80)]


def test_each_run_lists_the_tools_again_and_a_map_does_so_once(unruly, tmp_path):
    pid = answer_of(unruly, ("read", {}))
    (tmp_path / "added.tool").touch()
    assert answer_of(unruly, ("added", {})) == pid
    mapped(unruly, "read", ROWS, None, "")
    assert events(tmp_path).count("listed") == 3


def test_an_added_tool_is_known_to_the_check_of_effects_and_to_a_file(unruly, tmp_path):
    answer_of(unruly, ("read", {}))
    (tmp_path / "added.tool").touch()
    with calling(), pytest.raises(DesignError, match="write and added have effects"):
        team_of(unruly).compare(pd.DataFrame({"text": ["a"], "label": ["b"]}), "{text}", expected="label")

    def later():
        """Stands for the tool that the server is about to get."""

    Team([Agent("A", tools=[later])]).save(tmp_path / "team.json")
    (tmp_path / "later.tool").touch()
    with calling(("later", {"text": "found"})):
        assert Team.load(tmp_path / "team.json", tools=[unruly]).run("x").answer == "found"


def test_a_recorded_effect_stays_done_when_the_list_grows_or_cannot_be_had(unruly, tmp_path):
    statuses = []
    for change in ("nothing", "added.tool", "cannot list"):
        (tmp_path / change).touch()
        with calling(("write", {"text": "once"})):
            statuses += [call.status for call in calls_of(team_of(unruly, cache=tmp_path / "cache").run("x"))]
    assert (statuses, events(tmp_path).count("write once")) == (["ran", "replayed", "replayed"], 1)


def test_a_death_in_a_map_costs_no_row_that_only_reads(unruly):
    assert list(mapped(unruly, "read", ROWS, "row 5", "die once")["answer"]) == ROWS


def test_a_row_that_always_kills_the_server_fails_alone(unruly, tmp_path):
    with pytest.warns(RuntimeWarning, match="broke off"):
        frame = mapped(unruly, "read", ROWS, "row 5", "die")
    assert list(frame.index[frame["error"].notna()]) == [5]
    assert events(tmp_path).count("read row 5") <= serving.MOST_TRIES


def test_a_call_that_writes_is_never_sent_twice(unruly, tmp_path):
    with pytest.warns(RuntimeWarning, match="may or may not"):
        frame = mapped(unruly, "write", ROWS, "row 5", "die once")
    writes = [event for event in events(tmp_path) if event.startswith("write")]
    assert len(writes) == len(set(writes))
    assert "may or may not" in frame["error"][5]


@pytest.mark.parametrize(("approve", "then"), [(lambda call: True, "die once"), (False, "die once, and write")])
def test_nor_is_one_whose_mark_is_not_trusted_or_is_gone_after_the_restart(unruly, tmp_path, approve, then):
    unruly.approve = approve
    with pytest.raises(SwarmError, match="broke off" if approve else "no longer marks read as read-only"):
        answer_of(unruly, ("read", {"text": "this", "then": then}))
    assert events(tmp_path).count("read this") == 1


@pytest.mark.skipif(os.name != "posix", reason="needs signals")
def test_a_server_that_died_between_two_calls_is_started_for_the_second(unruly):
    def after_killing_it(request):
        os.kill(pid := int(request.messages[-1]["content"]), signal.SIGKILL)
        eventually(lambda: not psutil.pid_exists(pid))
        return {"text": "written"}

    assert answer_of(unruly, ("read", {}), ("write", after_killing_it)).endswith(" | written")


def test_what_it_prints_gives_one_note_and_hides_no_reply(unruly, caplog):
    long = "größe " * 40_000  # so that a character is split between two reads of the pipe
    with pytest.warns(UserWarning, match=r"printed 'token \[hidden\]'.*stderr") as caught:
        answers = [answer_of(unruly, ("read", {"text": text, "then": "print"})) for text in ("größe", long)]
    assert (answers[0], answers[1][:20_000], len(caught)) == ("größe", long[:20_000], 1)
    assert not [record for record in caplog.records if record.exc_info]


def test_output_with_no_newline_is_capped(unruly, monkeypatch):
    monkeypatch.setattr(stdout, "LONGEST_MESSAGE", 1_000_000)
    pid = int(answer_of(unruly, ("read", {})))
    with pytest.raises(SwarmError, match="over 1 MB with no newline"):
        answer_of(unruly, ("read", {"then": "flood"}))
    eventually(lambda: is_gone(pid))
    with pytest.raises(SwarmError, match="over 1 MB with no newline"):
        answer_of(MCPServer(sys.executable, "-S", "-c", "while True: print('x' * 65_536, end='')"))
