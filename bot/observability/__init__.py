"""Logs, metrics and traces.
It reads the database for gauges, and changes nothing."""
