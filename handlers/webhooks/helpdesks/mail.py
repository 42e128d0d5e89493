"""Telling the mail that a machine sends back from the mail that a person writes."""

import re

_MACHINE_ADDRESS = re.compile(r"(?i)(?:mailer-daemon|postmaster)@")
_MACHINE_SUBJECT = re.compile(
    r"(?i)\W{0,3}(?:auto(?:matic|mated)?[ -]?(?:reply|response)|out of (?:the )?office"
    r"|undeliverable|delivery status notification|自动[回答]复|自動回[覆復]|系统退信)"
    r" ?(?:[:：\]】(]|$)"
)
_SAYS_IT_IS_A_MACHINE = re.compile(
    r"(?i)this is an auto(?:matic|mated|-generated)?[ -]?(?:reply|response|message|e-?mail)"
    r"|(?:这|此|本)(?:封?邮件|消息)?(?:是|为|由)(?:一封|一条|系统|来自QQ邮箱的假期)?自动(?:回复|发送)"
)
_AWAY = re.compile(
    r"(?i)\b(?:i am|i'm|i will be|we are) (?:currently )?"
    r"(?:out of (?:the )?office|on (?:annual |parental )?(?:leave|vacation|holiday))"
    r"|(?:正在|目前|最近)(?:正在)?(?:休假|出差|不在办公室)"
)
_WILL_ANSWER = re.compile(
    r"(?i)limited access|(?:respond|reply|get back)\b.{0,40}\b(?:return|back)"
    r"|urgent.{0,40}\b(?:contact|reach|call)\b"
    r"|无法.{0,6}回复|(?:回来|返回|结束)后.{0,10}回复|(?:紧急|急事).{0,8}请(?:联系|致电|拨打)"
)
_WANTS_SOMETHING = re.compile(r"(?i)\?(?!\S)|？|refund|charged|cancel|退|扣|发票|取消")


def reads_as_automatic(subject: str, text: str, email: str | None) -> bool:
    """For mail that no header gave away. Someone on leave who asks for something is a person."""
    opening = text[:600]
    if _MACHINE_ADDRESS.match(email or "") or _MACHINE_SUBJECT.match(subject):
        return True
    if _WANTS_SOMETHING.search(opening):
        return False
    is_away = _AWAY.search(opening) and _WILL_ANSWER.search(opening)
    return bool(
        is_away
        or _MACHINE_SUBJECT.match(opening.partition("\n")[0])
        or _SAYS_IT_IS_A_MACHINE.search(opening)
    )
