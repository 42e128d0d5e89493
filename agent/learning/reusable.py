"""What another customer could be told of a colleague's reply, and a question as a title."""

import re
from collections.abc import Callable

from agent.language.mail import read_mail
from agent.language.patterns import matches
from agent.language.text import normalise, pattern
from agent.learning.personal import GAP
from db.knowledge.learned import LONGEST_QUESTION

_CLAUSE = re.compile(
    r"(?P<step>^(?:\d{1,2}[.、)]|[-*•] ).*\n*)"
    r"|(?:[^，,。.！!？?；;\n]|[.,?!;](?=[!-~]))+[，,。.！!？?；;\s]*",
    re.MULTILINE,
)
_SENTENCE_END = re.compile(r"(?<=[。！？\n])|(?<=[.!?])(?=\s)|(?<=\?)(?=[^!-~])")
_LABELLED = re.compile(
    r"(?is)\s*(?:问题?|問題?|q|question)\s*[:：](.+?)(?:答案?|回答|(?<![a-z])(?:a|answer))\s*[:：](.*)"
)
# Each is a whole clause that is said to one customer at one moment, and answers nothing.
_IN_PASSING = pattern(r"""
    # Courtesies.
    (?:好的?|好嘞|嗯+|收到|明白|了解|在的|没问题|不客气|不用谢|[您你]好)[哈啊哦呢了]?
  | 谢谢.{0,8} | 感谢.{0,10} | 祝[您你].{0,10} | (?:让您)?久等了
  | (?:非常|很|实在)?(?:抱歉|不好意思|对不起)(?:让您久等了?|久等了?|给您.{0,12})?
  | (?:如|如果|若)?还?有(?:任何|其他|别的)?(?:问题|疑问|需要)(?:请|可以|欢迎)?随时.{0,8}
  | (?:如|如果|若)还?有(?:任何|其他|别的)(?:问题|疑问) | (?:请|欢迎)?随时(?:联系|咨询|找)我们?
  | ok(?:ay)? | sure | got_it | noted | no_problem | you're_welcome | hi | hello | please
  | (?:thanks|thank_you|many_thanks|apologies)\b.{0,40} | (?:so_)?sorry(?:_(?:for|about)\b.{0,40})?
  | hope_(?:this|that)_helps | have_a_\w+_day | (?:best_|kind_)?regards | cheers
  | (?:good|great)_question | 我是客服.{0,4} | 我查了一?下
  | (?:please_)?let_(?:me|us)_know_(?:if|how|whether)\b.{0,60}
    # Asking them to wait.
  | (?:请|麻烦)?您?(?:再|先|耐心)?(?:稍等|稍候|等一?下|等等|等待)(?:一下|片刻|一会儿?)?[哈啊哦]?
  | (?=.{3})(?:这个(?:问题)?)?(?:我们?|这边|我这边)?
    (?:先|来|去|再|需?要|正在|马上|这就|现在|稍后|尽快){0,2}(?:[帮给为][您你])?
    [和跟找向]?(?:技术|同事|财务|产品|仓库|主管){0,2}
    (?:查|看|问|确认|核实|核对|处理|跟进|了解|查询|查看|反馈|排查)
    (?:一?下|看|查|问|中)?(?:技术|同事|财务|产品|仓库|主管)?[哈啊哦]?
  | (?:我们?|同事)?会?(?:稍后|晚点|回头|尽快|明天|一会儿?|有(?:结果|消息|进展))
    .{0,8}(?:回复|答复|联系|通知|告诉)[您你]?[哈啊哦]?
  | (?:please_)?(?:hold_on|hang_on|bear_with_(?:me|us)|wait)(?:_please)?
  | (?:just_|give_me_|(?:please_)?wait_)?(?:one|a)_(?:moment|sec|second|minute)(?:_please)?
  | (?:i'm_|i_am_|we're_|we_are_)?(?:just_|still_)?
    (?:(?:checking|investigating)(?:_(?:now|this|it|with\b.{0,30}))? | looking_into\b.{0,30}
       | (?:working_)?on_it)
  | (?:i'll|i_will|let_me)_[^:]{0,80}
  | (?:we'll|we_will)_(?:check|look|investigate|get_back|let_you_know|update_you)\b.{0,60}
    # What was done for them.
  | (?:我们?|这边|问题)?已经?(?:收到|记录|反馈|转交|转给|处理|解决|修复).{0,8}
  | (?:我们?|这边)?已经?[帮给为替][您你].* | (?:请|麻烦)?您?再试(?:一?下|试|一次)
  | (?:i|we)(?:'ve|_have)_(?:just_|now_)?(?:\w+ed|sent|reset|made)_(?:it|this|that|you|your)\b.*
  | [您你]的(?:订单|包裹|快递|货)\W*已.* | your_(?:order|parcel|package)\W*(?:has|was)\b.*
  | (?:快递|物流|运)?单号[是为:]?\W* | tracking(?:_number)?(?:_is)?
  | done | fixed | (?:please_)?try_again(?:_now)?
""")
_ASKS_THEM = pattern(r"""
    (?:\?|吗)\W*$
  | (?:请|麻烦|方便).{0,4}(?:提供|发|告知|告诉).{0,10}(?:截图|单号|账号|手机号|邮箱)
  | \bplease_(?:send|share|tell|give)_(?:me|us)\b
""")
_THEIR_MONEY = pattern(r"""
    已经?(?:[帮给为][您你].{0,8}|原路|全额|安排)(?:退|补偿|赔|减免) | 已经?(?:退款|退回|到账)了?\W*$
  | [给帮为][您你].{0,4}(?:退了|补偿了|赔了|免了|申请了) | 已经?(?:退|补偿|赔付).{0,3}[¥$]?\d
  | [您你](?:的|这笔|那笔).{0,12}(?:退款|款项|余额|扣款|欠款).{0,12}(?:已|正在|预计|还有|还剩)
  | [您你](?:上个?月|本月|这个月|这次|今年|一共|总共|多).{0,6}[付扣欠]了?.{0,4}\d
  | \b(?:i|we)(?:'ve|_have)?_(?:just_|now_|already_)?(?:refunded|credited|waived|reversed)\b
  | \bi(?:'ll|_will)_(?:refund|credit|waive)\b
  | \b(?:i|we)(?:'ve|_have)?_(?:just_|now_)?(?:issued|processed)_(?:\w+_){1,2}(?:refund|credit)
  | \byour_(?:refund|balance|credit|payment|charge)_(?:of|was|has|is_(?:on_its_way|now|\W?\d))
  | (?<!if_)\byou_(?:were|have_been)_(?:charged|refunded|billed)
""")
_A_SUM = pattern(r"[¥$€£]_?\d | \d_?(?:[元块]|yuan|rmb|dollars?)")


