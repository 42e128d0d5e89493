"""Many companies in one process."""

import asyncio
import re
import shutil
from contextlib import asynccontextmanager

import httpx
import pytest
from playwright.async_api import expect
from prometheus_client.parser import text_string_to_metric_families

from bot.runtime.hosting.host import Host
from bot.runtime.server import listen, serving
from db.access import credentials
from tests.support.browser import open_page
from tests.support.harness import AMY, APPROVE, DUPLICATE, PRORATED

_ADDRESSES = """[...document.querySelectorAll("[href], [src], [action], [data-events]")].map(each =>
    new URL(["href", "src", "action", "data-events"].map(name => each.getAttribute(name))
            .find(Boolean) ?? "", location).href)"""


@asynccontextmanager
async def hosting(companies, port):
    host = Host(companies, has_worker=True)
    async with host.running(), serving(host, listen(port=port)):
        await host.has_started.wait()
        yield f"http://127.0.0.1:{port}"


async def sign_in_link(company):
    await company.mention(AMY, "控制台")
    return company.sandbox.feishu.chat(f"user:{AMY}")[-1].text.split()[-1]


async def issue_token(company):
    return (await credentials.issue(company.conn, "token", "Amy", [], None))[1]


async def until_logged(caplog, text):
    async with asyncio.timeout(60):
        while text not in caplog.text:
            await asyncio.sleep(0.05)


async def test_a_copied_folder_shares_nothing_but_the_port(add_company, companies, port, caplog):
    caplog.set_level("WARNING", "bot")  # an earlier test's command may have raised it
    acme = await add_company("acme")
    twin = await add_company("acme2", like=acme)
    shutil.copytree(acme.folder, companies / "same-database")
    shutil.copytree(acme.folder, companies / "broken")
    (companies / "broken/supportpilot.toml").write_text("[[groups")

    async with hosting(companies, port) as url:
        await asyncio.gather(acme.until_ready(), twin.until_ready())
        await until_logged(caplog, "Its database is acme's")
        assert "is not valid TOML" in caplog.text
        assert "TICKET_WEBHOOK_SECRET as acme" in caplog.text
        for path, status in {
            "/c/broken/readyz": 503,
            "/c/same-database/console": 503,
            "/c/nobody/readyz": 404,
            "/console": 404,
            "/readyz": 200,
        }.items():
            assert (await acme.http.get(url + path)).status_code == status

        # The same ticket id, customer and charge in both.
        (ticket, card), (twins_ticket, _) = [
            await each.propose(*DUPLICATE) for each in (acme, twin)
        ]
        assert ticket.id == twins_ticket.id
        assert (await twin.click(AMY, card, APPROVE))["type"] != "success"
        assert await acme.states() == await twin.states() == ["pending"]

        token = {"authorization": f"Bearer {await issue_token(acme)}"}
        for company, status in ((acme, 200), (twin, 401)):
            answer = await acme.http.get(f"{company.url}/api/v1/refunds", headers=token)
            assert answer.status_code == status

        link = await sign_in_link(twin)
        assert link.startswith(f"{twin.url}/console/")  # though its .env has acme's address
        assert (await acme.http.get(link.replace("acme2", "acme"))).status_code == 401
        async with httpx.AsyncClient(verify=False, trust_env=False) as browser:
            form = re.findall(r'name="(csrf|link)" value="([^"]*)"', (await browser.get(link)).text)
            signed_in = await browser.post(f"{twin.url}/console/sign-in", data=dict(form))
            assert signed_in.headers["location"] == "/c/acme2/console"
            assert {each.path for each in browser.cookies.jar} == {"/c/acme2/console"}
            cookie = {"cookie": f"supportpilot_session={browser.cookies['supportpilot_session']}"}
        for company, status in ((twin, 200), (acme, 401)):
            page = await acme.http.get(f"{company.url}/console", headers=cookie)
            assert page.status_code == status
            addresses = re.findall(r'(?:href|src|action)="(/[^"]*)', page.text)
            assert all(each.startswith(f"/c/{company.folder.name}/") for each in addresses)

        await acme.click(AMY, card, APPROVE)
        assert (len(acme.payouts), twin.payouts, await twin.states()) == (1, [], ["pending"])

        families = list(
            text_string_to_metric_families((await acme.http.get(f"{url}/metrics")).text)
        )
        assert len(families) == len({each.name for each in families})
        samples = [each for family in families for each in family.samples]
        assert {
            each.labels["company"]: each.value
            for each in samples
            if each.name == "supportpilot_company_up"
        } == {"acme": 1, "acme2": 1, "broken": 0, "same-database": 0}
        assert {each.labels["company"] for each in samples if each.labels.get("task") == "pay"} <= {
            "acme"
        }
        own = (await acme.http.get(f"{twin.url}/metrics")).text
        assert set(re.findall(r'company="([^"]*)"', own)) == {"acme2"}


