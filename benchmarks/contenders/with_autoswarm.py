import os

from autoswarm_nb import Agent, AutoSwarmBuilder, Team

from . import KEY, MODEL, TASK, role


def _args(url):
    transport = {"transport": "litellm"} if os.environ.get("THROUGH_LITELLM") else {}
    return {"api_base": url, "api_key": KEY, **transport}


def team(url, n, architecture="SequentialWorkflow", **settings):
    agents = [
        Agent(f"agent-{number}", system_prompt=role(number), model_name=f"openai/{MODEL}", llm_args=_args(url))
        for number in range(n)
    ]
    return Team(agents, architecture, **settings)


def chain(url, n):
    made = team(url, n)
    return lambda: made.run(TASK)


def fan(url, n):
    made = team(url, n, "ConcurrentWorkflow", max_concurrency=n)
    return lambda: made.run(TASK)


def designs(url, n):
    builder = AutoSwarmBuilder(
        model_name=f"openai/{MODEL}", swarm_type="return-swarm-router-config", additional_llm_args=_args(url)
    )
    return lambda: builder.batch_run([f"{TASK} {number}" for number in range(n)], concurrency=n)
