import asyncio
from functools import cache

from autogen_agentchat.agents import AssistantAgent
from autogen_agentchat.teams import RoundRobinGroupChat
from autogen_ext.models.openai import OpenAIChatCompletionClient

from . import KEY, MODEL, TASK, role
from .bare import run


@cache
def _client(url):
    return OpenAIChatCompletionClient(model=MODEL, base_url=url, api_key=KEY)


def _agents(url, n):
    return [AssistantAgent(f"agent_{number}", _client(url), system_message=role(number)) for number in range(n)]


def chain(url, n):
    team = RoundRobinGroupChat(_agents(url, n), max_turns=n)

    async def once():
        await team.run(task=TASK)
        await team.reset()

    return lambda: run(once())


def fan(url, n):
    agents = _agents(url, n)

    async def once():
        await asyncio.gather(*(agent.run(task=TASK) for agent in agents))
        await asyncio.gather(*(agent.model_context.clear() for agent in agents))

    return lambda: run(once())
