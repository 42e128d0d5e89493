"""The sample companies: their files, and a ticket for each thing worth seeing."""

import csv
from dataclasses import dataclass
from decimal import Decimal
from pathlib import Path
from typing import NamedTuple

from db.billing.imports import Table

_HERE = Path(__file__).parent


class Example(NamedTuple):
    sender: str  # an e-mail address or a phone number
    text: str


@dataclass(frozen=True)
class Sample:
    name: str
    folder: Path
    tables: tuple[Table, ...]  # in the order of their import, which ends with the charges
    known_by: str  # the column of customers.csv that a ticket names its sender by
    examples: dict[str, Example]  # the demo opens with the first

    def rows(self, table: str) -> list[dict[str, str]]:
        return list(csv.DictReader((self.folder / f"{table}.csv").read_text("utf-8").splitlines()))

    def payments(self) -> dict[str, Decimal]:
        """What each payment reference was for."""
        return {
            row["payment_ref"]: Decimal(row.get("paid_amount") or row["amount"])
            for row in self.rows(self.tables[-1])
        }


SAAS = Sample(
    name="saas",
    folder=_HERE / "company",
    tables=("customers", "subscriptions", "invoices"),
    known_by="email",
    examples={
        "duplicate": Example(
            "liuyang@example.com", "9月12号被扣了两次39块，麻烦把多扣的那笔退给我"
        ),
        "prorated": Example("wangfang@example.com", "公司要注销了，剩下几个月的年费请退给我们"),
        "two_signatures": Example("zhouting@example.com", "十月的账单重复扣款了，请退一笔"),
        "renewal": Example("lina@example.com", "那下个月别扣了"),
        "which": Example("zhulin@example.com", "我想退一个套餐，帮我办一下"),
        "declined": Example("chenjing@example.com", "这个月没怎么用，我要退款"),
        "english": Example(
            "emma.clarke@example.com",
            "Hi, I bought the annual Pro plan on Friday and it isn't what we need."
            " Please refund it.",
        ),
        "how_to": Example("chenjing@example.com", "怎么关闭自动续费？另外专票怎么开？"),
        "account": Example("yangfan@example.com", "为什么这个月扣款失败了"),
        "person": Example("zhangwei@example.com", "三天都没人理，我要投诉。回电 13800138000"),
    },
)
SHOP = Sample(
    name="shop",
    folder=_HERE / "companies/shop",
    tables=("customers", "orders"),
    known_by="phone",
    examples={
        "one_item": Example("13800001001", "马克杯不想要了，请退款"),
        "unshipped": Example("13800001008", "还没发货吧？整单都不要了，退款"),
        "damaged": Example("13800001010", "花瓶到手就是碎的，请退款"),
        "two_signatures": Example("13800001032", "活动取消了，这单全部退掉，请退款"),
        "address": Example("13800001008", "地址填错了，请帮我改一下"),
        "which_item": Example("13800001017", "我要退货"),
        "declined": Example("13800001012", "大闸蟹家里没人吃，我要退款"),
        "english": Example("13800001014", "I haven't used it. Please refund my order."),
        "parcel": Example("13800001025", "我的快递到哪了"),
        "how_to": Example("13800001026", "满多少包邮？"),
        "person": Example("13800001009", "晾衣架不想要了，给我退款"),
    },
)
GYM = Sample(
    name="gym",
    folder=_HERE / "companies/gym",
    tables=("customers", "packages"),
    known_by="phone",
    examples={
        "part_used": Example("13800002002", "下个月要搬家了，团课卡剩下的请退给我"),
        "lessons_left": Example("13800002016", "算上送的，我私教还剩几节"),
        "closed": Example("13800002003", "你们门店停业了，储值卡请退款"),
        "two_signatures": Example("13800002005", "膝盖受伤练不了了，年卡请退款"),
        "freeze": Example("13800002016", "要出差，帮我办理停卡"),
        "which_card": Example("13800002010", "你好，我要退卡"),
        "declined": Example("13800002009", "单车卡一直没去，我要退款"),
        "english": Example("13800002007", "I haven't started yet. Please refund my membership."),
        "how_to": Example("13800002019", "停卡最多能停多久？"),
        "person": Example("13800002015", "康复课不用上了，请退款"),
    },
)
SAMPLES = {sample.name: sample for sample in (SAAS, SHOP, GYM)}
