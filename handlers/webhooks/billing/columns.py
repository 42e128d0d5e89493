"""The columns of each table, the names that they go by, and how a row of them is read."""

import re
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, replace
from decimal import Decimal
from functools import lru_cache
from typing import Any

from db.billing.imports import Table
from handlers.webhooks.billing import values
from handlers.webhooks.billing.values import Clock, one_of

NOTHING = frozenset({"", "-", "--", "—", "null", "NULL", "None", "N/A", "n/a", "NA", "\\N", "无"})
_REQUIRED = object()
_SUMS = (
    "amount",
    "paid_amount",
    "refunded_amount",
    "unit_price",
    "list_price",
    "shipping_fee",
    "discount",
)

_PLAN = one_of(
    {
        "standard": "标准版",
        "basic": "基础版",
        "pro": "专业版",
        "premium": "高级版",
        "team": "团队版",
        "enterprise": "企业版",
    },
    or_any=True,
)
_CYCLE = one_of(
    {"monthly": "month 月 月付 按月 包月", "yearly": "year annual annually 年 年付 按年 包年"},
    or_any=True,
)
_STANDING = one_of(
    {
        "active": "正常 生效中 有效 使用中",
        "past_due": "逾期 已逾期 欠费",
        "cancelled": "canceled 已取消 已终止",
    },
    or_any=True,
)
_STATUS = one_of(
    {
        "paid": "succeeded success 已支付 已付款 已付 支付成功",
        "open": "unpaid pending 待支付 未支付 待付款 未付款",
        "failed": "失败 支付失败 扣款失败",
        "void": "voided cancelled canceled 作废 已作废 已取消 已关闭",
        "refunded": "已退款 全额退款 已全额退款",
        "partially_refunded": "部分退款 已部分退款",
    }
)
_PROGRESS = one_of(
    {
        "unpaid": "pending 待支付 未支付 待付款 未付款",
        "paid": "unfulfilled 已支付 已付款 待发货 未发货",
        "shipped": "已发货 运输中 待收货",
        "delivered": "completed 已签收 已收货 已完成 交易成功",
        "cancelled": "canceled 已取消 已关闭 交易关闭",
        "refunded": "已退款 全额退款",
    }
)
_UNIT = one_of(
    {
        "sessions": "session lessons 次 节 课时 次卡 课包",
        "money": "元 金额 储值 储值卡",
        "days": "day 天 期限卡",
    }
)
_GATEWAY = one_of(
    {
        "stripe": "",
        "wechat": "wechatpay wechat_pay wxpay 微信 微信支付",
        "alipay": "支付宝",
        "marketplace": "平台",
        "bank_transfer": "bank wire transfer 银行转账 对公转账 转账 汇款",
    },
    or_any=True,
)


@dataclass(frozen=True, slots=True)
class Column:
    name: str
    also: str  # its other names. Those after a | count only if the file has none before it
    read: Callable[[str], Any]
    default: Any = _REQUIRED
    needed_for: str = ""  # the rows that cannot do without it, though it has a default

    @property
    def is_required(self) -> bool:
        return self.default is _REQUIRED


class BadValue(Exception):
    """Its text begins with the column, if one is to blame."""


