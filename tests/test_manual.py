"""The manual has no dead link, and its reference names all that the product offers."""

import re
from importlib import import_module
from pathlib import Path
from typing import get_args

import typer
from fastapi.openapi.utils import get_openapi
from pydantic import BaseModel

from bot import registry
from bot.cli import app
from bot.config.environment import Settings
from handlers import api
from handlers.settings import Config

ROOT = Path(__file__).parents[1]
PAGES = [*ROOT.glob("README*.md"), *ROOT.glob("docs/**/*.md")]


def prose(page):
    return re.sub(r"(?ms)^```.*?^```", "", page.read_text("utf-8"))


def anchors(page):
    headings = re.findall(r"(?m)^#+ (.+)", prose(page))
    return {re.sub(r"[^\w\- ]", "", each.lower()).replace(" ", "-") for each in headings}


def rows(section):
    text = prose(ROOT / "docs/reference.md").partition(f"\n## {section}\n")[2].partition("\n## ")[0]
    return [line for line in text.splitlines() if line.startswith("|")]


def quoted(text):
    return re.findall(r"`([^`]+)`", text)


def test_every_link_leads_somewhere_and_every_page_is_linked():
    dead, reached = [], set()
    for page in PAGES:
        for link in re.findall(r"\]\((?!http)([^)]+)\)", prose(page)):
            path, _, anchor = link.partition("#")
            target = (page.parent / path).resolve() if path else page
            reached.add(target if path else None)
            if not target.exists() or (anchor and anchor not in anchors(target)):
                dead.append(f"{page.relative_to(ROOT)}: {link}")

    assert dead == []
    assert set(PAGES) - reached == set()


def commands(group, *path):
    for name, command in group.commands.items():
        if hasattr(command, "commands"):
            yield from commands(command, *path, name)
        else:
            yield " ".join([*path, name]), command


def test_the_reference_has_every_command_and_option():
    usages = [usage for row in rows("Commands") for usage in quoted(row.split(" | ")[0])]
    missing = []
    for name, command in commands(typer.main.get_command(app)):
        written = " ".join(each for each in usages if f"{each} ".startswith(f"{name} "))
        options = [each for one in command.params for each in one.opts + one.secondary_opts]
        wanted = [name, *(each for each in options if each.startswith("--") and each != "--json")]
        missing += [f"{name}: {each}" for each in wanted if each not in written]

    assert missing == []


def descendants(kind):
    for child in kind.__subclasses__():
        yield child
        yield from descendants(child)


def test_the_reference_has_every_setting():
    for path in ROOT.glob("bot/**/*.py"):
        if re.search(r"(?m)^class \w+\(Settings\)", path.read_text("utf-8")):
            import_module(".".join(path.relative_to(ROOT).with_suffix("").parts))
    real = {field.alias for kind in descendants(Settings) for field in kind.model_fields.values()}
    real |= set(re.findall(r"(?m)^(\w+)=", (ROOT / ".env.example").read_text("utf-8")))
    written = set()
    for row in rows("Settings"):
        prefix = ""
        for name in quoted(row):
            prefix = name if name.endswith("_") else prefix
            written.add(prefix + name)

    assert real - written == set()


def models_in(annotation):
    if isinstance(annotation, type) and issubclass(annotation, BaseModel):
        yield annotation
    for each in get_args(annotation):
        yield from models_in(each)


def keys(model, *section):
    for name, field in model.model_fields.items():
        if not (inner := list(models_in(field.annotation))):
            yield ".".join(section), field.alias or name
        for each in inner:
            yield from keys(each, *section, name)


def test_the_reference_has_every_key_of_the_configuration():
    written = set()
    for row in rows("Configuration"):
        heading, names, *_ = row.split(" | ")
        section = "".join(quoted(heading)).strip("[]").removesuffix(".NAME")
        written |= {(section, name) for name in quoted(names)} | {section.rpartition(".")[::2]}
    real = set(keys(Config))
    for source in registry.SOURCES.values():
        module = import_module(source.partition(":")[0])
        for kind in descendants(module.SourceSettings):
            real |= set(keys(kind, "knowledge", "sources"))

    assert real - written == set()


def test_the_manual_has_every_route():
    written = " ".join(rows("Routes"))
    sources = [*ROOT.glob("handlers/**/*.py"), *ROOT.glob("bot/runtime/**/*.py")]
    code = "".join(path.read_text("utf-8") for path in sources)
    routes = re.findall(r'"(/webhooks/[\w/]+|/\w+z)"', code)
    routes += [f"/webhooks/{name}" for name in registry.HELPDESKS]
    assert [each for each in routes if each not in written] == []

    guide = prose(ROOT / "docs/api.md")
    described = get_openapi(title="API", version="1", routes=api.router.routes)
    paths = [each.removeprefix("/api/v1") for each in described["paths"]]
    assert paths
    assert [each for each in paths if re.sub(r"\{\w+\}", "ID", each) not in guide] == []
