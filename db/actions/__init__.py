"""Actions: what people sign for besides a refund. And the files and memory of skills.
The agent may propose and withdraw through `actions`. Only `decisions` approves."""
