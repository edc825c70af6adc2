"""The core classes, with displays. Nothing here loads IPython or the views until a notebook asks for them."""

from __future__ import annotations

from typing import Any

from .. import core


class Displayed:
    def _repr_mimebundle_(self, include: Any = None, exclude: Any = None) -> dict[str, str]:
        from .views import bundle

        return bundle(self)


class Agent(Displayed, core.Agent):
    __doc__ = core.Agent.__doc__


class Run(Displayed, core.Run):
    __doc__ = core.Run.__doc__


class Team(Displayed, core.Team):
    __doc__ = core.Team.__doc__
    _agent_type = Agent
    _run_type = Run


class AutoSwarmBuilder(Displayed, core.AutoSwarmBuilder):
    __doc__ = core.AutoSwarmBuilder.__doc__
    _team_type = Team
