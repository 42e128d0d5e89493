"""Calls to other services, with their failures sorted by what a caller can do.
Each platform, gateway and helpdesk is one adapter, named in `bot.registry`."""
