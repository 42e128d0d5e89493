"""Prints each figure beside its baseline: `python -m tests.bench.bench [--scale 0.1] [PART…]`.

The main figures are taken with a full database, and again with ten times its tickets and audit
rows. For the two rates, rounds of the baseline and of each database take turns, so that a machine
whose speed drifts treats them alike, and the figure is the median of its rounds.
"""

import argparse
import asyncio
import subprocess
import sys
import time
from contextlib import AsyncExitStack
from functools import partial
from statistics import median, quantiles

import uvloop

from tests.bench import bad_day, full_database, growth, import_speed, large_help_centre, work
from tests.bench.large_help_centre import megabytes
from tests.support.rig import running_rig

ROUNDS = 3
missed = []
parser = argparse.ArgumentParser()
parser.add_argument("parts", nargs="*", metavar="PART", help="by default, all of them")
parser.add_argument("--scale", type=float, default=1, help="of the work: for a quick look only")
parser.add_argument("--no-tenfold", action="store_true", help="leave out the larger database")
options = parser.parse_args()


def scaled(count):
    return max(int(count * options.scale), 20)


def report(what, figure, holds=None):
    print(
        f"{'' if holds is None else 'holds' if holds else 'MISSED':7}{what:36}{figure}", flush=True
    )
    missed.extend([what] * (holds is False))


def report_tenfold(slower, figure):
    figure += f": {slower:.2f} times slower (at most 1.3)"
    report("  with ten times the tickets", figure, slower <= 1.3)


async def in_turns(*measures):
    rounds = [[await measure() for measure in measures] for _ in range(ROUNDS)]
    return map(median, zip(*rounds, strict=True))


async def webhooks(rigs):
    async def rate(rig, **settings):
        async with rig.serving("--no-worker", **settings):
            await work.post_tickets(rig, 500)
            per_second = await work.post_tickets(rig, scaled(5000))
        await rig.drop_backlog()
        return per_second

    bare, ours, *tenfold = await in_turns(
        partial(rate, rigs[0], module="tests.bench.baselines"), *(partial(rate, e) for e in rigs)
    )
    figure = f"{ours:.0f}/s, against {bare:.0f}/s: {ours / bare:.2f}× (must 0.7)"
    report("Webhooks committed", figure, ours / bare >= 0.7)
    for later in tenfold:
        report_tenfold(ours / later, f"{later:.0f}/s")


async def refunds(rigs):
    async def bare_graph():
        answer = rigs[0].home / "baseline"
        arguments = ("graph", scaled(400), answer)
        await (await rigs[0].spawn(*arguments, module="tests.bench.baselines")).wait()
        return float(answer.read_text())

    async def rate(rig):
        async with rig.serving():
            await work.whole_refunds(rig, scaled(100))
            return await work.whole_refunds(rig, scaled(300))

    bare, ours, *tenfold = await in_turns(bare_graph, *(partial(rate, rig) for rig in rigs))
    figure = f"{ours:.1f}/s, against {bare:.1f}/s: {ours / bare:.2f}× (must 0.6, aim 1)"
    report("Whole refunds", figure, ours / bare >= 0.6)
    for later in tenfold:
        report_tenfold(ours / later, f"{later:.1f}/s")


async def card(rigs):
    async def measure(rig):
        rig.model.will(work.after(1, work.answer_well))
        async with rig.serving(**rig.with_model):
            await work.ticket_to_card(rig, 10)
            seconds, _ = await work.ticket_to_card(rig, scaled(80))
            await rig.until_idle()
        return seconds

    loop = await work.plain_tool_loop(rigs[0])
    ours, *tenfold = [await measure(rig) for rig in rigs]
    figure = f"mean {ours * 1000:.0f} ms, against {loop:.2f} s for a plain tool loop"
    report("Ticket to card", f"{figure} (one call of 1 s, plus 150 ms)", ours <= 1.15)
    for later in tenfold:
        report_tenfold(later / ours, f"{later * 1000:.0f} ms")


