"""Whether a sentence denies the words that a rule found in it. When unsure, it does not."""

import re

# A rule's "…" does not reach across these.
DENIAL = (
    r"不得|不会|不再|不予|不能|不可(?!撤销|抗力)|不应|无权|禁止"
    r"|\b(?:shall|will|may|must|does|do|is|are) not\b|\bcannot\b|(?<=may) not\b"
)
_RIGHT_BEFORE = re.compile(
    r"(?:不|并非|非|不得|不会|不再|不予|无需|无须|不承担"
    r"|\bnon-?|\b(?:not|never|no|cannot)(?: be)? )$"
)
_EARLIER = re.compile(
    rf"(?:{DENIAL}|无需|无须|不存在|不适用|不视为|不构成|不承担|不享有|不授予|不提供|不设|不作)"
    r"(?P<zh>[^a-z]{0,12})$"
    r"|\b(?:not|never|no|neither|nor|nothing|cannot)\b(?P<en>(?: [\w'-]+){0,9} ?)$"
)
_RIGHT_AFTER = re.compile(
    r"[^,]{0,6}(?:不适用|不予适用)|(?: \w+){0,2} (?:does|shall|will) not apply"
)
# "If no notice is given it renews" denies the notice, and not the renewal.
_CONDITION = re.compile(r"如|若|倘|除非|\b(?:if|unless|where|when|should|provided|in the event)\b")
# After these, the denial is of something else: "不得拒绝自动续约", "not less than".
_TURN = re.compile(
    r"[则即就便的且并而但]|(?<![期满])时|拒绝|取消|异议|影响|阻止|反对|[少低晚迟]于|超过"
    r"|通知|同意|理由"
    r"|\b(?:than|and|but|then|limit\w*|exclud\w+|refus\w+|cancel\w*|object\w*|prevent\w*"
    r"|affect\w*|restrict\w*|notice|only|doubt|reject\w*|within)\b"
)


def is_denied(sentence: str, start: int, end: int) -> bool:
    """The sentence is plain text."""
    before = re.split(r"[,:;|]", sentence[:start])[-1]
    if _RIGHT_BEFORE.search(before) or _RIGHT_AFTER.match(sentence, end):
        return True
    denial = _EARLIER.search(before)
    if denial is None or _CONDITION.search(before):
        return False
    return not _TURN.search(denial["zh"] or denial["en"] or "")
