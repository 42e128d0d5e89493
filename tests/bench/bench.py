"""Prints each figure beside its baseline: `python -m tests.bench.bench [PART…]`.

For the two rates, rounds of the baseline, the empty database and the full one take turns, so that
a machine whose speed drifts treats them alike, and the figure is the median of its rounds.
"""

import asyncio
import subprocess
import sys
import time
from statistics import median, quantiles

import uvloop

from tests.bench import bad_day, full_database, growth, import_speed, large_help_centre, work
from tests.bench.large_help_centre import megabytes
from tests.support.rig import running_rig

ROUNDS = 3
missed = []


def report(what, figure, holds=None):
    print(
        f"{'' if holds is None else 'holds' if holds else 'MISSED':7}{what:36}{figure}", flush=True
    )
    missed.extend([what] * (holds is False))


def report_full(slower, figure):
    report(
        "  with a full database",
        f"{figure}: {slower:.2f} times slower (at most 1.3)",
        slower <= 1.3,
    )


async def in_turns(*measures):
    rounds = [[await measure() for measure in measures] for _ in range(ROUNDS)]
    return map(median, zip(*rounds, strict=True))


async def webhooks(empty, full):
    async def rate(rig, **options):
        async with rig.serving("--no-worker", **options):
            await work.post_tickets(rig, 500)
            per_second = await work.post_tickets(rig, 5000)
        await rig.drop_backlog()
        return per_second

    bare, ours, later = await in_turns(
        lambda: rate(empty, module="tests.bench.baselines"), lambda: rate(empty), lambda: rate(full)
    )
    figure = f"{ours:.0f}/s, against {bare:.0f}/s: {ours / bare:.2f}× (must 0.5, aim 0.8)"
    report("Webhooks acknowledged", figure, ours / bare >= 0.5)
    report_full(ours / later, f"{later:.0f}/s")


async def refunds(empty, full):
    async def bare_graph():
        answer = empty.home / "baseline"
        await (await empty.spawn("graph", 400, answer, module="tests.bench.baselines")).wait()
        return float(answer.read_text())

    async def rate(rig):
        async with rig.serving():
            await work.whole_refunds(rig, 80)
            return await work.whole_refunds(rig, 400)

    bare, ours, later = await in_turns(bare_graph, lambda: rate(empty), lambda: rate(full))
    figure = f"{ours:.1f}/s, against {bare:.1f}/s: {ours / bare:.2f}× (must 0.5, aim 1)"
    report("Whole refunds", figure, ours / bare >= 0.5)
    report_full(ours / later, f"{later:.1f}/s")


async def latency(empty, full):
    async def measure(rig):
        rig.model.will(work.after(1, work.answer_well))
        async with rig.serving(**rig.with_model):
            to_card, cards = await work.ticket_to_card(rig, 200)
            answers, payouts = await work.clicks_under_load(rig, cards)
            await rig.drop_backlog()
        return to_card, quantiles(answers, n=100)[98], median(answers), max(payouts)

    loop = await work.plain_tool_loop(empty)
    (to_card, p99, p50, payout), later = await measure(empty), await measure(full)
    figure = f"{to_card * 1000:.0f} ms, against {loop:.2f} s: "
    figure += f"{loop / to_card:.1f} times sooner (one model call, and no second)"
    report("Ticket to card", figure, to_card < 1.5)
    report_full(later[0] / to_card, f"{later[0] * 1000:.0f} ms")
    figure = f"p99 {p99 * 1000:.0f} ms, median {p50 * 1000:.0f} ms, against 2 s (under 100 ms)"
    report("A click, behind 5,000 tickets", figure, p99 < 0.1)
    report_full(later[1] / p99, f"p99 {later[1] * 1000:.0f} ms")
    report(
        "  and its payout",
        f"at most {payout * 1000:.0f} ms after the click (under one model call)",
        payout < 2,
    )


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
    """On the long connection and with a model, which is when most is loaded."""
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
            await work.whole_refunds(rig, 150)
            began = time.perf_counter()
            await work.post_tickets(rig, 800, work.how_to)
            await rig.until_idle()
            sizes.append(megabytes(server))
        report("Tickets answered with a model", f"{800 / (time.perf_counter() - began):.0f}/s")
    figure = (
        " → ".join(f"{size:.0f}" for size in sizes) + " MB over 5,700 tickets (under 250, flat)"
    )
    report("Memory of serve", figure, max(sizes) < 250 and sizes[-1] - sizes[2] < 3)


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


async def main(wanted):
    def chosen(*parts):
        return [part for part in parts if not wanted or part.__name__ in wanted]

    if compared := chosen(refunds, latency, webhooks):
        async with running_rig() as empty, running_rig() as full:
            await full_database.fill(full)
            for part in compared:
                await part(empty, full)
    for part in chosen(
        large_customer, burst, help_centre, memory, start_up, long_messages, importing
    ):
        await part()


if __name__ == "__main__":
    uvloop.run(main(sys.argv[1:]))
    sys.exit(f"Missed: {', '.join(map(str.strip, missed))}" if missed else 0)
