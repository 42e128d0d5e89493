"""Turns the Markdown of Docusaurus, VitePress, MkDocs, Hugo, Jekyll and GitBook into CommonMark.

What a site would run is taken out. The words that it would show are kept, and so is code.
"""

import re
from functools import partial

from agent.knowledge.reading.components import without_components
from agent.knowledge.reading.front_matter import Facts, text_of

_CODE = re.compile(
    r"""(?P<margin>^[ \t>]*+(?:(?:[-*+]|\d+\.)[ \t]+)?)
        (?P<block>(?P<fence>`{3,}+|~{3,}+)[^`\n]*\n.*?(?:^[ \t>]*+(?P=fence)[`~]*[ \t]*$|\Z))
      | (?<![`\\])(?P<ticks>`++)[^\n]{1,2000}?(?<!`)(?P=ticks)(?!`)
      | <pre\b.*?(?:</pre>|\Z)
    """,
    re.VERBOSE | re.MULTILINE | re.DOTALL,
)
_CODE_LABEL = re.compile(r'(?:```|~~~).{0,80}? (?:\[(.{1,200})\]|title="([^"\n]+)")')
_SET_ASIDE = re.compile("\x00(\\d+)\x00")
_HIGHLIGHT = re.compile(r"(?://|#|<!--) ?(?:\[!code [^\]\n]{1,30}\]|highlight-[a-z-]+)(?: -->)?")
_VUE_SCRIPT = re.compile(r"^<script setup.*?(?:</script>|\Z)", re.MULTILINE | re.DOTALL)
_VARIABLE = re.compile(r"\{\{([^{}\n]{1,200})\}\}")
_EMOJI = re.compile(r"(?<![A-Za-z0-9]):(?:[a-z][a-z0-9_-]{0,40}|[+-]1|100):(?![A-Za-z0-9])")
_MARGIN = r"^([ \t>]*+)"
_ATTRIBUTE = r"""(?:[#.][^\W\d][\w-]*+|[\w-]++=(?:"[^"\n]*"|'[^'\n]*'|[\w%]++))"""

_REWRITES = [
    (re.compile(pattern, re.MULTILINE), replacement)
    for pattern, replacement in [
        # A heading typed with a no-break or a full-width space, or in Chinese with none.
        (r"^(#{1,6})[^\S\n]+|^(#{2,6})(?=[\u4e00-\u9fff])", r"\1\2 "),
        (r"^([ \t]*+(?:[-*+]|\d+\.))[\xa0\u2000-\u200a\u202f\u3000]", r"\1 "),
        # MDX's imports, exports and comments.
        (r"""^import\s(?:[^;\n]|\n(?!\n)){0,500}?['"][^'"\n]+['"];?[ \t]*$""", ""),
        (r"^export\s+(?:const|default|function)\b(?:[^\n]|\n(?!\n))*+", ""),
        (r"\{/\*(?s:.*?)(?:\*/\}|\Z)", ""),
        # Liquid's comments and tags, and Hugo's shortcodes.
        (r"\{%-? *comment *-?%\}(?s:.*?)(?:endcomment *-?%\}|\Z)", ""),
        (r"""\{\{?[%<][^{}\n]{0,200}?\btitle="([^"\n]*)"[^{}\n]{0,200}[%>]\}\}?""", r"\1"),
        (r"\{\{[<%][^{}]{0,500}[>%]\}\}|\{%[^{}]{0,500}%\}", ""),
        # Tables of contents, and files that are included.
        (_MARGIN + r"(?i:\[\[_?toc_?\]\]|\[toc\]|(?:<<<|--8<--) .*)[ \t]*$", r"\1"),
        # Admonitions, alerts and tabs keep their titles.
        (_MARGIN + r":::+[ \t]*[A-Za-z-]*\[(.*)\].*$", r"\1\2\n\1"),
        (_MARGIN + r":::+[ \t]*[A-Za-z-]*[ \t]*(.*?)(?:\{.*\}|:::)?$", r"\1\2\n\1"),
        (_MARGIN + r"""(?:(?:!!!|\?\?\?\+?) [a-z -]++|=== (?="))(?:"(.*)")?$""", r"\1\2\n\1"),
        (r"^([ \t]*+>[ \t>]*+)\[![A-Za-z]+\][+-]?[ \t]*", r"\1"),
        # Attribute lists, such as {#anchor} and {target="_blank"}.
        (rf"\\?\{{:? *{_ATTRIBUTE}(?: +{_ATTRIBUTE})* *\}}|\{{:toc\}}", ""),
        (r"\\?\{#[^{}\s]+\}[ \t]*$", ""),
        # A footnote keeps its text and loses its marks.
        (r"^\[\^[^\[\]\s]+\]:[ \t]*", "\n"),
        (r"\[\^[^\[\]\s]+\]", ""),
        (r"\^\[([^\[\]\n]+)\]", r" (\1)"),
        # Stars between figures are sizes or a masked number, which emphasis would run together.
        (r"(?<=\d)\*(?=\d)", "&#42;"),
        (r"(?<=\d)\*{4}(?=\d)", "&#42;" * 4),
        # Wiki links, highlights and the boxes of a task list.
        (r"!\[\[[^\[\]\n]+\]\]|\[\[(?:[^\[\]|\n]+\|)?([^\[\]|\n]+)\]\](?!\()", r"\1"),
        (r"(?<![=A-Za-z0-9])==([^=\s](?:[^=\n]*[^=\s])?)==(?!=)", r"\1"),
        (r"^([ \t>]*+[-*+] )\[[ xX]\] ", r"\1"),
        # Without an empty line, CommonMark reads no heading or list after such a tag.
        (r"^([ \t]*+</?(?:div|aside|details|summary|section|center|img|hr)\b.*>) *$", "\\1\n"),
    ]
]

