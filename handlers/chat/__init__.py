"""Messages to the bot: each platform's events, and the commands that staff type.
Only a platform's own folder opens its JSON."""
