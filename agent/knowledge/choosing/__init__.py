"""Chooses among the passages that search finds, and knows how sure it is.
It reads the library, and words no reply."""
