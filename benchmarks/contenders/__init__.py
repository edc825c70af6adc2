"""The same jobs written for each library.

`chain(url, n)` and `fan(url, n)` build n agents, in series or in parallel, and return the function that runs them once.

Each library keeps one client for the whole process. A dropped client of the OpenAI SDK closes its sockets a second time
after the collector has, and so deafens the new connections that got their numbers: a large fan then never finishes.
"""

MODEL = "gpt-4o-mini"
KEY = "benchmark-key"
TASK = "Say something short."


def role(number):
    return f"You are agent {number}."
