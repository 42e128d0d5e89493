"""MDX and Vue components in Markdown. Their tags go, and the words that they show stay."""

import re

_EXPRESSION = r"\{(?:[^{}]|\{(?:[^{}]|\{[^{}]*+\})*+\})*+\}"
_TAG = re.compile(
    rf"""(?<!\\)<(?P<closes>/)?(?P<name>[A-Za-z][\w.-]*+)
         (?P<attributes>\s(?:"[^"]{{0,2000}}+"|'[^'\n]*+'|{_EXPRESSION}|/(?![ ]?>)|[^<>{{"'/])*+)?
         (?P<is_empty>/[ ]?)?>
         (?:{_EXPRESSION}(?=</[A-Z]))?  # content that only the site can work out
    """,
    re.VERBOSE,
)
_ATTRIBUTE = re.compile(rf"""(?<!\S)([^\s=]++)=(?:"([^"]*)"|'([^']*)'|{_EXPRESSION})""")
_HTML = re.compile(
    "a|abbr|article|aside|audio|b|blockquote|body|br|button|caption|center|code|col|colgroup|dd|del"
    "|details|div|dl|dt|em|embed|figcaption|figure|font|footer|form|h[1-6]|head|header|hr|html|i"
    "|iframe|img|input|ins|kbd|li|link|main|mark|meta|nav|noscript|ol|option|p|pre|s|script|section"
    "|select|small|source|span|strike|strong|style|sub|summary|sup|svg|table|tbody|td|textarea"
    "|tfoot|th|thead|title|tr|track|u|ul|video|wbr"
)
_BADGES = ("Required", "Optional", "Beta", "Deprecated")
_KEPT_ATTRIBUTES = ("href", "class", "style", "start", "rowspan", "colspan")


def without_components(prose: str) -> str:
    closed = set(re.findall(r"</([\w.-]+)", prose))
    return _TAG.sub(lambda tag: _rewritten(tag, closed), prose)


def _rewritten(tag: re.Match[str], closed: set[str]) -> str:
    name, written = tag["name"], tag["attributes"] or ""
    attributes = {key: double or single for key, double, single in _ATTRIBUTE.findall(written)}
    if _HTML.fullmatch(name.lower() if name.isupper() or name == "Head" else name):
        if not re.search(r"=\{|\s[@#:]|/ >", tag[0]):
            return tag[0]
        # CommonMark takes a tag with a JSX or Vue attribute for text.
        kept = "".join(
            f' {key}="{attributes[key]}"' for key in _KEPT_ATTRIBUTES if key in attributes
        )
        return f"<{name}{kept}{'/' if tag['is_empty'] else ''}>"
    if not (tag["is_empty"] or "=" in written or name in closed):
        return "&lt;" + tag[0][1:]  # a placeholder, such as <your domain>
    if tag["is_empty"] and (attributes.get("text") or name in _BADGES):
        return f"({attributes.get('text') or name})"
    label = "" if tag["is_empty"] else attributes.get("label", "")
    title = attributes.get("title") or label
    link = attributes.get("link") or attributes.get("href", "")
    if title and link.startswith(("http://", "https://")):
        return f"[{title}](<{link}>)<br>"
    return f"{title}<br>" if title else ""
