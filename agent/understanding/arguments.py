"""An action's arguments: read from what somebody wrote, and checked against their schemas."""

import json
import re
import unicodedata
from collections.abc import Mapping
from decimal import Decimal
from typing import Any

from agent.language.amounts import numbers_in
from agent.language.text import normalise
from agent.sections.actions import LONGEST_TEXT, ActionSettings
from cards.wording import Phrasebook, as_written, excerpt
from db.core.text import storable

Arguments = dict[str, Any]

_KEY = re.compile(r"""(?:^|[\s,，;；]{1,4})(?P<key>\w+)\s*(?P<sign>[=＝:：])\s*|"[^"]*"|“[^”]*”""")
_NUMBER = re.compile(r"[+-]?\d{1,12}(?:\.\d{1,3})?", re.ASCII)
# From what an argument is called, to what follows a number that is meant for it.
_UNITS = {
    "day|天": "天|day",
    "week|周": "周|个?星期|个?礼拜|week",
    "month|月": "个月|month",
    "seat|席": "个?席|个?人|seat|user",
    "amount|value|price|金额|面[额值]": "元|块|yuan|dollar",
}
_TRUTH = {"true": True, "yes": True, "是": True, "false": False, "no": False, "否": False}
_AFTER_A_COLON = re.compile(r"[:：]\s*([^\n。]+)")
_AFTER_TO = re.compile(r"(?s).*(?:[改换換寄发發送][成为為到至]|\bto\s|\bis\s|是)([^\n。]+)")
_LINE_BREAK = re.compile(r"\s*\n\s*")


class BadArguments(Exception):
    """Its text says what is wrong, for staff."""


def typed_in(text: str, action: ActionSettings, say: Phrasebook) -> Arguments:
    """From `name=value …`, where a name may be the argument's title. Raises BadArguments."""
    names = {label.lower(): name for name in action.arguments for label in _names_of(action, name)}
    keys = [each for each in _KEY.finditer(text) if each["key"]]
    # A colon is common inside a value, so only a known name may stand before one.
    keys = [each for each in keys if each["sign"] in "=＝" or each["key"].lower() in names]
    if stray := text[: keys[0].start() if keys else None].strip():
        raise BadArguments(say("action.not_an_argument", text=excerpt(stray, 40)))
    given: Arguments = {}
    for key, end in zip(keys, [*(each.start() for each in keys[1:]), len(text)], strict=False):
        name = names.get(key["key"].lower())
        if name is None or name in given:
            raise BadArguments(say("action.not_an_argument", text=excerpt(key[0].strip(), 40)))
        value = text[key.end() : end].strip().strip('"“”')
        if action.is_a_number(name):
            value = re.sub(rf"(?:{_unit_of(action, name).pattern})s?$", "", value)
        given[name] = converted(action, name, value)
    return given


def converted(action: ActionSettings, name: str, value: object) -> object:
    """Text, as the type that the argument has. What does not fit is left for the check."""
    if not isinstance(value, str):
        return int(value) if isinstance(value, float) and value.is_integer() else value
    plain = unicodedata.normalize("NFKC", value).strip().lower()
    match action.type_of(name):
        case "integer" | "number" if _NUMBER.fullmatch(plain):
            return converted(action, name, float(plain))
        case "boolean":
            return _TRUTH.get(plain, value)
    choices = action.arguments[name].get("enum", ())
    one_line = _LINE_BREAK.sub(" ", storable(value).strip())
    return next((each for each in choices if str(each).lower() == plain), one_line)


def heard_in(written: str, action: ActionSettings) -> tuple[Arguments, bool]:
    """Without a model: the choices that are named, and the value of a sole numeric argument.

    And whether that is sure, which a number is only with the argument's own unit after it.
    """
    text, heard, is_sure = normalise(written), {}, True
    numeric = list(filter(action.is_a_number, action.arguments))
    for name, schema in action.arguments.items():
        named = [each for each in schema.get("enum", ()) if _is_named(each, text)]
        if name not in numeric and len(named) == 1:
            heard[name] = named[0]
    if len(numeric) == 1:
        (name,), numbers = numeric, numbers_in(text)
        unit = _unit_of(action, name)
        in_its_unit = [each for each in numbers if unit.match(text, each.end)]
        bare = [each for each in numbers if not text[each.end :].lstrip()[:1].isalpha()]
        if len(fitting := in_its_unit or bare) == 1:
            heard[name], is_sure = _plainly(fitting[0].value), bool(in_its_unit)
    return heard, is_sure


