import re

import httpx
import pytest


@pytest.fixture
async def amy(world):
    """A client that is signed in to the console. `submit` posts a form as one of its pages does."""
    async with httpx.AsyncClient(base_url=world.url, verify=False, timeout=30) as client:
        offer = await client.get((await world.cli("console", "Amy")).stdout.strip())
        form = dict(re.findall(r'name="(csrf|link)" value="([^"]*)"', offer.text))
        assert (await client.post("/console/sign-in", data=form)).status_code == 303
        csrf = re.search(r'name="csrf" value="([^"]*)"', (await client.get("/console")).text)[1]
        client.submit = lambda path, **fields: client.post(path, data={"csrf": csrf, **fields})
        yield client
