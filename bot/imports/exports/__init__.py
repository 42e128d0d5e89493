"""Gateways' and shops' own exports: a description of each layout, and one reader for them all.
Only `load` touches the database."""
