"""The help centre's passages and their vectors.
It stores them; the agent searches them in memory."""
