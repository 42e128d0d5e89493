"""Splits a message into the separate things that it asks."""

from agent.language.text import pattern, sentences
from agent.triage.wording import says, without

_NEW_SUBJECT = pattern(r"""
    (?m:^|(?<=[,_]))(?:另外|此外|其次|再者|顺便|顺带|对了|再问|还想(?:问|请)
        |还有(?=[,:]|一?个(?:问题|事)|就是))
  | (?m:^)(?:还有|第[二三](?:个问题)?[,:]|[23][)、.])
  | (?m:^|(?<=[,.?!]_)|(?<=and_))
    (?:also|additionally|separately|by_the_way|btw|one_more_thing|secondly)\b
""")


def parts_of(text: str) -> list[tuple[str, bool]]:
    """Each part, and whether its writer marked it as a new subject.

    Sentences that only set the scene stay with the question that they lead up to.
    """
    parts: list[tuple[str, bool]] = []
    for sentence in sentences(
        _NEW_SUBJECT.sub(lambda found: f"\n\a{found[0]}", text.replace("。", "\n"))
    ):
        marked, sentence = sentence.startswith("\a"), sentence.lstrip("\a")
        if not parts or marked or (says("asks", sentence) and says("asks", parts[-1][0])):
            parts.append((sentence, marked))
        else:
            parts[-1] = (f"{parts[-1][0]}\n{sentence}", parts[-1][1])
    return parts


def without_courtesies(text: str) -> str:
    """Greetings and sign-offs say nothing about the subject, unless they are all there is."""
    bare = without("courtesy", text).strip(" ,.:!。~\n")
    return bare if len(bare) > 1 else text
