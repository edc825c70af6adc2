import gc
import os
import signal

import pytest

from autoswarm_nb.core.models import routes
from autoswarm_nb.core.models.endpoints import states
from autoswarm_nb.core.models.wrappers import retry
from tests.support.scripts import obliging
from tests.support.server import MockServer

# A shell's background jobs, as in many CI systems, start with Ctrl-C ignored and pass that on to their children.
signal.signal(signal.SIGINT, signal.default_int_handler)
# With litellm and the providers' SDKs loaded, a full collection takes about a second.
gc.set_threshold(50_000)


@pytest.fixture(autouse=True)
def clean_environment(monkeypatch, tmp_path):
    """No test can reach a developer's keys, settings or cached replies, or what another test taught the routes."""
    for name in list(os.environ):
        if name.endswith(("_API_KEY", "_API_BASE", "_BASE_URL", "_CUSTOM_HEADERS")) or name in (
            "AUTOSWARM_MODEL",
            "AUTOSWARM_REPLAY_ONLY",
        ):
            monkeypatch.delenv(name)
    monkeypatch.setenv("AUTOSWARM_CACHE_DIR", str(tmp_path / "replies"))
    monkeypatch.setenv("AUTOSWARM_EMBEDDINGS", "off")
    # A later server may get the port of an earlier one.
    states.clear()
    monkeypatch.setattr(routes, "_remembered", {})


@pytest.fixture
def meaning(monkeypatch):
    """Embeddings with no download, from a stand-in that knows a few synonyms. It lists the texts that it was given."""
    from tests.support.encoder import stand_in

    return stand_in(monkeypatch)


@pytest.fixture
def real_meaning(monkeypatch):
    """The real embedding models, for tests that are marked slow."""
    monkeypatch.delenv("AUTOSWARM_EMBEDDINGS")
    monkeypatch.setattr("autoswarm_nb.core.teams.lookups._kept", {})
    monkeypatch.setattr("autoswarm_nb.core.data.nearness.vectors._remembered", {})


@pytest.fixture
def quick_retries(monkeypatch):
    monkeypatch.setattr(retry, "BACKOFF_SECONDS", 0.001)


@pytest.fixture
def server():
    """A loopback model that goes along with anything. Set `server.reply` for something else."""
    with MockServer(obliging) as running:
        yield running
