"""Describe a task; a boss model designs a team of agents and runs it.

The names here are those of `autoswarm_nb.core`, and `review`, loaded on first use. Using one installs the notebook's
front end.
"""

from __future__ import annotations

import importlib
from typing import TYPE_CHECKING, Any

from loguru import logger

logger.disable(__name__)

if TYPE_CHECKING:
    from IPython.core.interactiveshell import InteractiveShell

    from .core import *  # noqa: F403
    from .notebook.review import review as review
else:

    def __getattr__(name: str) -> Any:
        core = importlib.import_module(".core", __name__)
        names = [*core.__all__, "review"]
        if name == "__all__":
            return names
        if name not in names:
            raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
        importlib.import_module(".notebook.frontend", __name__)
        return getattr(importlib.import_module(".notebook.review", __name__) if name == "review" else core, name)

    def __dir__() -> list[str]:
        return __getattr__("__all__")


def load_ipython_extension(shell: InteractiveShell) -> None:
    from .notebook.magic.extension import load

    load(shell)
