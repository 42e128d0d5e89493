"""`kb sync` and the worker, against a stand-in for each kind of source."""

import asyncio
import gzip
import re
from contextlib import AsyncExitStack
from datetime import UTC, datetime
from pathlib import Path

import psycopg
import pytest
from fastapi import Response
from fastapi.responses import RedirectResponse

from bot.jobs.sources import retries, sync, walk
from tests.support.sources.dingtalk_wiki import DingTalkWiki, block
from tests.support.sources.feishu_wiki import FeishuWiki
from tests.support.sources.site import Site, sitemap
from tests.support.sources.zendesk_guide import ZendeskGuide


class Company:
    def __init__(self, env, cli, conn, stack):
        self.env, self.cli, self.conn, self.stack = env, cli, conn, stack
        self.path = Path(env["SUPPORTPILOT_CONFIG"])

    async def start(self, kind):
        return await self.stack.enter_async_context(kind.running())

    async def connect(self, kind, more=""):
        shelf = await self.start(kind)
        self.env.update(shelf.settings())
        self.add(f'kind = "{shelf.kind}"\n{shelf.toml()}\n{more}')
        return shelf

    def add(self, toml):
        self.path.write_text(f"{self.path.read_text()}\n[[knowledge.sources]]\n{toml}\n")

    def edit(self, old, new):
        assert old in self.path.read_text()
        self.path.write_text(self.path.read_text().replace(old, new))

    def disconnect(self):
        self.path.write_text(self.path.read_text().partition("[[knowledge.sources]]")[0])

    async def sync(self, *options, fails=False):
        result = await asyncio.to_thread(self.cli, "kb", "sync", "--json", *options)
        assert result.exit_code == fails, result.stderr
        return result

    def stored(self, column="text"):
        """By title, of all but the folder's articles."""
        query = f"SELECT title, {column} FROM passages WHERE source <> 'folder'"
        return dict(self.conn.execute(query).fetchall())

    def value(self, query):
        return self.conn.execute(query).fetchone()[0]

    def revision(self):
        return self.value("SELECT revision FROM help_centre")


@pytest.fixture
async def company(env, cli, monkeypatch):
    monkeypatch.setattr(retries, "PAUSES", (0, 0))
    with psycopg.connect(env["DATABASE_URL"], autocommit=True) as conn:
        async with AsyncExitStack() as stack:
            yield Company(env, cli, conn, stack)


@pytest.mark.parametrize("kind", [FeishuWiki, DingTalkWiki, ZendeskGuide, Site])
async def test_a_source_is_kept_in_step_and_a_failed_walk_deletes_nothing(company, kind):
    shelf = await company.connect(kind, "staff_only = false")
    folders = company.value("SELECT count(*) FROM passages")
    texts = {
        "Parking": "Level B2.",
        "营业时间": "九点开门。",
        "Pets": "No dogs.",
        "Wifi": "Ask us.",
    }
    for (title, text), id, folder in zip(texts.items(), "abcd", ["", "", "", "de"], strict=True):
        shelf.put(id, title, text, folder)
    shelf.calls_to_throttle = 1

    (row,) = (await company.sync()).rows
    assert (row["articles"], row["written"], row["problems"]) == (4, 4, [])
    assert company.stored() == texts
    assert company.stored("url")["Wifi"] == shelf.link("d")
    assert set(company.stored("source").values()) == {row["source"]}
    assert not any(company.stored("is_for_staff").values())
    ids, revision = company.stored("article"), company.revision()

    shelf.reads.clear()
    await company.sync()
    assert (shelf.reads, company.revision()) == ([], revision)

    shelf.put("a", "Car park", "Level B3.")
    del shelf.articles["c"]
    shelf.forbidden.add("de")
    assert "Cannot list" in (await company.sync(fails=True)).stderr
    assert company.stored().keys() == {"Car park", "营业时间", "Pets", "Wifi"}
    assert company.stored("article")["Car park"] == ids["Parking"]

    shelf.forbidden.clear()
    assert (await company.sync()).rows[0]["removed"] == 1
    assert set(shelf.reads) <= {"a"}
    kept = {"Car park": "Level B3.", "营业时间": "九点开门。", "Wifi": "Ask us."}
    assert company.stored() == kept

    shelf.articles.clear()
    assert "lists no article" in (await company.sync(fails=True)).stderr
    shelf.is_down = True
    company.edit("staff_only = false", "staff_only = true")
    assert "503" in (await company.sync(fails=True)).stderr
    assert company.stored("is_for_staff") == dict.fromkeys(kept, True)

    company.disconnect()
    assert f"Removed {row['source']}" in (await company.sync()).stderr
    assert company.value("SELECT count(*) FROM passages") == folders


