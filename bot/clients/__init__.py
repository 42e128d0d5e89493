"""Calls to other services, with their failures sorted by what a caller can do.
Each platform, source, gateway and helpdesk is one adapter, named in `bot.registry`."""
