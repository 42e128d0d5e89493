"""Reads a message's pictures before the agent or the staff's reader gets the message.
A picture's bytes stay inside `reader.py`: only masked text comes out."""
