"""Whose certificates are trusted, and why one was not. Downloads and MCP servers share the explanation."""

from __future__ import annotations

import os
import re
import ssl
import sys
from collections.abc import Iterator
from functools import lru_cache
from pathlib import Path

VARIABLES = ("SSL_CERT_FILE", "SSL_CERT_DIR")

# OpenSSL, macOS and Windows each have their own words.
_WRONG_NAME = re.compile(r"mismatch|not match", re.I)
_WRONG_TIME = re.compile(r"expired|not yet valid|validity period", re.I)


def context() -> ssl.SSLContext:
    return _context(tuple(map(os.environ.get, VARIABLES)))


def problem_in(error: BaseException) -> str | None:
    """If a certificate led to the error: what is wrong with it, and what to do."""
    refusals = [cause for cause in causes(error) if isinstance(cause, ssl.SSLCertVerificationError)]
    if not refusals:
        return None
    reason = getattr(refusals[-1], "verify_message", "no reason given").rstrip(".")
    file = os.environ.get("SSL_CERT_FILE")
    if _WRONG_NAME.search(reason):
        advice = "It is for another host, so use the name that it was issued for"
    elif _WRONG_TIME.search(reason):
        advice = "Check this machine's clock, or tell the server's owner"
    elif file and not Path(file).is_file():
        advice = f"SSL_CERT_FILE names {file}, which is no file"
    else:
        advice = "If it is your company's, add its authority to the system's certificates, or to SSL_CERT_FILE"
    return f"its TLS certificate could not be verified ({reason}). {advice}"


def causes(error: BaseException | None) -> Iterator[BaseException]:
    """The error and those that led to it."""
    for _ in range(20):
        if error is None:
            return
        yield error
        error = error.__cause__ or error.__context__ or getattr(error, "original_exception", None)


@lru_cache(maxsize=4)
def _context(variables: tuple[str | None, ...]) -> ssl.SSLContext:
    # On Linux OpenSSL reads the system's store itself, and truststore would load it again for every connection.
    if sys.platform in ("darwin", "win32") and not any(variables):
        import truststore

        return truststore.SSLContext(ssl.PROTOCOL_TLS_CLIENT)
    import certifi

    trusting = ssl.create_default_context()
    if not variables[0]:  # a slim container has no authorities of its own
        trusting.load_verify_locations(certifi.where())
    return trusting
