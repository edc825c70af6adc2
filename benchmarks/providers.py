"""What a map costs with the prompt cache, and how it fares under a rate limit, over real HTTP and in real time.

python -m benchmarks.providers bill
python -m benchmarks.providers rate       about five minutes, nearly all of it waiting
"""

import argparse
import time
from concurrent.futures import ThreadPoolExecutor
from itertools import product

from autoswarm_nb.core import Agent, Team
from tests.support.billing import Allowance, ClaudesBill
from tests.support.providers import AnthropicServer, OpenAIServer
from tests.support.server import Say

PREFIX = "\n".join(f"Rule {number}: a parcel that is late is refunded." for number in range(300))[:12_000]
"""3,000 tokens, as the mock counts them."""
LATENCY = 0.5


def mapped(server, rows, context=None):
    team = Team([Agent("Clerk", model_name=server.model, llm_args=server.args)])
    team.context = context
    tickets = [{"text": f"Where is parcel {number}? It should have come last week."} for number in range(rows)]
    return team.map(tickets, "Label this ticket: {text}")


def bill(rows):
    with AnthropicServer(billed := ClaudesBill(), record=False) as server:
        result = mapped(server, rows, {"manual": PREFIX})
    print("| Rows | Without the cache | Billed | Our count | Saved | Cache writes |\n" + "|---" * 6 + "|")
    dollars = " | ".join(f"${usd:.2f}" for usd in (billed.usd_without_cache, billed.usd, result.cost.sum()))
    print(f"| {rows:,} | {dollars} | {1 - billed.usd / billed.usd_without_cache:.0%} | {billed.writes} |")


def under(allowance, rows):
    def reply(received):
        passes, headers = allowance.take(time.monotonic())
        return Say("ok", headers=headers, delay=LATENCY) if passes else Say(status=429, headers=headers)

    with OpenAIServer(reply, record=False) as server:
        failed = (mapped(server, rows).answer != "ok").sum()
    shares = f"{allowance.share_used:.1%} | {allowance.share_refused:.1%}"
    return f"| {allowance.kind} | {allowance.tells} | {shares} | {failed} |"


def rate(rows, per_minute):
    allowances = [Allowance(per_minute, *kind) for kind in product(Allowance.KINDS, Allowance.TELLS)]
    with ThreadPoolExecutor(len(allowances)) as threads:  # each has a server, and so a limit, of its own
        lines = list(threads.map(lambda allowance: under(allowance, rows), allowances))
    print("| Limit | The server tells | Allowance used | Refused | Rows failed |", "|---" * 5 + "|", *lines, sep="\n")


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("what", choices=["bill", "rate"])
    parser.add_argument("--rows", type=int, default=1000)
    parser.add_argument("--per-minute", type=int, default=200)
    options = parser.parse_args()
    if options.what == "bill":
        bill(options.rows)
    else:
        rate(options.rows, options.per_minute)


if __name__ == "__main__":
    main()