async def test_failures_are_named_and_stop_nothing_else(company, tmp_path):
    company.add('kind = "zendesk"')  # which has no credentials
    feishu, dingtalk = await company.connect(FeishuWiki), await company.connect(DingTalkWiki)
    feishu.put("a", "Locked", "Secret.")
    feishu.put("b", "Open", "Come in.")
    feishu.put("c", "Salaries", "High.", node_type="shortcut", origin_space_id="1")
    feishu.put("d", "Again", "", node_type="shortcut", obj_token="b")
    dingtalk.put("b", "钉钉", "你好。")
    feishu.forbidden.add("a")
    feishu.scopes.remove("docs:document.content:read")
    dingtalk.scopes.remove("Storage.File.Read")

    said = (await company.sync(fails=True)).stderr
    assert company.stored() == {"Open": "Come in."}
    assert "ZENDESK_BASE_URL: not set" in said
    assert re.search("Cannot read Locked: .*添加文档应用", said)
    assert re.search("Open: read without headings.*docs:document.content:read", said)
    assert "Salaries: left out: it is a shortcut to another space" in said
    assert "grant the app Storage.File.Read" in said

    feishu.scopes.clear()
    dingtalk.is_member = False
    said = (await company.sync(fails=True)).stderr
    assert "add the scope wiki:wiki:readonly" in said
    assert "operator (union-lin)" in said

    feishu.scopes, dingtalk.scopes = FeishuWiki().scopes, DingTalkWiki().scopes
    feishu.forbidden, dingtalk.is_member, feishu.reads = set(), True, []
    company.edit('[[knowledge.sources]]\nkind = "zendesk"', "")
    await company.sync("--full")
    assert feishu.reads == ["a", "b"]

    # A file cannot take a source's id, and neither removes the other's articles.
    twin = tmp_path / "help" / f"{company.stored('article')['Open'].lstrip('/')}.md"
    twin.parent.mkdir(parents=True)
    twin.write_text("# Twin\n\nFrom a file.")
    assert (await asyncio.to_thread(company.cli, "kb", "load", tmp_path / "help")).exit_code == 0
    await company.sync()
    assert company.stored().keys() == {"Locked", "Open", "钉钉"}
    assert company.value("SELECT count(*) FROM passages WHERE title = 'Twin'") == 1


async def test_dingtalk_blocks_are_read_and_cards_keep_their_share_of_the_quota(company):
    shelf = await company.connect(DingTalkWiki, "calls_a_month = 7")
    blocks = [
        block("heading", level="heading-1", text="步骤"),
        *[block("paragraph", text="")] * 98,
        block("orderedList", text="打开 <设置>"),
        block("orderedList", [{"text": "点"}, {"text": "退出"}]),
        block("table", cells=[["套餐", "价格"], ["基础", "39"]]),
        block("callout", [block("paragraph", text="不可撤销。")]),
        block("attachment", name="a.pdf"),
    ]
    shelf.put("a", "注销", blocks)
    shelf.put("b", "扫描件", "", extension="pdf")
    for id in "cd":
        shelf.put(id, id, "Text.")

    said = (await company.sync(fails=True)).stderr
    assert "Raise calls_a_month" in said
    assert shelf.quota == 5000 - 7
    assert company.stored("heading") == {"注销": "步骤", "c": ""}
    text = "1. 打开 <设置>\n2. 点退出\n- 套餐: 基础; 价格: 39\n不可撤销。"
    assert company.stored()["注销"] == text
    assert "注销: some of its blocks" in said
    assert "left out: only DingTalk's own documents" in said

    company.edit("calls_a_month = 7", "calls_a_month = 0")
    shelf.quota, shelf.reads = 4, []
    assert "monthly quota is spent" in (await company.sync(fails=True)).stderr
    shelf.quota = 100
    await company.sync()
    assert shelf.reads == ["d"]


