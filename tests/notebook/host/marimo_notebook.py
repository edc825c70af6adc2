"""A marimo notebook for the tests. MOCK_ARGS holds the loopback model's arguments as JSON."""

import marimo

app = marimo.App()


@app.cell
def _():
    import json
    import os
    from typing import Literal

    import pandas as pd

    from autoswarm_nb import Agent, Team, review

    def team_of(name, **settings):
        args = json.loads(os.environ["MOCK_ARGS"])
        agent = Agent(name, system_prompt=f"You are {name}.", model_name="openai/mock", llm_args=args, **settings)
        return Team([agent], cache=True)

    return Literal, pd, review, team_of


@app.cell
def _(team_of):
    team_of("Writer").run("Say hello")
    return


@app.cell
def _(team_of):
    _paid = team_of("Slow").run("Take your time")
    _replayed = team_of("Slow").run("Take your time")
    return


@app.cell
def _(Literal, pd, team_of):
    labelled = team_of("Slow").map(
        pd.DataFrame({"text": ["Card lost", "Late parcel"]}), "{text}", schema=Literal["a", "b"]
    )
    return (labelled,)


@app.cell
def _(labelled, review):
    _review = review(labelled)
    _review.answer("b")
    print(list(labelled.answered_by).count("person"), "reviewed")
    return


@app.cell
def _(team_of):
    team_of("Writer").edit()
    return


@app.cell
def _(team_of):
    started = team_of("Slow").start("In the background")
    return (started,)


@app.cell
def _(started):
    _ = started.wait()
    return
