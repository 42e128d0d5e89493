"""Feishu: its REST API, and its long connection."""
