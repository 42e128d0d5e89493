"""A stand-in DingTalk: its API, its Stream, and the people who type and click."""
