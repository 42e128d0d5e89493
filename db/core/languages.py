"""The languages in which we write."""

from typing import Literal

Language = Literal["zh-CN", "en"]
Translation = dict[Language, str]  # one text, in each of them
