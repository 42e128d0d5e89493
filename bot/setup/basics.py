"""The first step: the language, the company and its platform, and the two files."""

import os
from collections.abc import Callable
from typing import get_args
from zoneinfo import available_timezones

import tomlkit

from bot.registry import PLATFORMS
from bot.setup import files, templates
from bot.setup.terminal import Terminal
from cards.wording import Phrasebook
from db.core.errors import SetupError
from db.core.languages import Language

_POLICIES = ("minimal", "saas", "shop", "gym")


def is_open(key: str) -> bool:
    """Whether to ask for it. A file that has the company's name in it is somebody's own."""
    if not files.config_path().exists():
        return True
    return files.is_as_in_template("company") and files.is_as_in_template(key)


async def choose_language(terminal: Terminal) -> None:
    if files.config_path().exists():
        terminal.say = files.config().say
    if is_open("language"):
        names = {each: Phrasebook(each)("setup.own_name") for each in get_args(Language)}
        locale = os.environ.get("LC_ALL") or os.environ.get("LANG", "")
        usual: Language = "en" if locale.startswith("en") else "zh-CN"
        terminal.say = Phrasebook(await terminal.choose("language", names, usual))


async def write_files(terminal: Terminal, platform: str | None, policy: str | None) -> str:
    """Returns the platform. It and the policy are asked for, unless the command named them."""
    is_new, values = not files.config_path().exists(), await _ask_about_company(terminal)
    platform = platform or await _platform(terminal, is_asked=bool(values))
    if is_new:
        labels = {name: terminal.words(f"policy_{name}") for name in _POLICIES}
        policy = policy or await terminal.choose("policy", labels)
        document = tomlkit.parse(templates.new_config(platform, policy))
        files.put_in(document, values)
        files.create_dotenv()
        files.create_config(tomlkit.dumps(document))
        terminal.done("wrote", config=files.config_path())
        return platform

    groups = [files.group_of("support"), files.group_of("finance")]
    if all(group and group.platform != platform for group in groups):
        raise SetupError(terminal.words("other_platform", config=files.config_path()))
    files.create_dotenv()
    files.move_placeholders_to(platform)
    files.fill_config(values)
    terminal.done("resuming", config=files.config_path())
    if policy:
        terminal.warn("policy_not_added", file=templates.policy_file(policy))
    return platform


async def _ask_about_company(terminal: Terminal) -> dict[str, str]:
    if not is_open("company"):
        return {}
    values = {"company": await _ask_until(terminal, "company", "", bool)}
    if is_open("language"):
        values["language"] = terminal.say.language
    if terminal.say.language == "zh-CN":  # the template's zone and currency are China's
        return values
    if is_open("timezone"):
        values["timezone"] = await _ask_until(
            terminal, "timezone", "Asia/Shanghai", available_timezones().__contains__
        )
    if is_open("approval.currency"):
        currency = await _ask_until(terminal, "currency", "CNY", _is_a_currency)
        values["approval.currency"] = currency.upper()
    return values


def _is_a_currency(text: str) -> bool:
    return len(text) == 3 and text.isascii() and text.isalpha()


async def _ask_until(
    terminal: Terminal, key: str, default: str, is_good: Callable[[str], bool]
) -> str:
    while not is_good(answer := await terminal.ask(key, default)):
        terminal.warn(f"bad_{key}")
    return answer


async def _platform(terminal: Terminal, *, is_asked: bool) -> str:
    """That of a group which is still to be found, or else the finance group's."""
    groups = files.config().groups if files.config_path().exists() else ()
    ranked = sorted(groups, key=lambda each: (not files.is_placeholder(each), each.purpose))
    if ranked and not (is_asked and all(map(files.is_placeholder, groups))):
        return ranked[0].platform
    names = {name: terminal.say.term("setup_platform", name) for name in PLATFORMS}
    return await terminal.choose("platform", names, ranked[0].platform if ranked else None)
