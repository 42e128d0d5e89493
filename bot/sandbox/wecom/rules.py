"""What WeCom refuses in a message, with the code that it gives."""

import re

from bot.sandbox.chat import Json

NOT_VALID = 40058
_FIELDS = {
    *("card_type", "task_id", "main_title", "sub_title_text", "horizontal_content_list"),
    *("quote_area", "button_selection", "button_list", "card_action"),
}


class Refusal(Exception):
    def __init__(self, code: int, words: str) -> None:
        super().__init__(words)
        self.code = code


def require(holds: object, code: int, words: str) -> None:
    if not holds:
        raise Refusal(code, words)


def content_of(body: Json) -> Json:
    """A smart robot has no type for plain text."""
    require(body.get("msgtype") in ("markdown", "template_card"), 40008, "invalid message type")
    if body["msgtype"] == "template_card":
        return checked_card(body["template_card"])
    text = body["markdown"]["content"]
    require(0 < len(text.encode()) <= 20480, NOT_VALID, "markdown.content exceed max length 20480")
    return {"text": text}


def checked_card(card: Json) -> Json:
    require(card.keys() <= _FIELDS, NOT_VALID, "unknown field")
    require(card["card_type"] == "button_interaction", NOT_VALID, "invalid card_type")
    require(re.fullmatch(r"[A-Za-z0-9_@-]{1,128}", card.get("task_id", "")), 42014, "bad task_id")
    require(card["main_title"].get("title"), NOT_VALID, "main_title is required")

    rows = card.get("horizontal_content_list", [])
    require(len(rows) <= 6 and all(row["keyname"] for row in rows), NOT_VALID, "invalid rows")

    buttons = card.get("button_list", [])
    require(1 <= len(buttons) <= 6, 40016, "invalid button size")
    require(_are_ids([each["key"] for each in buttons], 1024), NOT_VALID, "invalid button key")
    are_drawn = all(each["text"] and each.get("style", 1) in (1, 2, 3, 4) for each in buttons)
    require(are_drawn, NOT_VALID, "invalid button")

    if selection := card.get("button_selection"):
        ids = [option["id"] for option in selection["option_list"]]
        is_valid = selection["question_key"] and 1 <= len(ids) <= 10 and _are_ids(ids, 128)
        require(is_valid, NOT_VALID, "invalid button_selection")
    if action := card.get("card_action"):
        is_a_link = action.get("type") == 1 and action.get("url", "").startswith("https://")
        require(is_a_link, 42045, "invalid card_action")
    return card


def _are_ids(ids: list[str], most_bytes: int) -> bool:
    return len(set(ids)) == len(ids) and all(0 < len(each.encode()) <= most_bytes for each in ids)
