import os

from autoswarm_nb import Agent, AutoSwarmBuilder, Team

from . import KEY, MODEL, TASK, role


def _model(url):
    """The name and the LLM arguments. A hosted model is given as people give it: by its name and the environment."""
    route = os.environ.get("OUR_ROUTE", "own server")
    if route == "own server":
        return f"openai/{MODEL}", {"api_base": url, "api_key": KEY}
    os.environ.update(OPENAI_BASE_URL=url, OPENAI_API_KEY=KEY)
    return (MODEL, {"transport": "litellm"}) if route == "litellm" else (route, {})


def team(url, n, architecture="SequentialWorkflow", **settings):
    name, args = _model(url)
    agents = [
        Agent(f"agent-{number}", system_prompt=role(number), model_name=name, llm_args=args) for number in range(n)
    ]
    return Team(agents, architecture, **settings)


def chain(url, n):
    made = team(url, n)
    return lambda: made.run(TASK)


def fan(url, n):
    made = team(url, n, "ConcurrentWorkflow", max_concurrency=n)
    return lambda: made.run(TASK)


def designs(url, n):
    name, args = _model(url)
    builder = AutoSwarmBuilder(model_name=name, swarm_type="return-swarm-router-config", additional_llm_args=args)
    return lambda: builder.batch_run([f"{TASK} {number}" for number in range(n)], concurrency=n)
