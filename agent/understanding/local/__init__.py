"""The reader that needs no model: a few patterns for plain cases, a classifier, and "unsure".
It is pure. Its job is never to be confidently wrong."""
