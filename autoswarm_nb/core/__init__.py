"""The public names, which `autoswarm_nb` also exports. Nothing in this package imports notebook code."""

from .api.builder import AutoSwarmBuilder
from .api.errors import BudgetExceeded, DesignError, ModelError, SwarmError
from .api.router import SwarmRouter, SwarmRouterConfigError, SwarmRouterRunError
from .api.shares import shares
from .api.team import Agent, Run, Team
from .architectures.registry import register_architecture
from .config.budget import Budget
from .data.given import Data
from .design.request import BOSS_SYSTEM_PROMPT
from .formats.specs import AgentSpec, SwarmRouterConfig, SwarmType
from .tools.declared import tool
from .tools.mcp.server import MCPServer
from .tools.python import Python

__all__ = [
    "BOSS_SYSTEM_PROMPT",
    "Agent",
    "AgentSpec",
    "AutoSwarmBuilder",
    "Budget",
    "BudgetExceeded",
    "Data",
    "DesignError",
    "MCPServer",
    "ModelError",
    "Python",
    "Run",
    "SwarmError",
    "SwarmRouter",
    "SwarmRouterConfig",
    "SwarmRouterConfigError",
    "SwarmRouterRunError",
    "SwarmType",
    "Team",
    "register_architecture",
    "shares",
    "tool",
]
