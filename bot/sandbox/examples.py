"""Tickets from the sample company's customers, one for each thing worth seeing."""

from typing import NamedTuple


class Example(NamedTuple):
    email: str
    text: str


EXAMPLES = {
    "duplicate": Example("liuyang@example.com", "9月12号被扣了两次39块，麻烦把多扣的那笔退给我"),
    "prorated": Example("wangfang@example.com", "公司要注销了，剩下几个月的年费请退给我们"),
    "two_signatures": Example("zhouting@example.com", "十月的账单重复扣款了，请退一笔"),
    "which": Example("zhulin@example.com", "我想退一个套餐，帮我办一下"),
    "declined": Example("chenjing@example.com", "这个月没怎么用，我要退款"),
    "english": Example(
        "emma.clarke@example.com",
        "Hi, I bought the annual Pro plan on Friday and it isn't what we need. Please refund it.",
    ),
    "how_to": Example("chenjing@example.com", "怎么关闭自动续费？另外专票怎么开？"),
    "account": Example("yangfan@example.com", "为什么这个月扣款失败了"),
    "person": Example("zhangwei@example.com", "三天都没人理，我要投诉。回电 13800138000"),
}
