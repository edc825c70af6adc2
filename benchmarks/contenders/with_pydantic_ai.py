from functools import cache

from pydantic_ai import Agent
from pydantic_ai.models.openai import OpenAIChatModel
from pydantic_ai.providers.openai import OpenAIProvider

from . import KEY, MODEL, bare, role


@cache
def _call(url, n):
    model = OpenAIChatModel(MODEL, provider=OpenAIProvider(base_url=url, api_key=KEY))
    agents = {role(number): Agent(model, instructions=role(number)) for number in range(n)}

    async def call(messages):
        return (await agents[messages[0]["content"]].run(messages[1]["content"])).output

    return call


def chain(url, n):
    return bare.chain_of(_call(url, n), n)


def fan(url, n):
    return bare.fan_of(_call(url, n), n)