async def clicks(rigs):
    async def measure(rig):
        async with rig.serving():
            _, cards = await work.ticket_to_card(rig, scaled(2000), every=0)
            await rig.until_idle()
        async with rig.serving(**rig.with_model) as server:
            answers, payouts = await work.clicks_under_load(rig, cards)
            size = megabytes(server)
            await rig.drop_backlog()
        p99 = quantiles(answers, n=100, method="inclusive")[98]
        figure = f"p99 {p99 * 1000:.0f} ms, median {median(answers) * 1000:.0f} ms"
        return p99, f"{figure} of {len(answers):,}, in {size:.0f} MB", max(payouts)

    (p99, figure, payout), *tenfold = [await measure(rig) for rig in rigs]
    report("A click, behind 5,000 tickets", f"{figure} (p99 60; DingTalk allows 2 s)", p99 <= 0.06)
    for later, figure, _ in tenfold:
        report_tenfold(later / p99, figure)
    figure = f"at most {payout * 1000:.0f} ms after the click (under one model call)"
    report("  and its payout", figure, payout < 2)


async def rate_limits():
    """What users meet: Feishu takes five messages a second for a group, and we send four."""
    async with running_rig() as rig:
        rig.sandbox.feishu.is_rate_limited = True
        async with rig.serving(FEISHU_MESSAGES_PER_SECOND="4"):
            ours = await work.whole_refunds(rig, scaled(120))
    figure = f"{ours:.1f}/s, against the 4 cards a second that we send to one group (at least 3.5)"
    report("Whole refunds, at Feishu's limit", figure, ours >= 3.5)


async def large_customer():
    async with running_rig() as rig, rig.serving():
        _, cards = await work.ticket_to_card(rig, 50)
        slowest = max(await work.clicks_beside_a_large_customer(rig, cards, 50_000))
    figure = f"at most {slowest * 1000:.0f} ms in 50 clicks (under 200)"
    report("A click, beside 50,000 charges", figure, slowest < 0.2)


async def burst():
    async with running_rig() as rig:
        got = await bad_day.measure(rig)
    figure = f"posted in {got.seconds_to_post:.0f} s, handled in {got.seconds:.0f} s"
    report(f"A burst of {bad_day.TICKETS:,} hand-overs", f"{figure}; {got.summary}")
    figure = f"at most {max(got.answers):.2f} s in {len(got.answers)} commands (at most 3)"
    report("  an answer to a command", figure, max(got.answers) <= 3)
    figure = f"at most {max(got.cards):.2f} s from the webhook, in {len(got.cards)} refunds,"
    figure += f" behind up to {got.deepest_queue:,} tickets (at most 5)"
    report("  a refund's card", figure, max(got.cards) <= 5)
    figure = f"at most {got.most_a_minute} in any minute, answers included (at most 30)"
    report("  messages to the support group", figure, got.most_a_minute <= 30)
    figure = f"{got.in_console:,} listed; {got.on_a_card:,} on a card or behind its link"
    report("  tickets in the console", figure, got.in_console == got.on_a_card == bad_day.TICKETS)
    figure = f"{got.replied:,} of {got.previewed:,} previewed, once each, in {got.to_reply:.0f} s"
    report("  reply to all", figure, got.replied == got.previewed)


async def help_centre():
    async with running_rig() as rig:
        got = await large_help_centre.measure(rig)
    figure = f"{got.passages:,} passages, loaded in {got.seconds_to_load:.0f} s"
    report(f"A help centre of {large_help_centre.ARTICLES:,} articles", figure)
    figure = f"at most {got.slowest_ticket * 1000:.0f} ms (under 1,000)"
    report("  a ticket meanwhile", figure, got.slowest_ticket < 1)
    figure = f"median {got.search_median * 1000:.0f} ms, p95 {got.search_p95 * 1000:.0f} ms"
    report("  a search", f"{figure} (under 50)", got.search_p95 < 0.05)
    report("  the server grew by", f"{got.megabytes:.0f} MB (under 200)", got.megabytes < 200)