def columns_of(table: Table, clock: Clock) -> list[Column]:
    name, text, truth = values.identifier, values.text, values.truth
    customer = Column(
        "customer_id",
        "customer 客户编号 客户id 客户号"
        " | 会员编号 会员id 学员编号 学员id 学号 用户编号 用户id 买家id",
        name,
    )
    currency = Column("currency", "币种 货币", values.currency)
    paid_at = Column(
        "paid_at",
        "paid_date payment_date 支付时间 支付日期 付款时间 付款日期"
        " | 缴费时间 缴费日期 购买时间 购买日期 充值时间",
        clock.moment,
        None,
        needed_for="what is paid",
    )
    payment = [
        Column(
            "payment_ref",
            "payment_id payment_reference 支付流水号 流水号 支付单号 交易号 交易单号",
            name,
            None,
        ),
        Column("gateway", "payment_method channel 支付方式 支付渠道", _GATEWAY, None),
        Column(
            "refunded_amount",
            "amount_refunded 已退金额 退款金额 已退款金额",
            values.amount,
            Decimal(0),
        ),
    ]
    columns: dict[Table, list[Column]] = {
        "customers": [
            Column("id", customer.also.replace("customer", "customer_id 编号"), name),
            Column(
                "name", "customer_name 姓名 名称 客户名称 客户姓名 联系人 | 会员姓名 学员姓名", text
            ),
            Column("email", "email_address 邮箱 电子邮箱 电子邮件 邮箱地址", values.email, ""),
            Column(
                "phone",
                "mobile tel phone_number 手机 手机号 手机号码 电话 联系电话",
                values.phone,
                "",
            ),
            Column("company", "company_name 公司 公司名称 企业名称", text, ""),
            Column("is_vip", "vip 是否vip 重点客户", truth, False),
        ],
        "subscriptions": [
            Column("id", "subscription_id 订阅编号 订阅id 订阅号 编号", name),
            customer,
            Column("plan", "套餐 版本 套餐名称 方案", _PLAN),
            Column("billing_cycle", "cycle interval 计费周期 付费周期 付费方式 周期", _CYCLE),
            Column("status", "状态 订阅状态", _STANDING),
            Column("seats", "quantity 席位 席位数 人数", values.count, 1),
            Column("started_at", "start_date 开始日期 开始时间 开通日期 开通时间", clock.day),
            Column(
                "current_period_end", "到期日 到期日期 到期时间 本期结束 当前周期结束", clock.day
            ),
            Column("auto_renew", "自动续费 是否自动续费", truth),
        ],
        "invoices": [
            Column("id", "invoice_id invoice_no invoice_number 账单号 账单编号 账单id 编号", name),
            customer,
            Column("subscription_id", "subscription 订阅编号 订阅id 订阅号", name),
            Column("amount", "total 金额 账单金额 实付金额", values.amount),
            currency,
            Column("status", "状态 账单状态 支付状态", _STATUS),
            Column(
                "issued_at", "issue_date 开具日期 账单日期 出账日期 开单日期 创建时间", clock.day
            ),
            paid_at,
            Column(
                "period_start",
                "周期开始 账期开始 服务开始 开始日期 周期开始日期 服务开始日期",
                clock.day,
            ),
            Column(
                "period_end",
                "周期结束 账期结束 服务结束 结束日期 周期结束日期 服务结束日期",
                clock.day,
            ),
            Column(
                "is_first_purchase", "first_purchase 首购 是否首购 首次购买 是否首次购买", truth
            ),
            *payment,
            Column("failure_reason", "失败原因", text, None),
            Column("tax_invoice", "tax_invoice_no fapiao 发票号 发票号码", name, None),
        ],
        "orders": [
            Column("id", "order_id order_no order_number 订单号 订单编号", name),
            customer,
            Column("status", "状态 订单状态", _PROGRESS),
            currency,
            paid_at,
            Column("shipped_at", "发货时间 发货日期", clock.day, None),
            Column(
                "delivered_at",
                "签收时间 签收日期 收货时间 | 收货日期 确认收货时间 送达时间",
                clock.day,
                None,
            ),
            Column(
                "shipping_fee",
                "shipping 运费 邮费 | 快递费 配送费 运费金额",
                values.amount,
                Decimal(0),
            ),
            Column("discount", "优惠 优惠金额 折扣 | 折扣金额 优惠合计", values.amount, Decimal(0)),
            Column(
                "paid_amount",
                "total 实付 实付金额 | 实收 实收金额 实付款 支付金额 订单实付金额 买家实付金额",
                values.amount,
            ),
            *payment,
            Column("carrier", "快递公司 物流公司 | 承运商", text, None),
            Column("tracking_no", "tracking_number 快递单号 物流单号 运单号", name, None),
            Column("line_id", "子订单号 子订单编号 行号 | 明细编号 明细号 订单行号", name),
            Column("item", "product 商品 商品名称 | 品名 商品标题 产品名称", text),
            Column("options", "variant 规格 商品规格 | 规格名称 规格型号 商品属性", text, ""),
            Column(
                "category",
                "分类 品类 类目 | 商品分类 商品类目 商品类别 商品品类 产品分类 类别",
                text,
                "",
            ),
            Column("quantity", "qty 数量 商品数量 | 购买数量 件数", values.count),
            Column("unit_price", "price 单价 商品单价 | 售价 销售单价 商品价格", values.amount),
            Column("refunded_quantity", "已退数量 退货数量 | 退款数量", values.count, 0),
        ],
        "packages": [
            Column(
                "id",
                "package_id 卡号 编号 | 课包编号 课包id 课时包编号 套餐编号 卡编号 会员卡号",
                name,
            ),
            customer,
            Column(
                "name",
                "package 名称 卡名 卡种 课程名称"
                " | 课包名称 课包 课时包名称 套餐名称 卡名称 卡项名称",
                text,
            ),
            Column("unit", "单位 类型 | 计量单位 卡类型", _UNIT),
            Column(
                "amount",
                "total 金额 实付金额 | 实付 实收 实收金额 支付金额 缴费金额",
                values.amount,
            ),
            currency,
            replace(paid_at, default=_REQUIRED),
            Column(
                "bought", "购买数量 | 购买课时 购买课时数 购买次数 购买节数 购买天数", values.number
            ),
            Column(
                "gifted",
                "赠送 赠送数量 | 赠送课时 赠送课时数 赠送次数 赠送节数 赠送天数 赠送金额",
                values.number,
                Decimal(0),
            ),
            Column(
                "used",
                "已用 已使用 已消费 | 已用课时 已上课时 已消课时"
                " 消耗课时 已用次数 已用节数 已用数量 已用金额 已消费金额",
                values.number,
                None,
                needed_for="sessions or money",
            ),
            Column("list_price", "原价 单次原价 | 单节原价 课时原价", values.amount, None),
            Column("starts_at", "开始日期 开卡日期 | 生效日期 开课日期 开卡时间", clock.day, None),
            Column(
                "expires_at",
                "到期日 到期日期 有效期至 | 到期时间 截止日期 失效日期",
                clock.day,
                None,
            ),
            *payment,
        ],
    }
    # Most values repeat from row to row, and reading them is most of an import's time.
    return [replace(each, read=lru_cache(4096)(each.read)) for each in columns[table]]


