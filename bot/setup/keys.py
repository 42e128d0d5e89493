"""The app's id and secret: from a QR scan, or typed."""

from bot.clients.chat.registration import NewApp
from bot.clients.errors import CallFailed
from bot.config.environment import environment
from bot.setup import files
from bot.setup.chat import ChatApp
from bot.setup.terminal import Terminal
from db.core.errors import SetupError


async def get_keys(terminal: Terminal, app: ChatApp) -> str:
    """Returns the id of the person who scanned, if that is known."""
    settings = (app.registration.id_setting, app.registration.secret_setting)
    missing = [name for name in settings if name not in environment()]
    ways = {way: terminal.words(f"by_{way}", platform=app.title) for way in ("scan", "typing")}
    # A scan makes a new app, whose secret would not go with an id that is set already.
    may_scan, usual = len(missing) == len(settings), "scan"
    while missing:
        way = await terminal.choose("how", ways, usual) if may_scan else "typing"
        if way == "scan":
            try:
                created = await _scan(terminal, app)
            except CallFailed as failure:
                terminal.warn("scan_failed", cause=failure)
                usual = "typing"
                continue
            if created:
                files.fill_dotenv(created.settings)  # first of all: it is given only once
                terminal.done("created")
                await _check_saved(terminal, app, "new_keys_failed")
                return created.owner_id
        if await _type(terminal, app, missing):
            return ""
    await _check_saved(terminal, app, "saved_keys_failed")
    return ""


async def _scan(terminal: Terminal, app: ChatApp) -> NewApp | None:
    """None if they would rather type."""
    scan = await app.registration.begin()
    terminal.show_qr(scan.url)
    if scan.code not in scan.url:  # as text it is too easily copied into a chat or a log
        terminal.tell("or_open", url=scan.url)
    terminal.tell("scan", platform=app.title)
    return await terminal.unless_enter(app.registration.wait(scan), "enter_to_type")


async def _type(terminal: Terminal, app: ChatApp, missing: list[str]) -> bool:
    """They are saved only if they work, since a saved value is never replaced."""
    terminal.tell("where_keys_are", name=app.name)
    keys = {}
    for name in missing:
        if name == app.registration.secret_setting:
            typed = await terminal.ask_secret("type_secret", setting=name)
        else:
            typed = await terminal.ask("type_id", setting=name)
        keys[name] = typed.removeprefix(f"{name}=").strip("\"'")
        if not keys[name]:
            return False
    try:
        await app.check(keys)
    except CallFailed as failure:
        terminal.warn("typed_keys_failed", cause=failure)
        return False
    files.fill_dotenv(keys)
    terminal.done("keys_saved")
    return True


async def _check_saved(terminal: Terminal, app: ChatApp, if_not: str) -> None:
    try:
        await app.check({})
    except CallFailed as failure:
        raise SetupError(terminal.words(if_not, cause=failure)) from None
    terminal.done("keys_work", platform=app.title)
