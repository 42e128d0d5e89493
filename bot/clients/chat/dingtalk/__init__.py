"""DingTalk: its REST API, and its Stream connection."""