def spelling(header: str) -> str:
    """A header without its case, spacing or a unit in brackets."""
    return re.sub(r"\(.*\)|[\W_]", "", values.plain(header).lower())


def places_in(
    header: Sequence[str], columns: Sequence[Column], chosen: Mapping[str, str]
) -> dict[str, list[int]]:
    """Where each column could be. `chosen` maps our names to the file's, and overrules the rest."""
    spelt = [spelling(each) for each in header]
    taken = set(map(spelling, chosen.values()))
    found = {}
    for column in columns:
        usual = [
            set(map(spelling, names.split())) - taken
            for names in (column.name, *column.also.split("|"))
        ]
        for names in [{spelling(chosen[column.name])}] if column.name in chosen else usual:
            if places := [place for place, each in enumerate(spelt) if each in names]:
                found[column.name] = places
                break
    return found


def read_row(columns: Sequence[Column], cells: Sequence[str]) -> list[Any]:
    row: dict[str, Any] = {}
    # The currency comes first, since it says how a sum is read.
    pairs = zip(columns, cells, strict=True)
    for column, cell in sorted(pairs, key=lambda pair: pair[0].name != "currency"):
        try:
            if cell not in NOTHING and column.name in _SUMS:
                row[column.name] = values.amount_in(row["currency"], cell)
            elif cell not in NOTHING:
                row[column.name] = column.read(cell)
            elif column.is_required:
                raise ValueError("it is empty")
            else:
                row[column.name] = column.default
        except ValueError as error:
            raise BadValue(
                f"column {column.name}: {error}" + f" ({cell[:40]!r})" * bool(cell)
            ) from None
    if "period_end" in row:
        _check_invoice(row)
    if "line_id" in row:
        _check_line(row)
    if row.get("unit") in ("sessions", "money") and row.get("used") is None:
        raise BadValue("column used: it is empty or missing, which only a package of days may be")
    if row.get("refunded_amount", 0) > row.get("amount", row.get("paid_amount", 0)):
        raise BadValue("column refunded_amount: it is more than the amount")
    return [row[column.name] for column in columns]


def _check_invoice(row: Mapping[str, Any]) -> None:
    if row["period_end"] <= row["period_start"]:
        raise BadValue("column period_end: it has to be after period_start")
    if row["status"] == "paid" and row.get("paid_at") is None:
        raise BadValue("column paid_at: a paid invoice needs it")


def _check_line(row: Mapping[str, Any]) -> None:
    if row["quantity"] < max(row.get("refunded_quantity", 0), 1):
        raise BadValue("column quantity: it has to be at least 1, and at least refunded_quantity")
    if row["status"] in ("paid", "shipped", "delivered") and row.get("paid_at") is None:
        raise BadValue("column paid_at: a paid order needs it")
