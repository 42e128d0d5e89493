"""Feishu's adapter: its API and its long connection.
Events are read in `handlers.chat.feishu`, and cards drawn in `cards.feishu`."""
