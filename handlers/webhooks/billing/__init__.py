"""Billing data coming in, from a file or as events: its columns, its values, and the webhook."""
