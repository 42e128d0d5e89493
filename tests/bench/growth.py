"""How time and memory grow with one message, on texts that are made to trouble a pattern."""

import time
import tracemalloc

from agent.dry_run import DryRun
from agent.language.html import text_of
from agent.language.mail import read_mail
from bot.runtime.agents import open_agent_alone
from cards.wording import mask_emails, mask_numbers

RUNS = (
    *(
        "1",
        "1 ",
        "1-",
        "1.",
        "+1",
        "a",
        "a.",
        "a@",
        " ",
        "\n",
        "> ",
        "？",
        "退",
        "退款",
        "不",
        "我要",
        "9月",
    ),
    *(
        "refund ",
        "not ",
        "on ",
        "On 1 ",
        "From: ",
        "a: b\n",
        "Thanks\n",
        "charged ",
        "ignore ",
        "发件人:",
        "INV-",
        "<",
        "<a ",
        "<div>",
        "<!--",
        "&#",
    ),
)


async def worst_growth(env):
    """For each reader: its worst time at full size, and the most that a text four times as long
    multiplies its time and its memory by. In step is 4, and quadratic is 16."""

    def in_one_go(read):
        async def at_once(text):
            return read(text)

        return at_once

    async with open_agent_alone(env) as context:
        agent = DryRun(context)
        readers = {
            "the agent": (lambda text: agent.ask(text, "liuyang@example.com"), 8000),
            "mail": (in_one_go(read_mail), 100_000),
            "masking": (in_one_go(lambda text: mask_emails(mask_numbers(text))), 200_000),
            "HTML": (in_one_go(text_of), 200_000),
        }
        for name, (read, size) in readers.items():
            costs = [
                [await _cost(read, run * (length // len(run))) for length in (size // 4, size)]
                for run in RUNS
            ]
            # With a floor, since a ratio of next to nothing is noise.
            time_by = max(large[0] / max(small[0], 0.005) for small, large in costs)
            memory_by = max(large[1] / max(small[1], 100_000) for small, large in costs)
            yield name, size, max(large[0] for _, large in costs), time_by, memory_by


async def _cost(read, text):
    seconds = []
    for _ in range(2):
        began = time.perf_counter()
        await read(text)
        seconds.append(time.perf_counter() - began)
    tracemalloc.start()
    await read(text)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    return min(seconds), peak
