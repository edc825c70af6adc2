from functools import cache

from agents import Agent, OpenAIChatCompletionsModel, Runner
from openai import AsyncOpenAI

from . import KEY, MODEL, bare, role


@cache
def _call(url, n):
    model = OpenAIChatCompletionsModel(MODEL, AsyncOpenAI(base_url=url, api_key=KEY))
    agents = {role(number): Agent(f"agent-{number}", instructions=role(number), model=model) for number in range(n)}

    async def call(messages):
        return (await Runner.run(agents[messages[0]["content"]], messages[1]["content"])).final_output

    return call


def chain(url, n):
    return bare.chain_of(_call(url, n), n)


def fan(url, n):
    return bare.fan_of(_call(url, n), n)
