"""The jobs with no framework, given a function that makes one call."""

import asyncio

from . import TASK, role

run = asyncio.Runner().run


def chain_of(call, n):
    async def once():
        text = TASK
        for number in range(n):
            text += "\n" + await call(_messages(number, text))

    return lambda: run(once())


def fan_of(call, n):
    async def once():
        await asyncio.gather(*(call(_messages(number, TASK)) for number in range(n)))

    return lambda: run(once())


def _messages(number, text):
    return [{"role": "system", "content": role(number)}, {"role": "user", "content": text}]
