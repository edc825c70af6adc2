from functools import cache, partial

import aiohttp

from . import KEY, MODEL, bare


@cache
def session():
    return aiohttp.ClientSession(connector=aiohttp.TCPConnector(limit=0), headers={"Authorization": f"Bearer {KEY}"})


async def call(url, messages):
    async with session().post(f"{url}/chat/completions", json={"model": MODEL, "messages": messages}) as response:
        return (await response.json())["choices"][0]["message"]["content"]


def chain(url, n):
    return bare.chain_of(partial(call, url), n)


def fan(url, n):
    return bare.fan_of(partial(call, url), n)
