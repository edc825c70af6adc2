import os

from swarms import Agent, AutoSwarmBuilder, ConcurrentWorkflow, SequentialWorkflow

from . import KEY, MODEL, TASK, role


def _agents(url, n):
    os.environ.update(OPENAI_API_BASE=url, OPENAI_API_KEY=KEY)
    return [
        Agent(agent_name=f"agent-{number}", system_prompt=role(number), model_name=MODEL, max_loops=1, print_on=False)
        for number in range(n)
    ]


def chain(url, n):
    workflow = SequentialWorkflow(agents=_agents(url, n), max_loops=1)
    return lambda: workflow.run(TASK)


def fan(url, n):
    workflow = ConcurrentWorkflow(agents=_agents(url, n))
    return lambda: workflow.run(TASK)


def designs(url, n):
    builder = AutoSwarmBuilder(
        model_name=MODEL,
        swarm_type="return-swarm-router-config",
        additional_llm_args={"api_base": url, "api_key": KEY},
    )
    return lambda: builder.batch_run([f"{TASK} {number}" for number in range(n)])
