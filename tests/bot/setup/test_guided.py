import asyncio
import io
import shlex
import shutil

import pytest
import segno
from typer.testing import CliRunner

from bot.cli import app
from bot.config.file import load_config
from bot.sandbox.world import COMPANY, FINANCE, SUPPORT
from bot.setup import templates
from tests.support.harness import DATA
from tests.support.model_server import fails, running_model, says

TABLES = " ".join(
    shlex.quote(str(COMPANY / f"{name}.csv")) for name in ("invoices", "customers", "subscriptions")
)


def is_drawn(link, screen):
    segno.make(link, error="L").terminal(drawing := io.StringIO(), compact=True, border=2)
    return drawing.getvalue() in screen.text


def people_in(newcomer):
    config = load_config(newcomer.folder / "supportpilot.toml")
    return {each.name: (each.ids[newcomer.platform], *each.roles) for each in config.people}


def comments_in(text):
    return [line.partition("#")[2] for line in text.splitlines() if "#" in line]


@pytest.mark.parametrize("platform", ["feishu"])
async def test_from_one_scan_to_a_refund_on_feishu(newcomer, tmp_path):
    sandbox = newcomer.world.sandbox
    articles = shutil.copytree(COMPANY / "help", tmp_path / "帮助 中心 (新)")

    async with newcomer.init() as screen, running_model() as model:
        await screen.answer("Language")
        await screen.answer("公司名称", '云账 "Cloud" #1')
        await screen.answer("哪个办公软件", "飞书")
        await screen.answer("退款规则", "９")
        await screen.answer("1 到 4", "２")
        await screen.answer("怎么接入")
        link = (await screen.sees(r"(http\S+)\n"))[1]
        assert is_drawn(link, screen)
        newcomer.scans.scan(link)

        first = await screen.code()
        await newcomer.write("he", SUPPORT, first)  # read over the shoulder of Amy, who scanned
        await screen.sees("另一个账号")
        await newcomer.write("amy", SUPPORT, f"0000-0000 {first}")
        await screen.sees("不是当前的验证码")
        replay = await newcomer.write("amy", SUPPORT, first.replace("-", ""))
        second = await screen.code()
        await replay()
        await screen.sees("不是当前的验证码")
        await newcomer.write("amy", SUPPORT, second)
        await screen.answer("已经用过")
        await newcomer.write("amy", FINANCE, await screen.code())

        await screen.sees("(?s)谁是客服.*等待")
        replay = await newcomer.write("amy", SUPPORT, "和我", "he")
        await screen.answer("把 小何 设为客服")
        await screen.answer("你的姓名", "Amy")
        await screen.answer("还有其他")
        await screen.sees("(?s)谁是财务.*等待")
        await replay()
        await newcomer.write("he", FINANCE, "我")
        await screen.sees("只有你能添加")
        await newcomer.write("amy", FINANCE, "", "lin", "he")
        await screen.answer("把 林会计 设为财务")
        await screen.answer("把 小何 设为财务", "n")
        await screen.answer("还有其他")
        await screen.sees("(?s)谁是财务负责人.*等待")
        await newcomer.write("amy", FINANCE, "", "zhou")
        await screen.answer("把 周总 设为")
        await screen.answer("还有其他")

        await screen.answer("导出文件", "/no/such.csv")
        await screen.answer("找不到", f"{TABLES} ")
        for kind in ("账单", "客户名单", "订阅记录"):
            await screen.answer(f"看起来是{kind}")
        await screen.answer("帮助文章", COMPANY / "help/login.md")
        escaped = "".join(f"\\{each}" if each in " ()" else each for each in str(articles))
        await screen.answer("需要一个文件夹", f"{escaped} ")

        model.will(fails(400, message="sk-mistyped is no key"), says("OK"))
        await screen.answer("哪家的模型", "8")
        await screen.answer("接口地址", f"{model.url}/chat/completions")
        await screen.answer("模型名称", "main")
        await screen.answer("API Key", "sk-mistyped")
        for question in ("再试", "接口地址", "模型名称"):
            await screen.answer(question)
        await screen.answer("API Key", "sk-it's $right")

        await screen.answer("测试卡片？")
        await screen.sees("等待点击")
        await sandbox.click("ou_he", await newcomer.test_card(), "点这里")
        await screen.answer("小何 不是审批人")
        await screen.sees("等待点击")
        await sandbox.click("ou_lin", await newcomer.test_card(after=1), "点这里")
        await screen.sees("(?s)设置完成.*手工打款")
        assert await screen.process.wait() == 0

        assert people_in(newcomer) == {
            "小何": ("ou_he", "support"),
            "Amy": ("ou_amy", "support"),
            "林会计": ("ou_lin", "finance"),
            "周总": ("ou_zhou", "controller"),
        }
        assert newcomer.dotenv["LLM_API_KEY"] == "sk-it's $right"
        assert "sk-mistyped" not in screen.text
        assert newcomer.scans.addons["callbacks"] == {"items": ["card.action.trigger"]}
        written = (newcomer.folder / "supportpilot.toml").read_text().replace("#1", "")
        assert comments_in(written) == comments_in(templates.new_config("feishu", "saas"))
        written = (newcomer.folder / ".env").read_text()
        assert comments_in(written) == comments_in(templates.blank_dotenv())
        newcomer.keeps_secrets(screen)
        await newcomer.can_refund()


