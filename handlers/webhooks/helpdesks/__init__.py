"""Helpdesks: each module reads one vendor's payloads as `posts`, and `intake` acts on those."""