class NotReusable(Exception):
    """`why` names the sentence that tells staff."""

    def __init__(self, why: str) -> None:
        super().__init__(why)
        self.why = why


def labelled(text: str) -> tuple[str, str]:
    """The question and the answer of "Q: … A: …". Without those, it is all answer."""
    found = _LABELLED.fullmatch(text)
    return (found[1].strip(" \n，,；;"), found[2].strip()) if found else ("", text.strip())


def question_and_answer(text: str) -> tuple[str, str]:
    """Like `labelled`, but a text may also just begin with its question."""
    question, answer = labelled(text)
    first = _SENTENCE_END.split(answer, maxsplit=1)[0]
    rest = answer.removeprefix(first).strip()
    if not question and rest and re.search(r"[?？吗]\s*$", first):
        return first.strip(), rest
    return question, answer


def own_words(reply: str) -> str:
    """Without the signature, and any earlier mail that it quotes."""
    return read_mail(reply).new


def answer_in(text: str) -> str:
    """`text` has had its personal details taken out. Raises NotReusable."""
    sentences = [normalise(each) for each in _SENTENCE_END.split(text)]
    # A price is for everyone. A sum beside somebody's invoice number is not.
    if any(
        _THEIR_MONEY.search(each) or (_A_SUM.search(each) and "..." in each) for each in sentences
    ):
        raise NotReusable("about_money")
    answer = _without_clauses(text, _is_in_passing)
    if all(
        _ASKS_THEM.search(normalise(each)) for each in _SENTENCE_END.split(answer) if each.strip()
    ):
        raise NotReusable("no_answer")
    # What is left may begin in the middle of a sentence.
    return re.sub(r"\A[a-z]+(?=[ ,'])", lambda word: word[0].capitalize(), answer)


def title_of(question: str) -> str:
    """`question` has had its personal details taken out, and loses the clauses that held them."""
    title = _without_clauses(
        question, lambda clause: _is_in_passing(clause) or (GAP in clause and not _asks(clause))
    )
    if len(title) > LONGEST_QUESTION:
        title = "".join(filter(_asks, _SENTENCE_END.split(title))) or title
    title = " ".join((title or question).split())
    return title if len(title) <= LONGEST_QUESTION else title[: LONGEST_QUESTION - 1] + GAP


def first_sentence(answer: str) -> str:
    return _SENTENCE_END.split(answer, maxsplit=1)[0].strip().rstrip("。.")


def _asks(text: str) -> bool:
    return matches("question", normalise(text))


def _is_in_passing(clause: str) -> bool:
    bare = re.sub(r"^\W+|\W+$", "", normalise(clause))
    # Chinese chat often has a space where a comma would be.
    parts = [bare] if bare.isascii() else bare.split()
    return all(not part or _IN_PASSING.fullmatch(part) for part in parts)


def _without_clauses(text: str, is_unwanted: Callable[[str], bool]) -> str:
    """The steps of a list are left whole."""

    def kept(found: re.Match[str]) -> str:
        return found[0] if found["step"] or not is_unwanted(found[0]) else ""

    return _CLAUSE.sub(kept, text).strip(" \n，,；;")
