"""Ready-made agents, designs and replies for the loopback server."""

import re

from autoswarm_nb import core


def design(*names, swarm_type="SequentialWorkflow", **fields):
    """A boss's reply."""
    agents = [
        {"agent_name": name, "description": f"Does the {name} work", "system_prompt": f"You are {name}."}
        for name in names or ("Researcher", "Writer")
    ]
    return {"name": "Desk", "description": "A small desk", "agents": agents, "swarm_type": swarm_type, **fields}


def agents(server, *names, kind=core.Agent, **settings):
    settings = {"model_name": server.model, "llm_args": server.args, **settings}
    return [kind(agent_name=name, system_prompt=f"You are {name}.", **settings) for name in names]


def builder(server, kind=core.AutoSwarmBuilder, **settings):
    return kind(**{"model_name": server.model, "additional_llm_args": server.args, **settings})


def is_boss(request):
    return request.schema_name in ("Design", "Roster")


def speaker(request):
    """The name of a roster agent made by `agents` or `design`, or "helper"."""
    found = re.match(r"You are (.+?)\.(\n|$)", request.system)
    return found[1] if found else "helper"


def example(schema, root=None):
    """The simplest JSON that fits a schema."""
    root = root or schema
    if "$ref" in schema:
        return example(root["$defs"][schema["$ref"].rpartition("/")[2]], root)
    if "const" in schema or "enum" in schema:
        return schema["enum"][0] if "enum" in schema else schema["const"]
    if "anyOf" in schema:
        return example(schema["anyOf"][0], root)
    if schema["type"] == "object":
        return {name: example(part, root) for name, part in schema.get("properties", {}).items()}
    if schema["type"] == "array":
        return [] if schema["items"].get("type") == "integer" else [example(schema["items"], root)]
    if schema.get("format") == "date":
        return "2020-05-15"
    return {"string": "text", "integer": 7, "number": 0.5, "boolean": False, "null": None}[schema["type"]]


def obliging(request):
    """Designs a two-agent chain, fills in any other schema, and otherwise says who is speaking."""
    if is_boss(request):
        return design()
    return example(request.schema) if request.schema else f"{speaker(request)} says so"


def boss_says(*replies):
    """The boss gives these replies in turn, and then repeats the last. Everyone else obliges."""
    left = list(replies)
    return lambda request: (left.pop(0) if len(left) > 1 else left[0]) if is_boss(request) else obliging(request)
