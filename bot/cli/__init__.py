"""The `supportpilot` command.
Heavy imports wait inside each command, to keep `--help` quick."""

import typer

from bot.cli import (
    access,
    ask,
    backups,
    books,
    data,
    deliveries,
    demo,
    evaluate,
    kb,
    refunds,
    service,
    setup,
)

app = typer.Typer(
    help="A support bot for Feishu, DingTalk and WeCom that acts once people have signed.",
    no_args_is_help=True,
    add_completion=False,
    pretty_exceptions_enable=False,
)
app.command()(demo.demo)
app.command()(setup.init)
app.command()(setup.doctor)
app.command()(service.serve)
app.command()(service.worker)
app.command("import")(data.import_)
app.command()(books.sync)
app.command()(data.erase)
app.command()(backups.backup)
app.command()(backups.restore)
app.command()(ask.ask)
app.command("eval")(evaluate.evaluate)
app.command()(access.console)
app.command()(service.mcp)
app.add_typer(access.tokens, name="tokens")
app.add_typer(kb.app, name="kb")
app.add_typer(refunds.app, name="refunds")
app.add_typer(books.actions, name="actions")
app.add_typer(deliveries.app, name="deliveries")
app.add_typer(books.payouts, name="payouts")
app.add_typer(books.audit, name="audit")
