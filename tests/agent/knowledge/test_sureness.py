import psycopg
import pytest
import pytest_asyncio
from psycopg.conninfo import make_conninfo

from agent.knowledge.choosing.ranking import Earlier, rank
from agent.knowledge.choosing.sureness import sure_of
from agent.knowledge.library import Audience, Library
from agent.language.text import language_of
from agent.settings import Knowledge
from db.core.connection import open_database

pytestmark = pytest.mark.asyncio(loop_scope="module")


@pytest_asyncio.fixture(scope="module", loop_scope="module")
async def sample(cluster):
    """The sample's help centre, which these tests only read."""
    with psycopg.connect(cluster, autocommit=True) as conn:
        conn.execute("CREATE DATABASE sureness TEMPLATE sample")
    async with open_database(make_conninfo(cluster, dbname="sureness")) as db:
        yield Library(db)


async def all_quoted(library, question, earlier="", is_on_topic=True, **needed):
    ranking = await rank(
        library,
        question,
        Audience(language_of(f"{earlier} {question}") or "en"),
        earlier=Earlier(earlier, await quoted(library, earlier)) if earlier else None,
        is_on_topic=is_on_topic,
    )
    return [passage.id for passage in sure_of(ranking, Knowledge(**needed))]


async def quoted(library, question, earlier="", **options):
    return next(iter(await all_quoted(library, question, earlier, **options)), None)


@pytest.mark.parametrize(
    ("question", "passage"),
    [
        ("Do you guys take Alipay?", "payments.en#1"),
        ("专业版多少钱", "plans-and-pricing#1"),
        ("发票怎么开", "tax-invoices#1"),
        ("請問退款會收手續費嗎？純粹了解一下", "refund-policy#7"),
        ("how do i cancle my subscription", "renewal-and-cancellation.en#3"),
        ("We rebranded last month. How can I update the company name?", "account-details.en#3"),
        ("导出明细账一直弹E1042 试了三回了", "export#2"),
        ("E1042啥意思", "export#2"),
        ("两笔能不能合开一张票", "tax-invoices#6"),
        ("I need a receipt for last month", "bills-and-receipts.en#2"),
        (
            "We moved offices last month and it has been chaos, and IT shuts the old mailbox down"
            " on Friday. Where do I change the email I sign in with?",
            "account-details.en#1",
        ),
        ("reset my wifi password", None),
        ("这件衣服有大码吗", None),
        ("导出报表报错 E2077 怎么办", None),
        ("How do I cancel my flight?", None),
        ("How much does a mattress cost?", None),
        ("路由器密码怎么改", None),
        ("it doesn't work", None),
        ("你好", None),
        ("", None),
    ],
)
async def test_a_passage_is_quoted_only_if_it_answers(sample, question, passage):
    assert await quoted(sample, question) == passage


@pytest.mark.parametrize(
    ("earlier", "question", "passage"),
    [
        ("Why did my payment fail?", "How do I fix it?", "payments.en#4"),
        ("专业版多少钱", "那年付呢？", "plans-and-pricing#1"),
        ("怎么增加席位", "多少钱", "seats#1"),
        ("what is error E1042", "How do I fix it?", "export.en#2"),
        ("发票抬头写错了", "要钱不", "invoice-corrections#1"),
        ("为什么扣款失败", "咋补交", "payments#7"),
        ("Why can't I upload an attachment?", "max size?", "printing-and-attachments.en#3"),
        ("How do I turn on 2FA?", "what if i lose my phone", "security.en#2"),
        ("How much is an extra seat?", "We only need 6 now. How do I reduce them?", "seats.en#3"),
        ("My account is locked", "How long does a refund take?", "refund-process.en#3"),
        ("How do I upgrade?", "I'll talk to my boss", None),
        ("专业版多少钱", "密码忘了怎么办", "password#1"),
        ("How do I export a report?", "Do you take Alipay?", "payments.en#1"),
        ("How much is Pro?", "And mattresses?", None),
        ("Why did my payment fail?", "ok thanks", None),
        ("Why did my payment fail?", "Thanks, how are you?", None),
        ("怎么开发票", "在吗？", None),
    ],
)
async def test_only_a_follow_up_leans_on_the_earlier_question(sample, earlier, question, passage):
    assert await quoted(sample, question, earlier) == passage


async def test_two_passages_that_are_nearly_tied_are_both_quoted(sample):
    assert set(await all_quoted(sample, "发票怎么开")) == {"tax-invoices#1", "tax-invoices#2"}
    assert await all_quoted(sample, "密码忘了怎么办") == ["password#1"]


async def test_a_question_on_topic_needs_less_evidence(sample):
    assert await quoted(sample, "I want to cancel") == "renewal-and-cancellation.en#3"
    assert await quoted(sample, "I want to cancel", is_on_topic=False) is None


async def test_each_setting_makes_it_stricter(sample):
    question = "We rebranded last month. How can I update the company name?"

    assert await quoted(sample, question, min_coverage=0.9) is None
    assert await quoted(sample, "I want to cancel", min_chance=0.95) is None