def _unit_of(action: ActionSettings, name: str) -> re.Pattern[str]:
    called = " ".join(_names_of(action, name)).lower()
    units = [unit for word, unit in _UNITS.items() if re.search(word, called)]
    return re.compile(rf"\s?(?:more |extra )?(?:{'|'.join([*units, re.escape(name)])})")


def dictated_in(written: str, action: ActionSettings) -> Arguments:
    """Without a model: what follows a colon or "to", if the action takes one free text."""
    free = [
        name
        for name, schema in action.arguments.items()
        if action.type_of(name) == "string" and "enum" not in schema
    ]
    found = _AFTER_A_COLON.search(written) or _AFTER_TO.search(written)
    if not (found and len(free) == 1):
        return {}
    given = {free[0]: converted(action, free[0], found[1].strip(" 。.!！"))}
    return {} if first_unfit(action, given) == free[0] else given


def from_a_model(
    said: Mapping[str, object], written: str, action: ActionSettings
) -> tuple[Arguments, bool]:
    """And whether each value is in the writer's own words. Masked numbers are put back."""
    given, are_theirs = {}, True
    for name in action.arguments.keys() & said.keys():
        value = converted(action, name, said[name])
        if isinstance(value, str):
            quoted = as_written(value, written)
            if quoted is None and "****" in value:
                continue  # a number that nobody could put back
            given[name] = converted(action, name, quoted) if quoted else value
            are_theirs &= quoted is not None
        else:
            given[name] = value
            are_theirs &= str(value) in [
                str(_plainly(n.value)) for n in numbers_in(normalise(written))
            ]
    return given, are_theirs


def first_unfit(action: ActionSettings, given: Mapping[str, object]) -> str | None:
    """The name of an argument that is missing, does not fit its schema, or is not declared."""
    from jsonschema import Draft202012Validator as Validator

    for name, schema in action.arguments.items():
        value = given.get(name)
        is_a_text = isinstance(value, str) and 0 < len(value) <= LONGEST_TEXT
        is_a_number = isinstance(value, int | float) and abs(value) < 10**15
        if not (is_a_text or is_a_number):
            return name
        rules = _exactly(schema | {"type": action.type_of(name)})
        if not Validator(rules, format_checker=Validator.FORMAT_CHECKER).is_valid(_exactly(value)):
            return name
    return next((name for name in given if name not in action.arguments), None)


def wanted(say: Phrasebook, action: ActionSettings, name: str) -> str:
    """What an argument has to be, in words."""
    schema, kind = action.arguments[name], action.type_of(name)
    if choices := schema.get("enum"):
        return say("argument.one_of", choices=say.listing(map(str, choices)))
    if kind == "string":
        schema = schema | {"maxLength": min(schema.get("maxLength", LONGEST_TEXT), LONGEST_TEXT)}
    limits = (
        say(f"argument.{rule}", limit=limit)
        for rule, limit in schema.items()
        if say.has(f"argument.{rule}")
    )
    return say("argument.separator").join([say(f"argument.a_{kind}"), *limits])


def _names_of(action: ActionSettings, name: str) -> list[str]:
    return [*action.label(name).values(), name]


def _is_named(choice: object, text: str) -> bool:
    return (
        re.search(rf"(?<![a-z\d]){re.escape(normalise(str(choice)))}(?![a-z\d])", text) is not None
    )


def _plainly(number: Decimal) -> int | float:
    return int(number) if number == int(number) else float(number)


def _exactly(value: object) -> Any:
    """In decimals, since 0.07 is no multiple of 0.01 in floats."""
    return json.loads(json.dumps(value, default=str), parse_float=Decimal)