@pytest.mark.chaos
@pytest.mark.parametrize("platform", ["dingtalk"])
async def test_it_resumes_after_ctrl_c_and_a_crash_on_dingtalk(newcomer):
    sandbox, scans = newcomer.world.sandbox, newcomer.scans
    scans.takes_our_name = False

    async with newcomer.init("--platform", "dingtalk") as first:
        await first.answer("Language", "2")
        await first.answer("company's name", "Cloud Books")
        await first.answer("Time zone", "Beijing")
        await first.answer("Europe/London")
        await first.answer("Currency", "cny")
        await first.answer("refund policy")
        await first.answer("How shall we")
        await first.answer(r"did not work \(DingTalk 40035")
        await first.answer("DINGTALK_CLIENT_ID", scans.app_id)
        await first.answer("DINGTALK_CLIENT_SECRET", "a-mistyped-secret")
        await first.sees("were not saved")
        scans.takes_our_name = True
        await first.answer("How shall we", "1")
        await first.sees("Press Enter to type")
        scans.attempts[-1].state = "declined"
        await first.answer(r"\[code\] was declined", "1")
        await first.sees("Press Enter to type")
        first.type("\n")
        await first.answer("DINGTALK_CLIENT_ID")
        await first.answer("How shall we", "1")
        await first.sees("Press Enter to type")
        scans.scan()

        await newcomer.write("he", FINANCE, await first.code())
        await first.answer("from 小何.*Was that you", "n")
        await newcomer.write("amy", SUPPORT, await first.code())
        await first.answer("from Amy.*Was that you")
        old_code = await first.code()
        first.type("\x03")
        await first.sees("Stopped")
        assert await first.process.wait() == 130

    async with newcomer.init() as second:
        code = await second.code()
        await newcomer.write("he", FINANCE, old_code)
        await second.sees("without the current code")
        await newcomer.write("amy", "user:amy", code)
        await second.sees("direct chat")
        await newcomer.write("amy", FINANCE, code)
        await second.answer("Was that you")
        await second.sees("(?s)role Support.*Waiting")
        await newcomer.write("amy", SUPPORT, "me")
        await second.answer("Give Amy the role Support")
        await second.answer("Anyone else")
        await second.sees("(?s)role Finance.*Waiting")
        await newcomer.write("amy", FINANCE, "", "lin", "zhou")
        await second.sees("one colleague in each")
        await newcomer.write("amy", FINANCE, "", "lin")
        await second.answer("name of the colleague", "Amy")
        await second.answer("Somebody else is listed as Amy", "Lin")
        await second.sees("Anyone else")  # and here it is killed

    async with newcomer.init() as third:
        await newcomer.write("amy", SUPPORT, await third.code())
        await third.answer("Was that you")
        await third.sees("(?s)role Controller.*Waiting")
        await newcomer.write("amy", FINANCE, "", "zhou")
        await third.answer("name of the colleague", "Zhou")
        await third.answer("Anyone else")
        await third.answer("Drag in your export", f'"{COMPANY}"')
        for _ in range(3):
            await third.answer("Is that right")
        await third.answer("help articles", (COMPANY / "help").as_uri())
        await third.answer("Whose model")
        await third.answer("Post a test card")
        await third.sees("Waiting for the click")
        await sandbox.click("ou_lin", await newcomer.test_card(), "Click here")
        await third.sees("(?s)is set up.*by hand")
        assert await third.process.wait() == 0

    assert people_in(newcomer) == {
        "Amy": ("amy", "support"),
        "Lin": ("lin", "finance"),
        "Zhou": ("zhou", "controller"),
    }
    assert newcomer.dotenv["DINGTALK_CORP_ID"] == sandbox.dingtalk.corp_id
    assert "a-mistyped-secret" not in first.text
    assert b"\x1b[2J" not in first.raw
    newcomer.keeps_secrets(first, second, third)
    await newcomer.can_refund("Approve")


