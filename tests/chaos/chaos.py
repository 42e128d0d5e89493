"""Fault runs: `python -m tests.chaos.chaos [--tickets N] [SEED ...]`.

A seed fixes the customers, the clicks and the order of the faults. Their timing is the machine's.
"""

import argparse
import shutil
import sys
import tempfile
import time
from collections import Counter

import uvloop

from tests.chaos.books import customers_for
from tests.chaos.company import running_company
from tests.chaos.storm import rage


async def run(seed, tickets):
    """Whether it left no fault."""
    began = time.monotonic()
    async with running_company(seed, customers_for(seed, tickets)) as company:
        await rage(company, seed, tickets)
        faults = await company.until_settled(200)
        crashes = [line for line in company.rig.log if "Traceback" in line]
        print(f"Seed {seed}, {tickets} tickets, {time.monotonic() - began:.0f} s")
        for what, number in sorted((+company.tally + _what_came_of_it(company)).items()):
            print(f"{number:7} {what}")
        for fault in sorted(set(faults))[:50]:
            print(f"{fault.kind} ({fault.where}): {fault.what}")
        print(f"{len(faults)} faults, {len(crashes)} unexpected errors", flush=True)
        if faults or crashes:
            kept = tempfile.mkdtemp(prefix="supportpilot-chaos-")
            print(f"The product's log is {shutil.copy(company.rig.home / 'product.log', kept)}")
    return not (faults or crashes)


def _what_came_of_it(company):
    seen, paid_keys = company.seen, company.paid_keys
    payouts = {each.key: each for each in seen.orders if each.key in paid_keys}.values()
    actions = {(each.way, each.customer) for each in seen.action_calls}
    return Counter(
        [f"cards on {cards[0].platform}" for cards in seen.cards.values()]
        + [f"payouts by {each.gateway}" for each in payouts]
        + ["payouts that were part of an order" for each in payouts if each.payment.endswith("-3")]
        + [f"actions by {way}" for way, _ in actions]
    )


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("seeds", nargs="*", type=int, default=[1, 2, 3])
    parser.add_argument("--tickets", type=int, default=10_000)
    given = parser.parse_args()
    passed = [uvloop.run(run(seed, given.tickets)) for seed in given.seeds]
    sys.exit(not all(passed))