@pytest.mark.chaos
async def test_the_console_works_under_the_prefix(add_company, companies, port):
    acme = await add_company("acme")
    async with hosting(companies, port):
        await acme.until_ready()
        await acme.propose(*DUPLICATE)
        await acme.propose(*PRORATED)
        async with open_page(f"{acme.url}/") as page:
            await page.goto(f"{acme.url}/console/tickets/1")  # a card's link, signed out
            await page.goto(await acme.run("console", "Amy"))
            await page.get_by_role("button").click()
            await expect(page).to_have_url(f"{acme.url}/console/tickets/1")
            await page.get_by_text(APPROVE, exact=True).click()
            await page.get_by_role("button", name="确定").click()
            await acme.until("SELECT count(*) = 1 FROM refunds WHERE state = 'paid'")
            assert page.url.startswith(f"{acme.url}/console/tickets/1")

            await page.goto(f"{acme.url}/console/try")
            await page.locator("textarea").fill("怎么关闭自动续费？")
            await page.locator("form.sheet button").click()
            await expect(page.locator("#run .bubble")).to_contain_text("续费", timeout=60_000)

            # Every address on every page stays in the company, and every link opens.
            waiting, seen = [f"{acme.url}/console/", f"{acme.url}/api/v1/docs"], set()
            while waiting:
                seen.add(address := waiting.pop())
                answer = await page.request.get(address)
                assert answer.ok, address
                if "text/html" not in answer.headers["content-type"]:
                    continue
                await page.goto(address)
                assert await page.evaluate("document.styleSheets[0].cssRules.length")
                for each in await page.evaluate(_ADDRESSES):
                    assert each.startswith(f"{acme.url}/"), (address, each)
                links = await page.evaluate("[...document.links].map(each => each.href)")
                found = {each.partition("#")[0] for each in links if "language=" not in each}
                waiting = sorted({*waiting, *found} - seen)
            assert len(seen) > 12

            await page.goto(f"{acme.url}/console")
            await page.get_by_role("link", name="English").click()
            await page.get_by_role("button", name="Sign out").click()
            await expect(page).to_have_url(f"{acme.url}/console")
            assert (await page.request.get(f"{acme.url}/console")).status == 401


@pytest.mark.chaos
async def test_companies_come_change_and_go_while_the_rest_are_served(
    add_company, companies, port, new_database, caplog
):
    """More of them have a long connection to Feishu than the event loop has threads."""
    many = [await add_company(f"c{number}", "feishu-websocket") for number in range(8)]
    first = many[0]
    token = await first.token("Amy")
    await first.conn.close()
    copied = new_database(re.search(r"dbname=(\w+)", first.env["DATABASE_URL"])[1])
    async with hosting(companies, port) as url:
        for company in many[1:]:
            await company.until_ready()
            _, card = await company.propose(*DUPLICATE)
            await company.click(AMY, card, APPROVE)
            assert len(company.payouts) == 1

        late = await add_company("late", DATABASE_URL=copied)
        await until_logged(caplog, "Its database is a copy of c0's")
        late.save(DATABASE_URL="")
        await until_logged(caplog, "each company needs a database of its own")
        late.save(SUPPORTPILOT_HOME="data")  # a private cluster in its folder
        await late.until_status(200)
        assert (late.folder / "data/postgres").exists()
        assert "Wrote" in await late.run("backup", "dump")

        first.folder = first.folder.rename(companies / "renamed")
        await until_logged(caplog, "SUPPORTPILOT_FORMER_NAME=c0")
        first.save(SUPPORTPILOT_FORMER_NAME="c0")
        await first.until_status(200)
        headers = {"authorization": f"Bearer {token}"}
        assert (await first.http.get(f"{first.url}/api/v1/refunds", headers=headers)).is_success
        assert (await first.http.get(f"{url}/c/c0/readyz")).status_code == 404
    assert not list(late.folder.glob("data/postgres/data/postmaster.pid"))
