"""The checks on what a model writes: its replies, and its SQL.
They read only what they are given, and change nothing."""
