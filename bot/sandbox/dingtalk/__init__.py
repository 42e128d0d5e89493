"""A stand-in DingTalk: its API, its Stream, and the people who write and click.
It imports none of the product's DingTalk code."""
