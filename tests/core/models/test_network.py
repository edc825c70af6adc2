import asyncio
import datetime
import itertools
import json
import os
import socketserver
import ssl
import subprocess
import sys
import threading
from types import SimpleNamespace

import certifi
import pytest
import trustme
import truststore

from autoswarm_nb.core import Agent, MCPServer, SwarmError, Team
from autoswarm_nb.core.models.protocol import ModelFault
from autoswarm_nb.core.models.wire import certificates
from autoswarm_nb.core.models.wire.direct import DirectModel
from autoswarm_nb.core.models.wire.litellm import LitellmModel
from tests.core.models.calls import SERVERS, ask, request, run, stack
from tests.support.server import KEY, MockServer, Say

timeouts = itertools.count(1000)


def ask_afresh(server):
    """litellm keeps a client, with its proxy and certificates, for each address and timeout, and ports come round."""
    return ask(server, timeout=next(timeouts))


def test_proxy_variables_are_honoured(serve, monkeypatch):
    # A plain HTTP proxy gets the same request as the server would, so a second mock can play it.
    with serve(lambda _: "server") as server, serve(lambda _: "proxy") as proxy:
        monkeypatch.setenv("HTTP_PROXY", f"http://127.0.0.1:{proxy.port}")
        assert ask_afresh(server).text == "proxy"
    assert proxy.requests[0].headers["Host"] == f"127.0.0.1:{server.port}"


def test_no_proxy_is_honoured(serve, monkeypatch):
    with serve(lambda _: "server") as server, serve(lambda _: "proxy") as proxy:
        monkeypatch.setenv("HTTP_PROXY", f"http://127.0.0.1:{proxy.port}")
        monkeypatch.setenv("NO_PROXY", "127.0.0.1")
        assert ask_afresh(server).text == "server"


@pytest.mark.parametrize("kind", [DirectModel, LitellmModel])
def test_the_embedded_models_client_uses_no_proxy(kind, monkeypatch, on_text):
    with MockServer(lambda _: "server") as server, MockServer(lambda _: "proxy") as proxy:
        monkeypatch.setenv("HTTP_PROXY", f"http://127.0.0.1:{proxy.port}")
        model = kind(model="openai/local", **server.args, args={"min_p": 0.1}, use_proxy=False)
        assert run(model.complete(request(), on_text)).text == "server"
    assert server.requests[0].body["min_p"] == 0.1


@pytest.fixture
def authority():
    return trustme.CA()


@pytest.fixture
def tls(authority):
    context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    authority.issue_cert("127.0.0.1").configure_cert(context)
    return context


def test_an_unknown_certificate_is_refused(serve, tls):
    with serve(tls=tls) as server, pytest.raises(ModelFault, match="SSL_CERT_FILE") as caught:
        ask_afresh(server)
    assert (server.requests, caught.value.transient) == ([], False)


def test_ones_own_authority_can_be_trusted(serve, tls, authority, monkeypatch):
    with serve(tls=tls) as server, authority.cert_pem.tempfile() as path:
        monkeypatch.setenv("SSL_CERT_FILE", path)
        assert ask_afresh(server).text == "ok"


def test_a_python_without_authorities_of_its_own_trusts_certifis(tls, authority, monkeypatch):
    monkeypatch.delenv("SSL_CERT_FILE", raising=False)
    monkeypatch.setattr(certificates, "_context", certificates._context.__wrapped__)
    with MockServer(tls=tls) as server, authority.cert_pem.tempfile() as path:
        monkeypatch.setattr(certifi, "where", lambda: path)
        assert ask(server).text == "ok"


class Azure(MockServer):
    model = "azure/prod-chat"
    paths = r".*/chat/completions"


@pytest.mark.parametrize("kind", [SERVERS["direct"], SERVERS["litellm"], SERVERS["anthropic by litellm"], Azure])
def test_the_systems_authorities_are_trusted(kind, tls, authority, monkeypatch):
    monkeypatch.delenv("SSL_CERT_FILE", raising=False)
    monkeypatch.setenv("SSL_CERT_DIR", f"unused-{next(timeouts)}")  # so that no earlier context is reused
    monkeypatch.setattr(ssl.SSLContext, "set_default_verify_paths", lambda context: authority.configure_trust(context))
    with kind(tls=tls) as server:
        assert ask_afresh(server).text == "ok"


@pytest.mark.parametrize("platform", ["darwin", "win32"])
def test_macos_and_windows_verify_certificates_themselves_unless_a_file_is_named(platform, monkeypatch):
    monkeypatch.setattr(certificates, "sys", SimpleNamespace(platform=platform))
    make = certificates._context.__wrapped__
    assert type(make((None, None))) is truststore.SSLContext
    assert type(make((certifi.where(), None))) is ssl.SSLContext


@pytest.mark.parametrize(
    ("name", "options", "cause"),
    [
        ("other.example", {}, "mismatch.*for another host"),
        ("127.0.0.1", {"not_after": datetime.datetime(2020, 1, 1)}, "has expired.*clock"),
    ],
)
def test_a_refused_certificate_is_explained(serve_openai, name, options, cause, authority, monkeypatch):
    tls = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    authority.issue_cert(name, **options).configure_cert(tls)
    with serve_openai(tls=tls) as server, authority.cert_pem.tempfile() as path:
        monkeypatch.setenv("SSL_CERT_FILE", path)
        with pytest.raises(ModelFault, match=cause):
            ask_afresh(server)


