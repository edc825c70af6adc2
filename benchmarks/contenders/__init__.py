"""The same jobs written for each library.

`chain(url, n)` and `fan(url, n)` build n agents, in series or in parallel, and return the function that runs them once.
"""

MODEL = "gpt-4o-mini"
KEY = "benchmark-key"
TASK = "Say something short."


def role(number):
    return f"You are agent {number}."
