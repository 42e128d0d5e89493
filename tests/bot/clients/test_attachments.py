"""Files to and from the platforms, and the limits on a download. Every server here is our own."""

import asyncio
import gzip
import json
from contextlib import aclosing, asynccontextmanager

import pytest
from fastapi import FastAPI, Request, Response
from fastapi.responses import RedirectResponse, StreamingResponse
from hypothesis import given
from hypothesis import strategies as st

from bot.clients import attachments
from bot.clients.attachments import AttachmentSource, Downloads, FileHosts
from bot.clients.errors import MissingScope, Refused
from bot.clients.http import Http
from bot.config.environment import VisionSettings
from bot.runtime.server import address_of, listen, serving
from bot.runtime.services import open_services
from bot.sandbox.world import FINANCE, SUPPORT
from db.core.errors import SetupError
from db.tickets.attachments import Attachment, Downloaded
from db.tickets.tickets import Thread
from handlers.chat.dingtalk.content import attachments_in
from handlers.chat.events import AS_JSON
from handlers.chat.feishu.content import attachments_of
from tests.support.harness import LIN

WORD = b"PK\x03\x04" + bytes(range(256)) + b"\r\n\n\r"


@asynccontextmanager
async def file_server():
    """Its address, and the credentials that came with each request."""
    app, heard = FastAPI(), []

    async def without_end(pause):
        while True:
            yield b"x" * 100
            await asyncio.sleep(pause)

    @app.get("/{what}")
    async def serve(request: Request, what: str, to: str = ""):
        heard.append(request.headers.get("authorization"))
        named = {"content-disposition": "attachment; filename*=UTF-8''%E5%90%88%E5%90%8C.docx"}
        return {
            "file": Response(WORD, headers=named),
            "redirect": RedirectResponse(to or "/redirect"),
            "endless": StreamingResponse(without_end(0)),
            "slow": StreamingResponse(without_end(5)),
            "packed": Response(gzip.compress(bytes(10**5)), headers={"content-encoding": "gzip"}),
            "busy": Response(status_code=503),
        }[what]

    with listen() as listener:
        async with serving(app, listener):
            yield address_of(listener), heard


class Service(AttachmentSource):
    def __init__(self, http, home, **env):
        self.files = FileHosts("It", env, http, home)

    async def fetch(self, attachment, most_bytes):
        return await self.files.get(attachment.handle["at"], most_bytes, {"authorization": "key"})

    async def gives(self, address):
        wanted = [Attachment("file", {"at": address})]
        (result,) = await Downloads({"it": self}).from_source("it", wanted, 1000)
        return result if isinstance(result, Downloaded) else result.why


async def test_a_download_is_capped_and_stays_at_the_services_own_addresses(monkeypatch):
    async with (
        file_server() as (home, at_home),
        file_server() as (other, elsewhere),
        aclosing(Http()) as http,
    ):
        service, away = Service(http, home), f"/redirect?to={other}/file"
        assert await service.gives("/redirect?to=/file") == Downloaded("合同.docx", WORD)
        assert at_home == ["key", "key"]
        disguised = other.replace("//", f"//{home.removeprefix('http://')}@")
        for address in (away, f"{other}/file", f"{disguised}/file", "", "http://[", "file:x"):
            assert await service.gives(address) == "foreign_address", address
        assert elsewhere == []

        allowed = Service(http, home, ATTACHMENT_HOSTS=f"{other},")
        assert (await allowed.gives(away)).content == WORD
        assert elsewhere == [None]

        assert await service.gives("/redirect") == "refused"  # in a circle
        assert await service.gives("/endless") == "too_large"
        assert await service.gives("/packed") == "refused"
        assert await service.gives("/busy") == "unavailable"
        monkeypatch.setattr(attachments, "SECONDS", 0.1)
        assert await service.gives("/slow") == "unavailable"


def test_a_named_host_is_matched_whole_and_reached_over_https():
    """Nothing is fetched."""
    env = {"ATTACHMENT_HOSTS": "bucket.invalid"}
    own = FileHosts("It", env, None, "https://home.invalid", ["*.files.invalid"]).for_people
    assert own("http://a.files.invalid/x%2Fy?s=%2B") == "https://a.files.invalid/x%2Fy?s=%2B"
    assert own("http://bucket.invalid/x") == "https://bucket.invalid/x"
    for host in ("a.files.invalid.invalid", "afiles.invalid", "a.files.invalid:8443"):
        assert own(f"https://{host}/x") is None
    assert own("http://home.invalid/x") is None


