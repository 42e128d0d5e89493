"""Tickets, their messages, what the agent made of each, and erasing all that.
It may queue jobs and write to the audit log."""
