import pytest

from agent.language.text import normalise, own_words
from agent.triage.refund_wording import refund_want

WORDINGS = {
    "refund": [
        "退款",
        "退钱！",
        "本来不想退的，现在请给我退款",
        "請幫我辦理退款",
        "能帮我把这笔退了吗？",
        "不想用了，把钱还给我",
        "如果可以的话请退款",
        "申请退款。大概几天到账？",
        "扣了两次，麻烦处理一下",
        "I want my money back",
        "Could you refund the last invoice?",
        "Cancel my plan and refund me.",
        "If possible, please refund it",
    ],
    "refund_hint": ["是不是重复扣款了？", "I was charged twice this month"],
    "refund_question": [
        "年付可以退款吗",
        "原本打算让你们把钱退给我，现在用顺手了",
        "I was going to ask you to refund it, but it works now",
        "怎么申请退款",
        "如果我下个月不用了，我想退款",
        "再不解决，我就要退款了",
        "怎么撤回退款申请",
        "退款\n你们的退款政策是什么",
        "Can I get a refund?",
        "If I cancel, I want to know about a refund",
    ],
    "refund_status": [
        "我上周申请了退款，还没到账",
        "退款进度怎么样了",
        "Where is my refund?",
        "I haven't received the refund",
    ],
    "withdrawal": [
        "先不退了",
        "我要退款。算了，不用退了",
        "请撤销退款申请",
        "Please cancel my refund request",
    ],
    None: [
        "我不是要退款，只想开发票",
        "怎么退出登录",
        "软件总是闪退，请处理",
        "退款已经收到了，谢谢",
        "I'm not asking for a refund",
        "好的\n\nOn Mon, 12 Oct 2026, Support wrote:\n> Reply 'I want a refund'",
        "收到\n发件人: 客服\n发送时间: 昨天\n我要退款",
    ],
}


@pytest.mark.parametrize(
    ("text", "want"), [(text, want) for want, texts in WORDINGS.items() for text in texts]
)
def test_only_a_demand_is_a_demand(text, want):
    assert refund_want(normalise(own_words(text))) == want
