"""What comes in: verify it, parse it into our own types, commit it, answer."""