def test_the_main_models_key_is_not_for_another_vision_provider():
    main = {"LLM_BASE_URL": "https://a.invalid/v1", "LLM_MODEL": "m", "LLM_API_KEY": "key"}
    vision = {"LLM_VISION_MODEL": "eyes"}
    assert VisionSettings.of(main | vision).address_and_key == ("https://a.invalid/v1", "key")
    apart = main | vision | {"LLM_VISION_BASE_URL": "https://b.invalid/v1"}
    assert VisionSettings.of(apart).address_and_key == ("https://b.invalid/v1", None)
    with pytest.raises(SetupError, match="LLM_VISION_BASE_URL"):
        VisionSettings.of(vision)


@pytest.mark.parametrize("transports", [("feishu-webhook", "dingtalk-webhook")], ids=["both"])
async def test_files_come_from_staff_and_go_to_them(stopped_world):
    world, sandbox = stopped_world, stopped_world.sandbox
    await world.start(worker=False)
    on_feishu = await sandbox.feishu_people.show(LIN, SUPPORT, "审一下", WORD, name="合同.docx")
    await sandbox.feishu_people.show(LIN, f"user:{LIN}", "", WORD, name="合同.docx")
    await sandbox.dingtalk_people.show("lin", "user:lin", "", WORD, name="合同.docx")
    queued = "SELECT arguments ->> 'mention' FROM jobs WHERE task = 'read_mention' ORDER BY id"
    quoted, _, direct = mentions = [AS_JSON.validate_json(m) for (m,) in await world.sql(queued)]

    async with open_services(world.env) as services:
        downloads = Downloads(services.platforms)
        for mention in mentions:
            assert await downloads.of(mention, 1000) == [Downloaded("合同.docx", WORD)]
            assert (await downloads.of(mention, 100))[0].why == "too_large"
            sandbox.feishu.access_tokens.clear()  # as when a token is withdrawn

        sandbox.feishu.messages[on_feishu.root_id].state = "confidential"
        assert "anti-leak" in (await downloads.of(quoted, 1000))[0].detail
        sandbox.feishu.scopes.remove("im:message:readonly")
        assert "im:message:readonly" in (await downloads.of(quoted, 1000))[0].detail
        async with file_server() as (sandbox.dingtalk.links_begin, heard):
            assert ((await downloads.of(direct, 1000))[0].why, heard) == ("foreign_address", [])
        sandbox.dingtalk.download_codes.clear()
        assert (await downloads.of(direct, 1000))[0].why == "refused"

        for to in (quoted.thread, direct.thread, Thread("dingtalk", FINANCE)):
            platform = services.platforms[to.platform]
            await platform.post_file(to, "审查意见.docx", WORD, "key")
            sent = sandbox.chat(to.chat_id)[-1].file
            assert (sent.name, sent.content) == ("审查意见.docx", WORD)
            with pytest.raises(Refused):
                await platform.post_file(to, "empty.docx", b"", "another")
        sandbox.feishu.scopes.remove("im:resource")
        with pytest.raises(MissingScope, match="im:resource"):
            await services.platforms["feishu"].post_file(quoted.thread, "a.docx", WORD, "third")


KEYS = ("content", "richText", "chatRecord", "type", "downloadCode", "fileName")
KEYS += ("tag", "files", "image_key", "file_key", "file_name")
SHAPES = st.recursive(
    st.sampled_from([None, 1, "", "img", "picture", "\x00\ud83d", "[" * 2000]),
    lambda inner: (
        st.lists(inner, max_size=2) | st.dictionaries(st.sampled_from(KEYS), inner, max_size=3)
    ),
    max_leaves=6,
)


@given(SHAPES, st.sampled_from(["image", "file", "post"]))
def test_any_shape_gives_attachments_that_can_be_stored(content, kind):
    found = [*attachments_in(content, kind, is_quoted=False)]
    found += attachments_of("om_1", kind, json.dumps(content))
    assert (
        b"\x00" not in "".join(each.name + "".join(each.handle.values()) for each in found).encode()
    )