async def test_zendesk_drafts_stay_out_and_restricted_articles_are_for_staff(company):
    shelf = await company.connect(ZendeskGuide, "staff_only = true")
    shelf.put("a", "Public", "For all.", user_segment_ids=[])
    shelf.put("b", "Agents", "For us.", user_segment_id=7)
    shelf.put("c", "Partners", "For some.", user_segment_ids=[7, 8])
    shelf.put("d", "Draft", "Not yet.", draft=True)
    shelf.put("e", "Empty", None)
    shelf.put("f", "Withdrawn", "Soon\x00 gone.")
    await company.sync()
    assert all(company.stored("is_for_staff").values())

    company.edit("staff_only = true", "")
    shelf.articles["f"].extra["draft"] = True
    await company.sync()
    assert company.stored("is_for_staff") == {"Public": False, "Agents": True, "Partners": True}

    revision = company.revision()
    shelf.articles["a"].extra["user_segment_id"] = 7
    shelf.articles["b"].extra.clear()
    await company.sync()
    assert company.stored("is_for_staff") == {"Public": True, "Agents": False, "Partners": True}
    assert company.revision() != revision


async def test_a_page_without_a_sure_lastmod_is_asked_for_by_its_etag(company):
    site = await company.connect(Site)
    site.put("a", "Prices", "Ten.", lastmod=datetime.now(UTC).date())
    await company.sync()
    site.put("a", "Prices", "Twelve.", lastmod=datetime.now(UTC).date())
    await company.sync()
    assert company.stored() == {"Prices": "Twelve."}

    site.has_lastmod, site.reads, revision = False, [], company.revision()
    await company.sync()
    site.put("a", "Prices", "Twelve.")  # the site was built again
    await company.sync()
    assert (site.reads, company.revision()) == (["a"], revision)


async def test_a_sitemap_is_followed_only_on_its_own_host_and_within_limits(company, monkeypatch):
    site, other = await company.connect(Site), await company.start(Site)
    odd, long = "a [b], c#d", "长" * 150
    site.put(odd, "Odd", "One.")
    site.put(long, "Long", "Two.")
    site.put("new", "Moved", "Three.")
    gbk = '<meta charset="gbk"><h1>发票</h1><p>每月开具。</p>'.encode("gbk")
    pages = {
        "help/old": RedirectResponse("new"),
        "help/gbk": Response(gbk, headers={"content-type": "text/html"}),
        "help/away": RedirectResponse(other.link("a")),
        "help/loop": RedirectResponse("/help/loop"),
        "help/private": RedirectResponse("/login"),
        "help/huge": Response(gzip.compress(b" " * (6 << 20)), media_type="text/html"),
        "help/broken": Response(status_code=500),
        "help/manual.pdf": Response(b"%PDF", media_type="application/pdf"),
    }
    listed = [site.link(odd), site.link(long), other.link("a"), f"{site.url}/blog/a"]
    listed += [f"{site.url}/{path}" for path in pages]
    entity = f'<!DOCTYPE urlset [<!ENTITY a "{site.link("entity")}">]>'
    maps = {
        "good.xml": Response(b"\xef\xbb\xbf\n" + sitemap(listed)),
        "entity.xml": Response(f"{entity}<urlset><url><loc>&a;</loc></url></urlset>"),
        "cut.xml": Response(sitemap([site.link("cut")])[:-5]),
        "away.xml": RedirectResponse(f"{other.url}/sitemap.xml"),
    }
    index = [f"{site.url}/{path}" for path in (*maps, "sitemap.xml")] + [f"{other.url}/sitemap.xml"]
    site.fixed = pages | maps | {"login": Response("<p>Sign in</p>", media_type="text/html")}
    site.fixed["sitemap.xml"] = Response(sitemap(index, "sitemapindex"))

    said = (await company.sync(fails=True)).stderr
    assert company.stored() == {
        "Odd": "One.",
        "Long": "Two.",
        "Moved": "Three.",
        "发票": "每月开具。",
    }
    assert other.calls == []
    assert not {"/blog/a", "/help/entity", "/help/cut"} & set(site.calls)
    assert all(re.fullmatch(r"[^\[\],#]{1,200}", id) for id in company.stored("article").values())
    for cause in (
        "help/away: it redirects away",
        "help/loop: it redirects more than 5 times",
        "help/private: it redirects to /login",
        "help/huge: it is over 5 MB",
        "help/broken: the site answered HTTP 500",
        "manual.pdf: left out",
        f"{other.link('a')}: left out: it is on another host",
        "entity.xml: it has a DOCTYPE",
        "cut.xml: it is not a sitemap",
        "away.xml: it redirects away",
        f"{other.url}/sitemap.xml: it is on another host",
    ):
        assert cause in said

    monkeypatch.setattr(walk, "MOST_ARTICLES", 1)
    assert "over 1 articles" in (await company.sync(fails=True)).stderr
    assert len(company.stored()) == 4


