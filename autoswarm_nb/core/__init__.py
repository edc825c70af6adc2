"""The library, with no knowledge of notebooks."""

from .agent import Agent
from .architectures.registry import register_architecture
from .boss_request import BOSS_SYSTEM_PROMPT
from .budget import Budget
from .builder import AutoSwarmBuilder
from .errors import BudgetExceeded, DesignError, ModelError, SwarmError
from .router import SwarmRouter
from .run import Run
from .specs import AgentSpec, SwarmRouterConfig, SwarmType
from .team import Team

__all__ = [
    "BOSS_SYSTEM_PROMPT",
    "Agent",
    "AgentSpec",
    "AutoSwarmBuilder",
    "Budget",
    "BudgetExceeded",
    "DesignError",
    "ModelError",
    "Run",
    "SwarmError",
    "SwarmRouter",
    "SwarmRouterConfig",
    "SwarmType",
    "Team",
    "register_architecture",
]
