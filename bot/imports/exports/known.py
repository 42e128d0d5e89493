"""The layouts that we know. They were rebuilt from public material, not from live downloads."""

from zoneinfo import ZoneInfo

from bot.imports.exports.layout import (
    Layout,
    LineColumns,
    PayerColumns,
    PeriodColumns,
    RefundColumns,
    ShipmentColumns,
    Sum,
    Words,
)

_CHINA, _UTC = ZoneInfo("Asia/Shanghai"), ZoneInfo("UTC")

WECHAT = Layout(
    name="WeChat Pay's trade bill (交易账单)",
    gateway="wechat",
    zone=_CHINA,
    row_is=Words("交易状态", {"payment": "success", "refund": "revoked"}),
    id="商户订单号",
    payment_ref="微信订单号",
    amount=Sum("订单金额", less="代金券金额"),
    currency="货币种类",
    paid_at="交易时间",
    title="商品名称",
    # 退款状态 is never brought up to date, so a refund counts whatever it says.
    refunds=RefundColumns(
        id="微信退款单号", request_id="商户退款单号", amount=Sum("退款金额", less="充值券退款金额")
    ),
    has_backticks=True,
    totals_header="总交易单数",
)

ALIPAY = Layout(
    name="Alipay's business detail (业务明细)",
    gateway="alipay",
    zone=_CHINA,
    row_is=Words("业务类型", {"payment": "交易", "refund": "退款"}),
    id="商户订单号",
    payment_ref="支付宝交易号",
    amount=Sum("商家实收（元）"),
    paid_at="完成时间",
    title="商品名称",
    refunds=RefundColumns(
        id="退款批次号/请求号", request_id="退款批次号/请求号", amount=Sum("商家实收（元）")
    ),
)

STRIPE_PAYMENTS = Layout(
    name="Stripe's payments",
    gateway="stripe",
    zone=_UTC,
    row_is=Words("Captured", {"payment": "true yes 1", "unpaid": "false no 0"}),
    id="id",
    payment_ref="id",
    other_ids=("PaymentIntent ID", "Invoice ID", "order_id (metadata)"),
    amount=Sum("Amount"),
    currency="Currency",
    paid_at="Created date (UTC)",
    title="Description",
    refunded="Amount Refunded",
    payer=PayerColumns(id="Customer ID", email="Customer Email"),
)

STRIPE_INVOICES = Layout(
    name="Stripe's invoices",
    gateway="stripe",
    zone=_UTC,
    row_is=Words("Status", {"payment": "paid", "unpaid": "draft open void uncollectible"}),
    id="id",
    number="Number",
    payment_ref="Charge",
    amount=Sum("Amount Paid"),  # Total also counts credit
    currency="Currency",
    paid_at="Paid At (UTC)",
    title="Description",
    payer=PayerColumns(id="Customer", email="Customer Email", name="Customer Name"),
    period=PeriodColumns(
        subscription_id="Subscription",
        start="Minimum Line Item Period Start (UTC)",
        end="Maximum Line Item Period End (UTC)",
        first_if_equal=("Period Start (UTC)", "Period End (UTC)"),  # a renewal's look back
    ),
)

SHOPIFY = Layout(
    name="Shopify's orders",
    gateway="marketplace",
    zone=_UTC,
    row_is=Words(
        "Financial Status",
        {
            "payment": "paid partially_paid partially_refunded refunded",
            "unpaid": "pending authorized voided expired",
        },
    ),
    id="Name",
    payment_ref="Payment Reference",
    amount=Sum("Total", less="Outstanding Balance"),
    currency="Currency",
    paid_at="Paid at",
    created_at="Created at",
    refunded="Refunded Amount",
    payer=PayerColumns(email="Email", phone="Phone", name="Billing Name"),
    lines=LineColumns(
        item="Lineitem name",
        quantity="Lineitem quantity",
        unit_price="Lineitem price",
        discount="Lineitem discount",
    ),
    shipment=ShipmentColumns(
        progress=Words(
            "Fulfillment Status", {"paid": "unfulfilled", "shipped": "fulfilled partial"}
        ),
        fee="Shipping",
        shipped_at="Fulfilled at",
    ),
)

DOUDIAN = Layout(
    name="Doudian's orders (抖店 订单导出)",
    gateway="marketplace",
    zone=_CHINA,
    id="主订单编号",
    amount=Sum("订单应付金额"),
    paid_at="支付完成时间",
    lines=LineColumns(
        id="子订单编号",
        item="选购商品",
        options="商品规格",
        quantity="商品数量",
        refunded_if=("售后状态", "退款成功"),
    ),
    shipment=ShipmentColumns(
        progress=Words(
            "订单状态",
            {
                "paid": "待发货 备货中",
                "shipped": "已发货 部分发货",
                "delivered": "已完成",
                "refunded": "已关闭",
            },
        ),
        fee="运费",
        shipped_at="发货时间",
        delivered_at="订单完成时间",
    ),
)

TAOBAO = Layout(
    name="Taobao's order report (千牛 订单报表)",
    gateway="marketplace",
    zone=_CHINA,
    id="订单编号",
    payment_ref="支付单号",
    amount=Sum("支付详情", within=r"金额[:：]\s*([\d.,]*\d)"),  # 买家实付金额 drops after a refund
    paid_at="订单付款时间",
    title="商品标题",
    refunded="退款金额",
    shipment=ShipmentColumns(
        progress=Words(
            "订单状态",
            {
                "paid": "买家已付款,等待卖家发货",
                "shipped": "卖家已发货,等待买家确认 卖家部分发货",
                "delivered": "交易成功",
                "refunded": "交易关闭",
            },
        ),
        fee="买家应付邮费",
        shipped_at="发货时间",
        delivered_at="确认收货时间",
        carrier="物流公司",
        tracking_no="物流单号",
    ),
)

LAYOUTS = (WECHAT, ALIPAY, STRIPE_PAYMENTS, STRIPE_INVOICES, SHOPIFY, DOUDIAN, TAOBAO)
