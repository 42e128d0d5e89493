import logging
from typing import Annotated, Literal

import typer

from bot.cli.running import Company, command, until_stopped


@command
async def demo(
    company: Annotated[
        Company, typer.Option(help="Subscriptions, orders or prepaid packages.")
    ] = "saas",
    port: Annotated[int, typer.Option(min=0, max=65535, help="For the page.")] = 8800,
    play: Annotated[bool, typer.Option("--play", help="Run the story here, and exit.")] = False,
    language: Annotated[Literal["zh-CN", "en"], typer.Option(help="Of the cards.")] = "zh-CN",
    platform: Annotated[Literal["feishu", "dingtalk", "wecom"], typer.Option()] = "feishu",
) -> None:
    """Try it on a sample company. No account, key or model is needed, and none is touched."""
    from bot.observability import logs
    from bot.sandbox import story
    from bot.sandbox.demo import running_demo
    from bot.sandbox.samples import SAMPLES

    logs.only_problems(logging.WARNING)
    async with running_demo(
        0 if play else port, language, platform, sample=SAMPLES[company], with_history=not play
    ) as sandbox:
        if play:
            if not await story.play(sandbox):
                raise typer.Exit(1)
            return
        await story.open_first_ticket(sandbox)
        print(f"\n  The demo is at {sandbox.url}  (Ctrl-C stops it)")
        print(f"  Its console, signed in, is at {sandbox.url}/sandbox/console\n", flush=True)
        await until_stopped()