def test_a_missing_file_of_authorities_is_named(tls, monkeypatch, tmp_path):
    monkeypatch.setenv("SSL_CERT_FILE", str(tmp_path / "company.pem"))
    with MockServer(tls=tls) as server, pytest.raises(ModelFault, match=r"company\.pem, which is no file"):
        ask(server)


def test_a_socks_proxy_is_named_as_the_cause_without_its_password(serve, monkeypatch):
    class HangsUp(socketserver.BaseRequestHandler):
        """As a SOCKS server does, when it is spoken to in HTTP."""

    with serve() as server, socketserver.TCPServer(("127.0.0.1", 0), HangsUp) as proxy:
        threading.Thread(target=proxy.serve_forever, args=(0.01,), daemon=True).start()
        monkeypatch.setenv("ALL_PROXY", f"socks5h://me:hunter22@127.0.0.1:{proxy.server_address[1]}")
        with pytest.raises(ModelFault, match="SOCKS") as caught:
            ask_afresh(server)
        proxy.shutdown()
    assert ("hunter22" in str(caught.value), caught.value.transient, server.requests) == (False, False, [])


def test_a_redirect_is_not_followed(serve, on_text):
    def moved(received):
        return Say(status=307, headers={"Location": f"http://127.0.0.1:{elsewhere.port}{received.path}"})

    with serve() as elsewhere, serve(moved) as server, pytest.raises(ModelFault, match="redirects"):
        ask(server, on_text=on_text)
    assert (len(server.requests), elsewhere.requests) == (1, [])


def test_connections_are_not_capped(serve):
    everyone = asyncio.Barrier(101)  # aiohttp's own cap is 100

    async def reply(received):
        await everyone.wait()
        return "ok"

    async def fan_out(model):
        return await asyncio.gather(*(model.complete(request()) for _ in range(everyone.parties)))

    with serve(reply) as server:
        run(fan_out(stack(server, timeout=60, max_retries=0)))
    assert server.peak == everyone.parties


WATCHED_CALLS = """
import gc, json, os, sys

gc.set_threshold(50_000)
contacted = set()

def watch(event, args):
    if event in ("socket.connect", "socket.getaddrinfo"):
        host, port = (args[1] if event == "socket.connect" else args)[:2]
        contacted.add(f"{host}:{port}")
        if host != "127.0.0.1":
            raise OSError("blocked by the test")

sys.addaudithook(watch)
from autoswarm_nb.core.base import loop
from autoswarm_nb.core.models import protocol, routes

schema = {"type": "object", "properties": {"a": {"type": "string"}}}
for name, args in json.loads(sys.argv[1]):
    for on_text in (None, len):
        request = protocol.Request([{"role": "user", "content": "Hello"}], 50, schema=schema)
        loop.wait(loop.submit(routes.resolve(name, args).model.complete(request, on_text)))
settings = [name for name in os.environ if name.startswith(("LITELLM", "FROM_DOTENV"))]
print(json.dumps([sorted(contacted), "litellm" in sys.modules, settings]))
"""


def watch_calls(calls, directory):
    (directory / ".env").write_text("FROM_DOTENV=1\n")
    environment = {name: value for name, value in os.environ.items() if not name.startswith("LITELLM")}
    command = [sys.executable, "-c", WATCHED_CALLS, json.dumps(calls)]
    done = subprocess.run(command, cwd=directory, env=environment, capture_output=True, text=True)
    assert (done.returncode, done.stderr) == (0, "")
    return json.loads(done.stdout)


def test_the_direct_route_contacts_its_endpoint_alone_and_never_loads_litellm(tmp_path):
    with MockServer() as chat, SERVERS["anthropic"]() as anthropic, SERVERS["responses"]() as responses:
        servers = (chat, anthropic, responses)
        calls = [(server.model, server.args) for server in servers] + [("gpt-5.4", chat.args), ("groq/x", chat.args)]
        assert watch_calls(calls, tmp_path) == [sorted(f"127.0.0.1:{server.port}" for server in servers), False, []]


def test_litellm_contacts_the_endpoints_alone_and_leaves_no_trace(tmp_path):
    with SERVERS["litellm"]() as openai, SERVERS["anthropic by litellm"]() as anthropic, SERVERS["gemini"]() as gemini:
        servers = (openai, anthropic, gemini)
        calls = [(server.model, server.args) for server in servers] + [("openai/llama-3-8b", openai.args)]
        assert watch_calls(calls, tmp_path) == [sorted(f"127.0.0.1:{server.port}" for server in servers), True, []]
    assert KEY in str(gemini.requests[0].headers)


def test_an_mcp_servers_certificate_is_explained_too(tls):
    with MockServer(tls=tls) as server:
        agent = Agent("A", model_name=server.model, llm_args=server.args, tools=[MCPServer(url=server.url)])
        with pytest.raises(SwarmError, match=r"MCP server.*local issuer.*system's certificates"):
            Team([agent]).run("x")
