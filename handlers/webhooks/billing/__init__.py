"""The billing system's webhook, and how a row of billing data is read.
Imports of files use the same columns and values."""