async def memory():
    """On the long connection. A model adds OpenAI's SDK."""
    async with running_rig("feishu-websocket", "feishu-websocket") as rig, rig.serving() as server:
        await work.whole_refunds(rig, scaled(100))
        await work.post_tickets(rig, scaled(400), work.how_to)
        await rig.until_idle()
        size = megabytes(server)
    report("Memory of serve, with no model", f"{size:.0f} MB (at most 200)", size <= 200)

    async with (
        running_rig("feishu-websocket", "feishu-websocket") as rig,
        rig.serving(**rig.with_model) as server,
    ):
        peak, connections, seconds = await work.overlapping_calls(rig, 200, seconds=10)
        figure = f"{peak} in flight on {connections} connections, all done in {seconds:.0f} s"
        report("200 model calls of 10 s", figure, peak == 200 and connections < 20)
        sizes = []
        rig.model.will(work.answer_well)
        for _ in range(6):
            await work.whole_refunds(rig, scaled(100))
            began = time.perf_counter()
            await work.post_tickets(rig, scaled(400), work.how_to)
            await rig.until_idle()
            sizes.append(megabytes(server))
        report(
            "Tickets answered with a model", f"{scaled(400) / (time.perf_counter() - began):.0f}/s"
        )
    figure = " → ".join(f"{size:.0f}" for size in sizes)
    figure += f" MB over {6 * (scaled(100) + scaled(400)):,} tickets (at most 200, and flat)"
    report("Memory of serve, with a model", figure, max(sizes) <= 200 and sizes[-1] - sizes[2] < 3)


async def start_up():
    seconds = []
    for _ in range(9):
        began = time.perf_counter()
        process = await asyncio.create_subprocess_exec(
            sys.executable, "-m", "bot", "--help", stdout=subprocess.DEVNULL
        )
        assert await process.wait() == 0
        seconds.append(time.perf_counter() - began)
    report("supportpilot --help", f"{median(seconds):.2f} s (under 0.4)", median(seconds) < 0.4)


async def long_messages():
    async with running_rig() as rig:
        async for name, size, seconds, time_by, memory_by in growth.worst_growth(rig.env):
            figure = (
                f"{size:,} characters in {seconds * 1000:.0f} ms at worst; at 4 times the text,"
                f" {time_by:.1f} times the time and {memory_by:.1f} times the memory (under 8)"
            )
            report(f"Growth of {name}", figure, max(time_by, memory_by) < 8)


async def importing():
    ours, bare = await asyncio.to_thread(import_speed.measure)
    figure = f"{ours:.0f} s, against {bare:.0f} s for COPY: {ours / bare:.1f} times (at most 5)"
    report("Importing a million invoices", figure, ours / bare <= 5)


ON_FULL_DATABASES = (refunds, card, clicks, webhooks)
ON_THEIR_OWN = (
    rate_limits,
    memory,
    large_customer,
    burst,
    help_centre,
    start_up,
    long_messages,
    importing,
)


async def main(wanted):
    def chosen(parts):
        return [part for part in parts if not wanted or part.__name__ in wanted]

    known = [part.__name__ for part in ON_FULL_DATABASES + ON_THEIR_OWN]
    if set(wanted) - set(known):
        parser.error(f"the parts are {', '.join(known)}")
    if compared := chosen(ON_FULL_DATABASES):
        async with AsyncExitStack() as stack:
            sizes = (1,) if options.no_tenfold else (1, 10)
            rigs = {times: await stack.enter_async_context(running_rig()) for times in sizes}
            await asyncio.gather(
                *(full_database.fill(rig, options.scale, times) for times, rig in rigs.items())
            )
            for part in compared:
                await part(list(rigs.values()))
    for part in chosen(ON_THEIR_OWN):
        await part()


if __name__ == "__main__":
    uvloop.run(main(options.parts))
    sys.exit(f"Missed: {', '.join(map(str.strip, missed))}" if missed else 0)
