"""The embedded model: llama.cpp on this machine, with no key and no account."""

from .files import fetch
from .route import local_route

__all__ = ["fetch", "local_route"]
