import pytest

from agent.knowledge.articles import passages_of
from agent.knowledge.markup import read_html, read_markdown

MDX = """\
---
title: 计费: 概览
sidebar_position: 2
---
import Tabs from '@theme/Tabs';
import {
  Note,
} from "../parts";

![示意图](./a.png) 按月计费，见[价格](../price.md)。<!-- 待更新 -->

## 价格 {#price}

| 套餐 | 月付 |
| --- | --- |
| 标准版 | ¥39 |

### 折扣
<!-- asked: 学生便宜吗 | 有活动吗 -->

<Tabs values={[{label: 'a'}]}>
    <TabItem value="a">
    年付**八折**。
    </TabItem>
</Tabs>

:::tip
1. 打开设置
   - 点“订阅”
:::

## 接口

```python
# not a heading
import os
```
"""
HTML = """<html><head><title>Seats | Help</title><style>p {}</style></head><body>
<nav><a href="/">Home</a></nav>
<main><h1>Seats</h1><div>One seat is <b>one</b> person &amp; no more.</div>
<details><summary>Can we share?</summary><p>No. <a href="https://example.com/t">Terms</a></details>
<script>track()</script></main><footer>©</footer>"""


def outline(passages):
    return [(each.id, each.full_title, each.text) for each in passages]


def test_mdx_is_cut_by_heading_into_plain_text():
    assert outline(passages_of("a/b", read_markdown(MDX))) == [
        ("a/b#1", "计费: 概览", "按月计费，见价格。"),
        ("a/b#2", "计费: 概览 > 价格", "- 套餐: 标准版; 月付: ¥39"),
        ("a/b#3", "计费: 概览 > 价格 > 折扣", "年付八折。\n1. 打开设置\n  - 点“订阅”"),
        ("a/b#4", "计费: 概览 > 接口", "# not a heading\nimport os"),
    ]


def test_html_loses_its_furniture():
    assert outline(passages_of("s", read_html(HTML))) == [
        ("s#1", "Seats", "One seat is one person & no more."),
        ("s#2", "Seats > Can we share?", "No. Terms (https://example.com/t)"),
    ]


def test_a_long_section_is_split_and_nothing_is_lost():
    text = "这是一句话。" * 300 + "字" * 2000

    passages = passages_of("a", read_markdown(text))

    assert "".join(each.text for each in passages) == text
    assert max(len(each.text) for each in passages) <= 500


def test_load_replaces_the_help_centre_and_search_names_passages(cli, tmp_path):
    (tmp_path / "help/a").mkdir(parents=True)
    (tmp_path / "help/a/b.mdx").write_text(MDX, "gb18030", newline="\r\n")
    (tmp_path / "help/s.html").write_text(HTML)
    (tmp_path / "help/d.md").write_text("---\ndraft: true\n---\n折扣")

    loaded = cli("kb", "load", "help", "--json")

    assert (loaded.rows[0]["articles"], loaded.rows[0]["passages"]) == (2, 6)
    assert "d.md" in loaded.stderr
    for query, found in [
        ("有折扣嗎", ["a/b#3"]),
        ("学生", ["a/b#3"]),
        ("sharing", ["s#2"]),
        ("退款", []),
        ("?", []),
    ]:
        (row,) = cli("kb", "search", query, "--json").rows
        assert [hit["id"] for hit in row["hits"]] == found


@pytest.mark.parametrize(
    ("files", "cause"), [([], "Nothing was changed"), (["a.docx"], "a.docx is damaged")]
)
def test_a_bad_folder_leaves_the_help_centre_alone(cli, tmp_path, files, cause):
    for name in files:
        (tmp_path / name).write_text("text")

    assert cause in cli("kb", "load", ".").stderr
    assert cli("kb", "search", "退款", "--json").rows[0]["hits"]


async def test_a_running_worker_picks_up_a_new_help_centre(world, tmp_path):
    question = ("lina@example.com", "怎么关闭自动续费")
    before = await world.write(*question)
    (tmp_path / "new.md").write_text("# 怎么关闭自动续费\n按红色按钮。")

    await world.cli("kb", "load", tmp_path)
    after = await world.write(*question)

    assert before.replies[0]["citations"] == ["renewal-and-cancellation#1"]
    assert after.replies[0]["citations"] == ["new#1"]
