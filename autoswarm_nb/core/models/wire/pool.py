"""The connections that both routes use: one lasting pool, verified TLS and the user's proxy."""

from __future__ import annotations

import asyncio
import os
from collections.abc import Mapping
from contextlib import AbstractAsyncContextManager
from functools import lru_cache
from typing import TYPE_CHECKING
from urllib.parse import urlsplit

from ...base import loop
from ..protocol import ModelFault
from . import certificates, faults

if TYPE_CHECKING:
    import aiohttp

_CONNECT_SECONDS = 20
_PROXY_VARIABLES = [spell(f"{kind}_proxy") for kind in ("http", "https", "all", "no") for spell in (str, str.upper)]
_NAMING_A_PROXY = {
    scheme: [name for name in _PROXY_VARIABLES if name.lower() in (f"{scheme}_proxy", "all_proxy")]
    for scheme in ("http", "https")
}

_sessions: dict[object, aiohttp.ClientSession] = {}


def session(*middlewares: aiohttp.ClientMiddlewareType) -> aiohttp.ClientSession:
    """The running loop's HTTP session. It has no cap on connections: a run's `max_concurrency` is the only one."""
    key = (asyncio.get_running_loop(), middlewares)
    if key not in _sessions:
        import aiohttp

        _sessions[key] = aiohttp.ClientSession(
            connector=aiohttp.TCPConnector(limit=0),
            cookie_jar=aiohttp.DummyCookieJar(),
            timeout=aiohttp.ClientTimeout(sock_connect=_CONNECT_SECONDS),
            middlewares=middlewares,
        )
        loop.on_exit(_sessions[key].close)
    return _sessions[key]


def network_settings() -> tuple[str | None, ...]:
    """The proxy and certificate variables, as a key for whatever is derived from them, so that changes take effect."""
    return tuple(map(os.environ.get, (*_PROXY_VARIABLES, *certificates.VARIABLES)))


def post(
    url: str, body: bytes, headers: Mapping[str, str], *, use_proxy: bool
) -> AbstractAsyncContextManager[aiohttp.ClientResponse]:
    """Send a POST request. It follows no redirect, which would carry the key elsewhere."""
    scheme = url.partition(":")[0].lower()
    # Looking up a variable that is not set is slow enough to show, so the rest are read only if these are.
    may_have_changed = any(map(os.environ.get, _NAMING_A_PROXY.get(scheme, ())))
    proxy = proxy_for(url, network_settings() if may_have_changed else ()) if use_proxy else None
    if fault := fault_of_proxy(proxy):
        raise fault
    tls = certificates.context() if scheme == "https" else True
    return session().post(url, data=body, headers=headers, allow_redirects=False, proxy=proxy, ssl=tls)


def fault_of_proxy(proxy: str | None) -> ModelFault | None:
    """aiohttp would speak HTTP to a SOCKS proxy, and report only that the connection was lost."""
    if not (proxy and proxy.lower().startswith("socks")):
        return None
    advice = "Set HTTPS_PROXY and HTTP_PROXY to an http:// proxy, or name the server in NO_PROXY."
    return ModelFault(f"the proxy is a SOCKS proxy, and only HTTP proxies can be used. {advice}", systemic=True)


def explain(error: BaseException, endpoint: str, timeout: float) -> ModelFault:
    """The fault for an error of aiohttp's. Their texts can quote the request's address and headers, so none is used."""
    import aiohttp

    match error:
        case aiohttp.ClientConnectorCertificateError():
            return ModelFault(f"could not connect to {endpoint}: {certificates.problem_in(error)}.", systemic=True)
        case aiohttp.ConnectionTimeoutError():
            return faults.unreachable(endpoint, "it did not answer")
        case TimeoutError():
            return faults.silence(timeout)
        case aiohttp.ClientProxyConnectionError():
            return faults.unreachable(endpoint, "the proxy did not answer")
        case aiohttp.ClientHttpProxyError():
            return faults.unreachable(endpoint, f"the proxy answered HTTP {error.status}")
        case aiohttp.ClientConnectorDNSError():
            return faults.unreachable(endpoint, "its name is unknown")
        case aiohttp.ClientSSLError():
            return faults.unreachable(endpoint, "it does not speak TLS")
        case aiohttp.ClientConnectorError():
            return faults.unreachable(endpoint, os.strerror(error.errno) if error.errno else "no connection")
        case aiohttp.InvalidURL() | aiohttp.NonHttpUrlClientError():
            return ModelFault(f"{endpoint} or its proxy is not a valid address. Correct it.", systemic=True)
    return faults.ended_early()


@lru_cache(maxsize=64)
def proxy_for(url: str, _settings: tuple[str | None, ...]) -> str | None:
    """The proxy for an address, if any. It is cached, since aiohttp's look-up takes a thread for every request."""
    from urllib.request import getproxies, proxy_bypass

    parts = urlsplit(url)
    proxies = getproxies()
    proxy = proxies.get(parts.scheme) or proxies.get("all")
    if not proxy or proxy_bypass(parts.netloc.rpartition("@")[2]):
        return None
    return proxy if "://" in proxy else f"http://{proxy}"
