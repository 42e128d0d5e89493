"""Finds the words that a colleague dictates: a reply for a customer, or an answer to keep.

These patterns run on the text as it was written, since that is what a customer will read.
"""

import re

from agent.language.text import pattern

_NAME = "\ue000"  # covers each character of a name, so that every place in the text stays put


def _form(verbose: str) -> re.Pattern[str]:
    return re.compile(pattern(verbose).pattern, re.VERBOSE | re.ASCII | re.IGNORECASE | re.DOTALL)


_WHOM = rf"""_?(?:(?:工单_?)?{_NAME}+_?(?:的?客户|那边|女士|先生|总)?
    | (?:[这那][个位])?(?:客户|用户|顾客|对方) | [他她]们? | [\u3400-\u9fff](?:女士|先生))_?"""
_THEM = rf"""(?:(?:ticket_)?{_NAME}+(?:'s_customer)?
    | (?:the_|this_)?(?:customer|client|user) | her | him | them)
    (?:_(?:on|in)_{_NAME}+)?"""
_OPENING = rf"""(?:{_NAME}|[\s,，:：]|请|麻烦|你|帮我|帮忙|替我|直接|就|先|去|再|在|里
    |这样|这么|工单|这单|please|pls|just|(?:can|could)_you|ok|on|for)*"""
_BRIEFLY = r"(?:一?下|一声|一?句话?|[一个条]{1,2}(?:消息|信息)?|消息)?"
# Before a colon, any way of saying "tell them" will do.
_BEFORE_A_COLON = _form(rf"""
    {_OPENING}
    (?: (?:[跟和给向对]{_WHOM})?(?:回[复覆]?|答复|告诉|告知|转告|通知|说|讲|发送?给?|问){_BRIEFLY}
        (?:{_WHOM})?说?{_BRIEFLY}
      | 把.{{1,6}}[发转]给{_WHOM}
      | (?:tell|reply|respond|answer|send|message|write(?:_back)?|say|ask|let)\b
        (?!_(?:me|us|up)\b)[^:：\n]{{0,40}}?
    )\s*(?:[:：]|(?=["“「]))""")
_WITHOUT_A_COLON = _form(rf"""
    {_OPENING}
    (?: [跟和给向对]{_WHOM}(?:回[复覆]?|说|讲|发){_BRIEFLY}
      | (?:回[复覆]?|答复|告诉|告知|转告|通知|发给){_BRIEFLY}{_WHOM}{_BRIEFLY}(?:[\s,，]*就?说)?
      | 回[复覆]?{_BRIEFLY}[\s,，]*(?:就?说|(?=您|你好|亲))
      | (?:tell|inform|message)_{_THEM}(?:_that)?\b
      | reply_to_{_THEM}(?!,?_(?:saying|with|that|and|is|has)\b)\b
      | let_{_THEM}_know(?:_that)?\b
      | (?:reply|respond|write_back|answer|say|get_back)(?:(?:_to|_on)?_{_THEM})?,?
        _(?:saying|with|that|and_say|and_tell_{_THEM})(?:_that)?\b
    )""")
# After "reply to T1042", these go on talking to us, and are no words for a customer.
_GOES_ON = _form(r"""
    了(?!解) | 过(?![两几期]) | 没(?!问题|关系) | [吗么呢吧的得] | 不(?:着急|急)\W*$ | 时(?!间)
  | [之以]?前(?![台面]) | [之以]?后(?![天台续]) | 一?下(?![周个午次载单]) | [^\w\u3400-\u9fff{]*$
  | (?:yet|later|after|before|tomorrow|today|first|when|if|once|asap|for_me)\b
  | (?:was|went|looks|can_wait)\b
  | (?:now|please|pls|done|sent)\W*$""")
# These may be either, so a person has to see them on a button first.
_REPORTED = _form(r"""
    就?说 | 告诉 | [问让叫][他她客] | 先 | 别 | 不[用急要着] | 这事 | 等我 | 晚点 | 还是 | 有点 | 太
  | (?:saying|that|with|and|to_say|telling|about|is|has|should|needs|not|still|in_a)\b""")
# Nor is it plain that words are for a customer if they speak of the customer, or of the reply.
_ABOUT_THE_REPLY = _form(r"""
    (?<![其吉])[他她] | 客户(?![端经]) | 语气 | 口气 | 措辞 | 话术 | 草稿
  | 模板 | 客气[一点些] | 委婉 | 用[中英]文
  | ^(?:我来(?:吧|回|写)?|你来.{0,2}|快点|尽快|赶紧|抓紧)\W*$ | ^[催谁] | 别忘 | 超时了
  | \b(?:s?he|him|her|his|customer|client|tone|politely|nicely|draft|template)\b
  | \bin_(?:english|chinese)\b""")
