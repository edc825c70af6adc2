from functools import partial

import litellm

from . import KEY, MODEL, bare


async def call(url, messages):
    # The same request that our agents send.
    reply = await litellm.acompletion(
        model=f"openai/{MODEL}", messages=messages, api_base=url, api_key=KEY, max_tokens=8192, temperature=0.5
    )
    return reply.choices[0].message.content


def chain(url, n):
    return bare.chain_of(partial(call, url), n)


def fan(url, n):
    return bare.fan_of(partial(call, url), n)