async def test_mistakes_in_the_settings_are_refused_by_name(company):
    for toml, cause in {
        'kind = "notion"': "one of feishu_wiki",
        'kind = "zendesk"\nstaf_only = true': "staf_only: unknown key",
        'kind = "zendesk"\nevery = 6': "every: write it in minutes",
        'kind = "zendesk"\nname = "folder"': "name: folder is",
        'kind = "zendesk"\nname = "a/b"': "name: use up to",
        'kind = "feishu_wiki"': "space: Field required",
        'kind = "zendesk"\n[[knowledge.sources]]\nkind = "zendesk"': "Another source is called",
    }.items():
        company.disconnect()
        company.add(toml)
        assert cause in (await company.sync(fails=True)).stderr


async def test_a_worker_walks_by_itself_alone_and_goes_on_where_it_was_stopped(
    stopped_world, company, monkeypatch
):
    world, site = stopped_world, await company.connect(Site, 'staff_only = false\nevery = "2h"')
    for id, folder in zip("abc", ["", "de", "de"], strict=True):
        site.put(id, id, "Text.", folder)
    site.hold_at = "c"
    turns, timeout = [], asyncio.timeout

    def noting_turns(seconds):
        made = timeout(seconds)
        turns.extend([made] if seconds == sync._SECONDS_A_TURN else [])
        return made

    monkeypatch.setattr(asyncio, "timeout", noting_turns)
    await world.start()
    await site.is_holding.wait()

    calls = len(site.calls)
    await world.sweep("sources")  # as a second worker would
    assert len(site.calls) == calls
    assert (await world.write("lina@example.com", "怎么重置密码？")).replies

    turns[0].reschedule(0)  # its time is up
    await world.until(
        "SELECT count(*) = 0 FROM jobs WHERE task = 'sweep_sources' AND worker IS NOT NULL"
    )
    assert company.stored().keys() == {"a", "b"}
    site.hold_at, site.calls = None, []
    await world.sweep("sources")
    assert site.calls == ["/maps/de.xml.gz", "/help/c"]
    await world.sweep("sources")  # it is not due
    assert len(site.calls) == 2
    assert "3 articles, as of" in (await world.cli("doctor")).stdout

    site.is_down = True
    company.edit("staff_only = false", "staff_only = true")
    await world.sweep("source_settings")
    assert company.stored("is_for_staff") == dict.fromkeys("abc", True)
    await world.sql("UPDATE sources SET walked_at = now() - interval '2 hours'")
    await world.sweep("sources")
    doctor = await world.cli("doctor")
    assert (doctor.exit_code, "HTTP 503" in doctor.stdout) == (1, True)

    company.disconnect()
    await world.sweep("source_settings")
    assert company.stored() == {}
