"""Print the team and the answer that an embedded model gives for each of ten tasks, for a reader to judge.

python benchmarks/embedded_quality.py [--model local] [--tuning] [--only 1 2 3]
"""

from __future__ import annotations

import argparse
import textwrap
import time

from autoswarm_nb.core import AutoSwarmBuilder, SwarmError

TUNING_TASKS = [
    "Our subscription churn rose from 3% to 5% after a price increase. What should we investigate first?",
    "Write a short welcome email for new customers of a bike repair shop.",
    "Should a small team use PostgreSQL or MongoDB for an orders database?",
    "Explain overfitting to a product manager.",
    "Plan a weekend in Rome on a small budget.",
    "Write a Python function that removes duplicates from a list and keeps the order.",
]
"""The prompts were written against these. Change prompts by them, and judge by the others."""

TASKS = [
    "Design an A/B test for a new checkout button.",
    "What are the main risks of opening a second bakery in a nearby town?",
    "Write a SQL query that finds the five customers with the highest total in orders(customer_id, amount).",
    "Draft an apology to customers for yesterday's two-hour outage.",
    "Our fraud model has 99% accuracy but misses most fraud. Why, and what should we do?",
    "Suggest three names for a podcast about gardening in cities.",
    "Compare renting and buying a home for someone who may move in three years.",
    "Make a four-week plan for a beginner who wants to run 5 km.",
    "Which metrics should a customer support dashboard show?",
    "Explain to a ten-year-old why the seasons change.",
]


def show(label: str, text: str) -> None:
    print(f"  {label}:\n{textwrap.indent(text.strip(), '    ')}")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--model", default="local")
    parser.add_argument("--tuning", action="store_true", help="use the tasks that the prompts were tuned on")
    parser.add_argument("--only", type=int, nargs="+", help="task numbers, from 1")
    parser.add_argument("--steps", action="store_true", help="print every agent's reply")
    options = parser.parse_args()
    tasks = dict(enumerate(TUNING_TASKS if options.tuning else TASKS, 1))
    builder = AutoSwarmBuilder(model_name=options.model, additional_llm_args={"seed": 1})
    numbers, whole = options.only or list(tasks), 0
    for number in numbers:
        print(f"\n{number}. {tasks[number]}", flush=True)
        start = time.perf_counter()
        try:
            team = builder.design(tasks[number])
            run = team.run()
        except SwarmError as error:
            show("Failed", str(error))
            continue
        roster = "\n".join(f"{agent.agent_name}: {agent.system_prompt}" for agent in team.agents)
        show(f"{team.name} ({team.architecture})", roster)
        for step in run.steps if options.steps else run.steps[-1:]:
            show(f"{step.agent} ({step.usage.output_tokens} tokens{', cut off' * step.truncated})", step.output or "")
        print(f"  {time.perf_counter() - start:.0f} s", flush=True)
        whole += not run.steps[-1].truncated
    print(f"\n{whole} of {len(numbers)} answers ended by themselves.")


if __name__ == "__main__":
    main()
