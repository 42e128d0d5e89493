import json

PRO, STANDARD = "INV-202610-0025", "INV-202610-0026"


def ask_all(cli, tmp_path, rows):
    file = tmp_path / "tickets.jsonl"
    file.write_text("".join(json.dumps(row) + "\n" for row in rows))
    return cli("ask", "--file", file, "--json").rows


def test_what_the_customer_wrote_narrows_the_invoices(cli, tmp_path):
    cases = [
        ("zhulin", "374块那笔请退掉", STANDARD),
        ("zhulin", "有专业版就够了，374那单给我退了吧", STANDARD),
        ("zhaomin", "今年没打算接着用，续的钱退给我", "INV-202610-0015"),
        ("wangfang", "税号填错，票被财务退回来了", "answered"),
        ("zhulin", "请退 ¥950.00 的", PRO),
        ("zhulin", "Please refund the Standard plan", STANDARD),
        ("zhulin", "标准版留着，另一个请退掉", PRO),
        ("zhulin", "Keep Pro, refund the other one please", STANDARD),
        ("zhulin", "请退款inv2026100026", STANDARD),
        ("zhulin", "10月6号买的请退掉", "asked"),
        ("zhulin", f"请退款 {PRO} 和 {STANDARD}", "escalated"),
        ("zhaomin", "请退去年那笔", "declined"),
        ("zhaomin", "请退 2026/10/7 那笔", "INV-202610-0015"),
        ("zhaomin", "请退3月5号那笔", "asked"),
        ("liuyang", "八月份那笔请退给我", "declined"),
        ("liuyang", "Charged twice on Sept 12th, please refund", "INV-202609-0009"),
        ("lina", "被扣了两次，请退一笔", "escalated"),
        ("lina", "报错 E1042 没法用，工单 T-20261001，请退款", "INV-202610-0004"),
    ]
    rows = [{"text": text, "customer": f"{name}@example.com"} for name, text, _ in cases]

    results = ask_all(cli, tmp_path, rows)

    assert [row["invoice_id"] or row["outcome"] for row in results] == [case[2] for case in cases]


def test_a_refusal_gives_the_rule_that_was_missed(cli):
    (result,) = cli("ask", "请退款", "--customer", "WuLei@example.com", "--json").rows

    assert "已超过 14 天的退款期限；剩余服务期不足 1 个整月" in result["reply"]
