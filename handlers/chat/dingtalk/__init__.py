"""DingTalk's events, verified and turned into mentions and clicks.
Only here is their JSON opened."""