# CommonMark does not see the emphasis in **注意：**请, where a mark has punctuation on its inside
# and a letter on its outside. A zero-width space on the inside lets it, and is dropped later.
_HAN = r"[\u3040-\u30ff\u3400-\u9fff\uac00-\ud7af]"
_PUNCTUATION = r"[^\w\s*~\\]"
_WIDE_PUNCTUATION = r"[\u3001-\u303f\uff01-\uff0f\uff1a-\uff20“”‘’…:]"
_MARK = r"(\*{1,3}|~~)"
_CLOSING_MARK = re.compile(
    rf"(?:(?<={_PUNCTUATION})(?=[*~]{{1,3}}{_HAN})|(?<={_WIDE_PUNCTUATION})){_MARK}(?=\w)"
)
_OPENING_MARK = re.compile(
    rf"(?:(?<={_HAN})|(?<=\w)(?=[*~]{{1,3}}{_WIDE_PUNCTUATION})){_MARK}(?={_PUNCTUATION})"
)
_STRUCK = re.compile(r"(?<![~\\])~~([^~\s](?:[^~\n]*[^~\s])?)~~(?!~)")


def as_commonmark(source: str, facts: Facts) -> str:
    source = _without_vue_script(source.replace("\x00", ""))
    code: list[str] = []

    def set_aside(found: re.Match[str]) -> str:
        code.append(_HIGHLIGHT.sub("", found["block"] or found[0]))
        margin = found["margin"] or ""
        if (label := _CODE_LABEL.match(code[-1])) and not margin.strip(" \t>"):
            margin = f"{margin}{label[1] or label[2]}\n{margin}"
        return f"{margin}\x00{len(code) - 1}\x00"

    prose = without_components(_CODE.sub(set_aside, source))
    for pattern, replacement in _REWRITES:
        prose = pattern.sub(replacement, prose)
    prose = _VARIABLE.sub(partial(_value, facts), prose)
    prose = _EMOJI.sub(_emoji, prose)
    prose = _STRUCK.sub(r"<del>\1</del>", prose)
    prose = _OPENING_MARK.sub("\\1\u200b", _CLOSING_MARK.sub("\u200b\\1", prose))
    return _SET_ASIDE.sub(lambda found: code[int(found[1])], prose)


def _without_vue_script(source: str) -> str:
    """VitePress fills in the script's variables even in code. Other braces there are examples."""
    if not (script := _VUE_SCRIPT.search(source)) or "```" in source[: script.start()]:
        return source
    names = set(re.findall(r"\b(?:const|let) (\w+)", script[0]))
    source = source.replace(script[0], "")
    return _VARIABLE.sub(lambda found: "…" if found[1].strip() in names else found[0], source)


def _value(facts: Facts, variable: re.Match[str]) -> str:
    """Only the front matter's values are known. Any other leaves a gap that a reader can see."""
    owner, _, name = variable[1].strip().partition(".")
    return (text_of(facts, name) if owner in ("$frontmatter", "page") else "") or "…"


def _emoji(shortcode: re.Match[str]) -> str:
    from emoji import emojize

    return emojize(shortcode[0], language="alias")
