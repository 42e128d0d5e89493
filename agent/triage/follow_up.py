"""Short answers that make sense only after what we last said."""

from agent.language.text import pattern
from agent.triage.wording import says

_ORDINALS = [
    pattern(
        rf"第[{han}{digit}]|^(?:退|选|要|就|\#|no\.?_?|number_|option_)?_?{digit}[.。号]?$|\b(?:{english})\b"
    )
    for digit, (han, english) in enumerate(
        [
            ("一", "first|1st|former"),
            ("二", "second|2nd|latter"),
            ("三", "third|3rd"),
            ("四", "fourth|4th"),
            ("五", "fifth|5th"),
        ],
        start=1,
    )
]


def picks(text: str, offered: int) -> list[int]:
    """The positions, from 0, that the text picks out of a list that we offered."""
    if offered == 1 and says("yes", text) and not says("only_thanks", text):
        return [0]
    if not offered or "?" in text or says("says_no", text) or len(text) > 40:
        return []
    if offered > 1 and says("all", text):
        return list(range(offered))
    if says("last", text):
        return [offered - 1]
    return [place for place, words in enumerate(_ORDINALS[:offered]) if words.search(text)]
