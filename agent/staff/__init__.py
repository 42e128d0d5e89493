"""Reads what colleagues write in their own words, and answers, sums up and drafts for them.
It only reads the database: whatever changes something is a command, in `handlers`."""
