"""A stand-in Feishu: its API, its events, and the people who write and click.
It imports none of the product's Feishu code."""
