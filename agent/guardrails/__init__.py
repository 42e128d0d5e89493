"""Checks on what a model writes, before it reaches the database or a customer."""
