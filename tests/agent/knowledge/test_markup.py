import re

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from agent.knowledge.articles import passages_of
from agent.knowledge.markup import read_html, read_markdown


def shown(document):
    return "\n".join(block.text for block in document.blocks)


@pytest.mark.parametrize(
    ("source", "text"),
    [
        ("::: code-group\nA\n:::\n:::tip[Soon]\nB\n:::", "A\nSoon\nB"),
        ("> [!NOTE] 留意\n> 周日休息。", "留意\n周日休息。"),
        ('!!! note "Soon"\n    Closed.', "Soon\nClosed."),
        ("[[toc]]\n\n<!--@include: ./a.md-->\n<<< @/b.json\n\nOpen.", "Open."),
        ('点 <UIKey><X :icon="a > b" />保存</UIKey> <Badge text="新" />', "点 保存 (新)"),
        ('<Card title="Plans" link="https://a.cn">\nTwo.\n</Card>', "Plans (https://a.cn)\nTwo."),
        ("<div style={{top: 1}}><img src={at('a')} /></div>\n* One\n\n<hr / >", "- One"),
        ("<td>Run `sync` **now**</td>", "Run sync now"),
        ("<Code>{example(1)}</Code>Open <your name>.example.com", "Open <your name>.example.com"),
        ("Free[^1].\n\n[^1]: For a year.", "Free.\nFor a year."),
        (
            "**注意：**请点**「保存」**按钮，原价~~¥80~~现价¥60",
            "注意：请点「保存」按钮，原价现价¥60",
        ),
        ("拨打 138****1234，尺寸 2*3，`**a**`", "拨打 138****1234，尺寸 2*3，**a**"),
        ("Done :tada: at 10:100:30, a:key:b", "Done 🎉 at 10:100:30, a:key:b"),
        ("---\nfee: 5\n---\n{% if a %}{{ page.fee }} or {{ b }}{% endif %}", "5 or …"),
        ("## C# {#v1.2+}\n[Go](/a){target=_blank} to {name}", "C#\nGo to {name}"),
        ("```sh [Linux]\n::: {{id}} <A /> # [!code focus]\n```", "Linux\n::: {{id}} <A />"),
    ],
)
def test_markdown_shows_its_words_and_none_of_its_syntax(source, text):
    assert shown(read_markdown(source)) == text


@pytest.mark.parametrize(
    ("source", "text"),
    [
        ('¥<s>9</s><i style="TEXT-DECORATION: line-through">8</i>6<sup>1</sup>', "¥6¹"),
        ("<style>p .was {text-decoration: line-through}</style><p>¥<b class=was>8</b>6", "¥6"),
        ("<form>Find <input></form><form><h1>A</h1>Text</form>", "A\nText"),
        ("<aside><a href=/>Home</a></aside><aside>Note</aside><p>Text", "Note\nText"),
        ("<h2><button>Why?</button></h2>So.<button>Copy</button>", "Why?\nSo."),
        (
            "<table><tr><th rowspan=2>Plan<th colspan=2>Fee<tr><th>CN<th>US"
            "<tr><td>A<td>1<td>2<tr><td>B<td colspan=2><p>Ask<p>us</table>",
            "- Plan: A; Fee CN: 1; Fee US: 2\n- Plan: B; Fee CN / Fee US: Ask us",
        ),
        ("<meta charset=iso-8859-1>It’s €5".encode("cp1252"), "It’s €5"),
        ("<meta charset=gb2312>发票".encode(), "发票"),
        ("<p>发票说明".encode("gbk"), "发票说明"),
    ],
)
def test_html_shows_what_a_reader_of_the_article_sees(source, text):
    assert shown(read_html(source)) == text


@pytest.mark.parametrize(
    ("fact", "url"),
    [
        ("url: https://example.com/a", "https://example.com/a"),
        ("permalink: /fees/", "/fees/"),
        ("slug: fees", "billing/fees"),
        ("slug: /", "/"),
        ("url: javascript:alert(1)", None),
        ("url: //example.com", None),
        ("permalink: /:year/:title", None),
    ],
)
def test_front_matter_gives_a_link_and_hints(fact, url):
    source = f"---\n{fact}\ndescription: Costs\nkeywords: [fee, price]\n---\nA\n## B\nC"

    assert [(p.url, p.asked_as) for p in passages_of("billing/a", read_markdown(source))] == [
        (url, "Costs\nfee\nprice"),
        (url, ""),
    ]


def test_a_page_links_to_its_canonical_address():
    page = read_html('<head><link rel="canonical" href="https://example.com/a"></head>Text')

    assert passages_of("a", page)[0].url == "https://example.com/a"


WRAPPINGS = ["{}", "**{}：**后", "## {}", "- {}", "> [!TIP] {}", "::: tip {}\n:::", "`{}`"]
WRAPPINGS += ["<Tab a={{1}}>{}</Tab>", "<aside>\n{}\n</aside>", "{}[^1]", "```\n{}\n```"]


@settings(max_examples=60, derandomize=True, deadline=None)
@given(st.lists(st.sampled_from(WRAPPINGS), max_size=8), st.sampled_from(["\n", "\r\n", "\r"]))
def test_no_mixture_of_syntax_loses_a_sentence(wrappings, line_end):
    sentences = [f"第{number}句" for number in range(len(wrappings))]
    source = "\n\n".join(map(str.format, wrappings, sentences)).replace("\n", line_end)

    text = shown(read_markdown(source))

    assert re.sub("：后|- ", "", text).split() == sentences
