"""The console's list of tickets, read over plain HTTP."""

import html
import re
from contextlib import asynccontextmanager

import httpx


@asynccontextmanager
async def signed_in(url, sign_in_link):
    async with httpx.AsyncClient(base_url=url, verify=False, trust_env=False, timeout=30) as client:
        offer = await client.get(sign_in_link)
        form = dict(re.findall(r'name="(csrf|link)" value="([^"]*)"', offer.text))
        assert (await client.post("/console/sign-in", data=form)).status_code == 303
        yield client


async def tickets_listed(client, address="/console/tickets"):
    """The labels on that page and on all the older ones."""
    labels = []
    while address:
        page = (await client.get(address)).raise_for_status().text
        labels += re.findall(r'href="/console/tickets/\d+">.*?<b>(.*?)</b>', page, re.DOTALL)
        older = re.search(r'class="button" href="(\?[^"]*before=[^"]*)"', page)
        address = older and f"/console/tickets{html.unescape(older[1])}"
    return labels


def link_on(card):
    return re.search(r"\]\((http[^)]+)\)", card.text)[1]
