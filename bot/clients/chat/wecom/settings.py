from typing import Annotated

from pydantic import AfterValidator, Field, WebsocketUrl

from bot.config.environment import Settings


class WeComSettings(Settings):
    wecom_bot_id: str
    wecom_bot_secret: str = Field(repr=False)
    wecom_bot_name: str = ""
    wecom_base_url: Annotated[str, AfterValidator(lambda url: str(WebsocketUrl(url)))] = (
        "wss://openws.work.weixin.qq.com"
    )
    wecom_messages_per_minute: int = Field(28, ge=0, le=1000)  # to a chat; 0 sets no limit