@pytest.mark.parametrize("platform", ["wecom"])
async def test_on_wecom_each_person_writes_to_the_bot(newcomer):
    async with newcomer.init("--company", "saas") as screen:
        await screen.answer("Language")
        await screen.answer("公司名称", "云账")
        await screen.answer("哪个办公软件", "3")
        await screen.answer("怎么接入")
        await screen.sees("等待扫码")
        assert is_drawn(newcomer.scans.link, screen)
        newcomer.scans.scan()
        await newcomer.write("amy", SUPPORT, await screen.code())
        await screen.answer("是你本人")
        await newcomer.write("amy", FINANCE, await screen.code())

        await screen.answer("谁是客服")
        await screen.answer("谁是财务", "林会计")
        await newcomer.write("he", FINANCE, await screen.code())  # it was passed on carelessly
        await screen.answer("是 林会计 本人", "n")
        await screen.answer("谁是财务", "林会计")
        lins = await screen.code()
        await newcomer.write("lin", "user:wo_lin", lins)
        await screen.answer("是 林会计 本人")
        await screen.answer("还有其他")
        await screen.answer("谁是财务负责人", "周总")
        await newcomer.write("lin", FINANCE, await screen.code())
        await screen.answer("名单里的 林会计 发的")
        await screen.answer("谁是财务负责人", "周总")
        zhous = await screen.code()
        await newcomer.write("he", FINANCE, lins)
        await screen.sees("不是当前的验证码")
        await newcomer.write("zhou", FINANCE, zhous)
        await screen.answer("是 周总 本人")
        await screen.answer("还有其他")

        await screen.answer("导出文件", COMPANY / "customers.csv")
        await screen.answer("看起来是")
        await screen.answer("还没有可退款", f"{COMPANY}/invoices.csv {COMPANY}/subscriptions.csv")
        await screen.answer("看起来是")
        await screen.answer("看起来是")
        await screen.answer("帮助文章", COMPANY / "help")
        await screen.answer("哪家的模型")
        await screen.answer("测试卡片？")
        await screen.sees("等待点击")
        toast = await newcomer.world.sandbox.click("ou_zhou", await newcomer.test_card(), "点这里")
        await screen.sees("(?s)设置完成.*手工打款")
        assert (toast["type"], await screen.process.wait()) == ("success", 0)

    assert people_in(newcomer) == {
        "林会计": ("wo_lin", "finance"),
        "周总": ("wo_zhou", "controller"),
    }
    newcomer.keeps_secrets(screen)
    await newcomer.can_refund()


@pytest.mark.parametrize("platform", ["feishu"])
async def test_piped_answers_add_only_what_a_company_has_not_set(newcomer, monkeypatch):
    world, scans = newcomer.world, newcomer.scans
    config, dotenv = newcomer.folder / "supportpilot.toml", newcomer.folder / ".env"
    config.write_text(theirs := world.sandbox.configuration().replace('"zh-CN"', '"en"', 1))
    dotenv.write_text(f"FEISHU_APP_ID={scans.app_id}  # the old app\n")
    monkeypatch.chdir(newcomer.folder)

    async def init(*answers, **env):
        piped = "".join(f"{each}\n" for each in answers)
        arguments = {"input": piped, "env": newcomer.env | env, "catch_exceptions": False}
        return await asyncio.to_thread(CliRunner().invoke, app, ["init", "--guided"], **arguments)

    assert "The input ended" in (await init("wrong")).stderr
    assert "FEISHU_APP_SECRET" not in newcomer.dotenv

    bill = DATA / "exports/wechat-trade-bill.csv"
    done = await init(scans.secret, "n", COMPANY / "help/login.md", bill, "", "", "n")
    assert done.exit_code == 0
    assert "its header is not that of" in done.stdout
    assert "Still to do: Help centre, Test card." in done.stdout
    assert scans.secret not in done.output
    assert (config.read_text(), scans.attempts) == (theirs, [])
    assert dotenv.read_text().startswith(f"FEISHU_APP_ID={scans.app_id}  # the old app\n")

    saved = dotenv.read_text()
    assert "never overwritten" in (await init(FEISHU_APP_SECRET="wrong")).stderr
    await world.sql("INSERT INTO workers VALUES (gen_random_uuid(), now())")
    assert "SupportPilot is running" in (await init()).stderr
    assert dotenv.read_text() == saved
