"""Feishu: `webhook` proves that a request is Feishu's, and `events` acts on what it says."""