_ASKS = _form(r"[?？](?![a-z\d]\S*=)|[吗嘛么呢没]\W*$")  # a link's query asks nothing
_ADDRESSES_THEM = _form(r"您|你好|亲|请问|\b(?:you|your|hi|hello|dear)\b")
# Where a reply ends, and the writer turns to us again.
_MORE_FOR_US = _form(r"""
    (?:[\s,，.。;；!！]+|(?=顺便))(?:然后|另外|顺便|还有|再|并且?|同时|(?:and|then|also)\b)
    (?:(?!您|\byour?\b)[^,，.。;；\n]){0,20}?
    (?: 接管 | 交还 | 特批 | 待办 | 撤[了掉回] | (?:暂停|恢复)打款 | 总结 | 帮我 | 给[他她]
      | 查一?下(?!邮|垃圾) | \b(?:t\d{3,}|rf\w{10})\b
      | \b(?:take_over|hand_(?:\w+_)?back|withdraw|payouts|summari[sz]e|look_up)\b )""")
_IS_FOR_US = _form(r"草稿|起草|拟|别发|再发|draft|review|don't_send")
_LESSON = _form(r"""
    .{0,30}?(?:问到?|问起|咨询|asks?(?:_about)?)\s*(?P<question>.{2,120}?)(?:的话|的时候|的|时)?
    (?: [\s,，]*(?:你|就|都|直接|统一|一律)+
        (?:说|回答|答复|回复|答|回|告诉[他她]们?|跟[他她]们?说)
      | [\s,，]+(?:说|回答|答复|回复|答|告诉[他她]们?|(?=让[他她]))
      | ,?_(?:just_|you_can_)?(?:the_answer_is|answer|say|tell_them|reply)\b(?:_that\b)?
    )[\s:：,，]*(?P<answer>.+)""")
_LABELLED = _form(r"(?:[问問][题題]?|\bq(?:uestion)?)\s*[:：].+(?:答案?|\ba(?:nswer)?)\s*[:：].*")
_KEEP_THIS = _form(r"""
    [^:：\n]{0,25}[:：]
  | (?:请|你|帮我|麻烦)*
    (?:记住|记着|记下来|记一?下|学一下|收录一下|教你一下|补充.{0,4}|统一口径)[\s,，]*
  | (?:please_)?(?:remember|note|keep_in_mind|from_now_on|for_next_time)\b(?:_that\b)?,?""")
_QUOTED = re.compile(r'(?s)["“「](.+)["”」]')


def reply_in(written: str, names: re.Pattern[str]) -> tuple[str, str] | None:
    """The words that address a reply, and its text."""
    covered = names.sub(lambda at: _NAME * len(at[0]), written[:200])
    by_colon = _BEFORE_A_COLON.match(covered)
    if not (found := by_colon or _WITHOUT_A_COLON.match(covered)) or _IS_FOR_US.search(found[0]):
        return None
    text = written[found.end() :].lstrip(" \n,，:：").strip()
    text = _MORE_FOR_US.split(text, maxsplit=1)[0]
    if not text or (not by_colon and _GOES_ON.match(text)):
        return None
    quoted = _QUOTED.fullmatch(text)
    return written[: found.end()], quoted[1] if quoted else text


def is_for_the_customer(text: str) -> bool:
    """Of what follows `reply ID`. In "回复 T1042 了吗？" it is the rest of a question to us."""
    if _GOES_ON.match(text) or _REPORTED.match(text):
        return False
    is_doubtful = _ABOUT_THE_REPLY.search(text) or _ASKS.search(text)
    return bool(_ADDRESSES_THEM.search(text) or not is_doubtful)


def turns_to_us(text: str) -> bool:
    """Whether a reply ends in a further request, such as "and then hand it back"."""
    return _MORE_FOR_US.search(text) is not None


def lesson_in(written: str) -> str | None:
    """From "if anyone asks X, say Y", as the `remember` command takes it."""
    if labelled := _LABELLED.search(written):
        return labelled[0]
    found = _LESSON.fullmatch(written)
    return as_lesson(found["question"], found["answer"]) if found else None


def as_lesson(question: str, answer: str) -> str:
    return f"Q: {question} A: {answer}" if question else answer


def without_its_opening(written: str) -> str:
    """Such as "remember that"."""
    found = _KEEP_THIS.match(written)
    return written[found.end() if found else 0 :].strip()
