"""DingTalk: `webhook` proves what it can of an HTTP request, and `events` acts on what it says."""
