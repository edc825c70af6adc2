"""The order in which the wrappers go round a model."""

from __future__ import annotations

from ..protocol import Model, Route
from .adapting import Adapting
from .cache import Cached, Store
from .retry import Retrying


def model_stack(route: Route, store: Store | None, sender: Model | None = None) -> Cached:
    """`sender` makes each single request. A run puts its meter there, so that retries are counted too."""
    return Cached(Retrying(Adapting(sender or route.model, route), route), route, store)
