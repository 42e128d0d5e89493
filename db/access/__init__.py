"""Tokens, sign-in links and sessions, and the signatures that have been used once.
It keeps digests, and never a secret."""
