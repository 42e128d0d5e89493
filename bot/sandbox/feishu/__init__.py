"""A stand-in Feishu: its API, its rules for cards, and the people who type and click."""
