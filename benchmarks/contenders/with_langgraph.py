from functools import cache
from itertools import pairwise

from langchain_openai import ChatOpenAI
from langgraph.graph import END, START, MessagesState, StateGraph

from . import KEY, MODEL, TASK, role
from .bare import run


@cache
def _model(url):
    return ChatOpenAI(model=MODEL, base_url=url, api_key=KEY)


def _runner(url, n, edges):
    model, graph = _model(url), StateGraph(MessagesState)
    for number in range(n):

        async def node(state, number=number):
            return {"messages": [await model.ainvoke([("system", role(number)), *state["messages"]])]}

        graph.add_node(str(number), node)
    for edge in edges:
        graph.add_edge(*edge)
    compiled = graph.compile()
    return lambda: run(compiled.ainvoke({"messages": [("user", TASK)]}))


def chain(url, n):
    return _runner(url, n, pairwise([START, *map(str, range(n)), END]))


def fan(url, n):
    return _runner(url, n, [edge for name in map(str, range(n)) for edge in ((START, name), (name, END))])
