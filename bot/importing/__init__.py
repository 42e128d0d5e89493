"""Billing exports: `sheets` reads a file into rows of text, and `load` stores them."""
