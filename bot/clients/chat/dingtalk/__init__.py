"""DingTalk's adapter: its API and its Stream.
Events are read in `handlers.chat.dingtalk`, and cards drawn in `cards.dingtalk`."""
